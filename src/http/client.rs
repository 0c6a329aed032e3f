//! One exchange with a server, on ureq.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, anyhow};
use ureq::config::{AutoHeaderValue, Config};
use ureq::http::{self, HeaderMap, Method, Uri};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    ConnectProxyConnector, Connector, NextTimeout, SocksConnector, TcpConnector,
};
use ureq::{Agent, Proxy};
use url::{Position, Url};

use super::early::HearEarlyAnswers;
use super::request::Request;
use super::reuse::{StaleConnection, WatchReuse};
use super::tls::TlsConnector;
use super::trust::Trust;
use crate::net::{Network, Pin, Proxies};
use crate::text::{address, duration};

const LARGEST_HEAD: usize = 64 << 10;
/// ureq fills its buffers with zeros, so their size is much of the cost of a small fetch.
const INPUT_BUFFER: usize = LARGEST_HEAD + 1024;
const OUTPUT_BUFFER: usize = 16 << 10;
/// Below the usual limit of 256 open files, with room for the workers' own.
const IDLE_CONNECTIONS: usize = 100;

pub struct Client {
    agent: Agent,
    proxies: Proxies,
    timeout: Duration,
}

impl Client {
    pub fn new(network: &Network, trust: Trust, timeout: Duration) -> Self {
        let config = Config::builder()
            .http_status_as_error(false)
            // The redirect loop is ours, since each hop must meet the gate and the jar.
            .max_redirects(0)
            .allow_non_standard_methods(true)
            .proxy(None)
            .user_agent(AutoHeaderValue::None)
            .accept(AutoHeaderValue::None)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_per_write(Some(timeout))
            .max_response_header_size(LARGEST_HEAD)
            .input_buffer_size(INPUT_BUFFER)
            .output_buffer_size(OUTPUT_BUFFER)
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .max_idle_age(Duration::from_secs(60))
            .build();
        let connector =
            ().chain(SocksConnector::default())
                .chain(ConnectProxyConnector::default())
                .chain(TcpConnector::default())
                .chain(HearEarlyAnswers)
                .chain(TlsConnector::new(trust))
                .chain(WatchReuse);
        let agent = Agent::with_parts(config, connector, PinnedResolver(network.pins.clone()));
        Self { agent, proxies: network.proxies.clone(), timeout }
    }

    /// Sends a request, and returns when its response headers are in. `None` if it went over a kept
    /// connection that the server had closed, and is safe to send again.
    pub(super) fn send(
        &self,
        request: &Request,
        headers: HeaderMap,
    ) -> Result<Option<http::Response<ureq::Body>>> {
        let Request { url, template } = request;
        let mut message = http::Request::new(());
        *message.method_mut() = template.method.clone();
        *message.uri_mut() = wire_uri(url)?;
        *message.headers_mut() = headers;
        // ureq needs room to write each line of the head in one piece.
        let values = message.headers().values().map(|value| value.len());
        let room = values.fold(url.as_str().len() * 3, usize::max) + 1024;
        if room > OUTPUT_BUFFER {
            message = self.agent.configure_request(message).output_buffer_size(room).build();
        }
        let proxy = self.proxies.for_url(url);
        if let Some(proxy) = proxy {
            let (authority, port) = (&proxy[..Position::AfterHost], Proxies::port(proxy));
            let through = Proxy::new(&format!("{authority}:{port}"))?;
            message = self.agent.configure_request(message).proxy(Some(through)).build();
        }
        let expects_body = [Method::POST, Method::PUT, Method::PATCH].contains(&template.method);
        let sent = match template.body.as_deref().or(expects_body.then_some(&[])) {
            Some(body) => self.agent.run(message.map(|()| body)),
            None => self.agent.run(message),
        };
        let is_stale =
            matches!(&sent, Err(ureq::Error::Other(error)) if error.is::<StaleConnection>());
        if is_stale && template.method.is_idempotent() {
            return Ok(None);
        }
        sent.map(Some).map_err(|error| match proxy {
            Some(proxy) => {
                let (host, port) = (address::host(proxy), Proxies::port(proxy));
                explain(error, self.timeout).context(format!("through the proxy {host}:{port}"))
            }
            None => explain(error, self.timeout),
        })
    }

    pub(super) fn timeout(&self) -> Duration {
        self.timeout
    }
}

/// The URL without its fragment, and with the few characters encoded that URLs allow and ureq doesn't.
fn wire_uri(url: &Url) -> Result<Uri> {
    const REFUSED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'`').add(b'^');
    let host = address::host(url);
    let rest = percent_encoding::utf8_percent_encode(
        &url[Position::AfterHost..Position::AfterQuery],
        REFUSED,
    );
    Ok(format!("{}://{host}{rest}", url.scheme()).parse()?)
}

/// Says what went wrong in the user's terms.
pub(super) fn explain(error: ureq::Error, timeout: Duration) -> anyhow::Error {
    use ureq::{Error, Timeout};
    let timeout = duration::show(timeout);
    match error {
        Error::Timeout(Timeout::Resolve | Timeout::Connect) => {
            anyhow!("timed out: no connection after {timeout}")
        }
        Error::Timeout(_) => anyhow!("timed out: the server was silent for {timeout}"),
        Error::LargeResponseHeader(..) => {
            anyhow!("the response headers are larger than the limit of {} KiB", LARGEST_HEAD >> 10)
        }
        Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            anyhow!("the response was cut short")
        }
        Error::Io(error) => error.into(),
        Error::Other(error) => anyhow!(error),
        other => other.into(),
    }
}

#[derive(Debug)]
struct PinnedResolver(Vec<Pin>);

impl Resolver for PinnedResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let host = uri.host().unwrap_or_default();
        let port =
            uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
        let literal = crate::pace::ip_of(host).map(|ip| vec![ip]);
        let pinned = Pin::by_precedence(&self.0).find(|pin| pin.matches(host, port));
        // An address needs no lookup, and so no thread to time one.
        let Some(addresses) = pinned.map(|pin| &pin.addresses).or(literal.as_ref()) else {
            return DefaultResolver::default().resolve(uri, config, timeout);
        };
        let mut resolved = self.empty();
        for address in addresses.iter().take(16) {
            resolved.push(SocketAddr::new(*address, port));
        }
        Ok(resolved)
    }
}
