//! One exchange with a server, on ureq.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ureq::config::{AutoHeaderValue, Config, IpFamily};
use ureq::http::{self, HeaderMap, Method, Uri};
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, SocksConnector};
use ureq::{Agent, Proxy, SendBody};
use url::{Position, Url};

use super::body::Body;
use super::head::Head;
use super::request::Request;
use super::trace::{self, Trace};
use super::trouble::Timeouts;
use super::trust::Trust;
use super::wire::{
    HearEarlyAnswers, Interpret, PinnedResolver, RaceAddresses, StaleConnection, TlsConnector,
    WatchReuse,
};
use crate::net::{Network, Proxies};
use crate::text::address;

/// ureq fills its buffers with zeros, so their size is much of the cost of a small fetch.
const INPUT_BUFFER: usize = 64 << 10;
const OUTPUT_BUFFER: usize = 16 << 10;

#[derive(Clone)]
pub struct ClientOptions {
    pub trust: Trust,
    pub timeouts: Timeouts,
    pub family: IpFamily,
    /// Header names as the user typed them.
    pub spellings: Vec<String>,
    pub idle_connections: usize,
}

impl ClientOptions {
    pub fn new(trust: Trust, timeouts: Timeouts) -> Self {
        Self { trust, timeouts, family: IpFamily::Any, spellings: Vec::new(), idle_connections: 1 }
    }
}

pub struct Client {
    agent: Agent,
    proxies: Proxies,
    timeouts: Timeouts,
}

/// A response whose status line could be read.
pub struct Answer {
    pub head: Head,
    /// An error if the head was cut short, too large, or unclear on where the body ends.
    pub body: Result<Body>,
    pub trace: Trace,
}

impl Client {
    pub fn new(network: &Network, options: ClientOptions) -> Self {
        let ClientOptions { trust, timeouts, family, spellings, idle_connections } = options;
        let config = Config::builder()
            .http_status_as_error(false)
            // The redirect loop is ours, since each hop must meet the gate and the jar.
            .max_redirects(0)
            .allow_non_standard_methods(true)
            .proxy(None)
            .ip_family(family)
            .user_agent(AutoHeaderValue::None)
            .accept(AutoHeaderValue::None)
            .timeout_resolve(Some(timeouts.connect))
            .timeout_connect(Some(timeouts.connect))
            .timeout_per_read(Some(timeouts.silence))
            .timeout_per_write(Some(timeouts.silence))
            .input_buffer_size(INPUT_BUFFER)
            .output_buffer_size(OUTPUT_BUFFER)
            .max_idle_connections(idle_connections)
            .max_idle_connections_per_host(idle_connections)
            .max_idle_age(Duration::from_secs(60))
            .build();
        let connector =
            ().chain(SocksConnector::default())
                .chain(ConnectProxyConnector::default())
                .chain(RaceAddresses)
                .chain(HearEarlyAnswers)
                .chain(TlsConnector::new(trust))
                .chain(WatchReuse)
                .chain(Interpret { spellings: spellings.into() });
        let agent = Agent::with_parts(config, connector, PinnedResolver(network.clone()));
        Self { agent, proxies: network.proxies.clone(), timeouts }
    }

    /// Sends a request of the try that `began` then, and returns when its response headers are in.
    /// `None` if it went over a kept connection that the server had closed, and is safe to send again.
    pub(super) fn send(
        &self,
        request: &Request,
        headers: HeaderMap,
        began: Instant,
    ) -> Result<Option<Answer>> {
        let Request { url, template } = request;
        let (message, proxy) = (self.message(request, headers, began)?, self.proxies.for_url(url));
        let expects_body = [Method::POST, Method::PUT, Method::PATCH].contains(&template.method);
        let payload = template.body.as_ref().map(|payload| payload.open()).transpose()?;
        trace::note(|trace| trace.has_proxy = proxy.is_some());
        let sent = match payload {
            Some(payload) => self.agent.run(message.map(|()| SendBody::from_owned_reader(payload))),
            None if expects_body => self.agent.run(message.map(|()| "")),
            None => self.agent.run(message),
        };
        let mut trace = trace::take();
        let is_stale =
            matches!(&sent, Err(ureq::Error::Other(error)) if error.is::<StaleConnection>());
        if is_stale && template.method.is_idempotent() {
            return Ok(None);
        }
        let sent = sent.map_err(|error| match proxy {
            Some(proxy) => {
                let (host, port) = (address::host(proxy), Proxies::port(proxy));
                self.timeouts.explain(error).context(format!("through the proxy {host}:{port}"))
            }
            None => self.timeouts.explain(error),
        });
        let Some(head) = trace.head.take() else {
            return Err(sent.err().context("no answer came")?);
        };
        let body = sent.map(|response| Body::new(response.into_body(), &head, url, self.timeouts));
        Ok(Some(Answer { head, body, trace }))
    }

    fn message(
        &self,
        request: &Request,
        headers: HeaderMap,
        began: Instant,
    ) -> Result<http::Request<()>> {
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
        if let Some(left) = self.timeouts.left_since(began) {
            message = self.agent.configure_request(message).timeout_global(Some(left)).build();
        }
        if let Some(proxy) = self.proxies.for_url(url) {
            let (authority, port) = (&proxy[..Position::AfterHost], Proxies::port(proxy));
            let through = Proxy::new(&format!("{authority}:{port}"))?;
            message = self.agent.configure_request(message).proxy(Some(through)).build();
        }
        Ok(message)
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
