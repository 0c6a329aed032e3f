//! A host's addresses: from `--resolve`, from the URL itself, or from DNS.

use std::net::SocketAddr;
use std::time::Instant;

use ureq::Error;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

use crate::http::trace;
use crate::net::Pin;
use crate::pace::ip_of;

#[derive(Debug)]
pub struct PinnedResolver(pub Vec<Pin>);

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
        let pinned = Pin::by_precedence(&self.0).find(|pin| pin.matches(host, port));
        let (mut resolved, family) = (self.empty(), config.ip_family());
        // An address needs no lookup, and so no thread to time one.
        match pinned.map(|pin| &pin.addresses).or(literal.as_ref()) {
            Some(known) => {
                let known = known.iter().map(|address| SocketAddr::new(*address, port));
                let wanted = family.keep_wanted(known);
                wanted.take(16).for_each(|address| resolved.push(address));
            }
            None => resolved = DefaultResolver::default().resolve(uri, config, timeout)?,
        }
        trace::note(|trace| trace.resolved = Some(Instant::now()));
        if resolved.is_empty() { Err(Error::HostNotFound) } else { Ok(resolved) }
    }
}
