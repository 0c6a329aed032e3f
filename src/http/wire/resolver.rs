//! A host's addresses: from `--resolve`, from the URL itself, or from DNS.

use std::fmt;
use std::net::SocketAddr;
use std::time::Instant;

use ureq::Error;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

use crate::http::trace;
use crate::net::{Network, Pin, Proxies};
use crate::pace::{Fence, ip_of};
use crate::text::address;

pub struct PinnedResolver(pub Network);

/// By hand, since a proxy's URL may hold a password.
impl fmt::Debug for PinnedResolver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.pins.fmt(f)
    }
}

impl PinnedResolver {
    /// Anyone can give a public name a private address.
    fn check_fence(&self, host: &str, port: u16, found: &[SocketAddr]) -> Result<(), Error> {
        let Network { fence, proxies, .. } = &self.0;
        let is_proxy =
            proxies.all().any(|it| address::host(it) == host && Proxies::port(it) == port);
        let is_private = found.iter().any(|address| Fence::is_private(address.ip()));
        if *fence == Some(Fence::Public) && is_private && !is_proxy {
            let problem = "not sent: its address is private, and the server has no --allow for it";
            return Err(Error::Other(problem.into()));
        }
        Ok(())
    }
}

impl Resolver for PinnedResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, Error> {
        let host = uri.host().unwrap_or_default();
        let port =
            uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
        let literal = ip_of(host).map(|ip| vec![ip]);
        let pinned = Pin::by_precedence(&self.0.pins).find(|pin| pin.matches(host, port));
        let (mut resolved, family) = (self.empty(), config.ip_family());
        // An address needs no lookup, and so no thread to time one.
        match pinned.map(|pin| &pin.addresses).or(literal.as_ref()) {
            Some(known) => {
                let known = known.iter().map(|address| SocketAddr::new(*address, port));
                let wanted = family.keep_wanted(known);
                wanted.take(16).for_each(|address| resolved.push(address));
            }
            None => {
                resolved = DefaultResolver::default().resolve(uri, config, timeout)?;
                self.check_fence(host, port, &resolved)?;
            }
        }
        trace::note(|trace| trace.resolved = Some(Instant::now()));
        if resolved.is_empty() { Err(Error::HostNotFound) } else { Ok(resolved) }
    }
}
