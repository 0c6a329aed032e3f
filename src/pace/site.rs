//! What the gate keys on: the site for the gap, and the origin for rules.

use std::borrow::Borrow;
use std::fmt;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::local::ip_of;
use crate::text::address;

/// A registrable domain, such as `example.com`, or a host that has none.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Site(String);

impl Site {
    /// The site of a URL's host, by the public suffix list.
    pub fn of(url: &Url) -> Self {
        let host = address::host(url);
        Self(match ip_of(host) {
            Some(IpAddr::V4(mapped)) if host.starts_with('[') => mapped.to_string(),
            _ => site_name(host).to_owned(),
        })
    }

    /// A site by the name that was stored for it.
    pub(super) fn named(name: &str) -> Self {
        Self(name.into())
    }

    /// The name, in lower case and ASCII.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Site {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A scheme, host and port, such as `https://api.example.com`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Origin(String);

impl Origin {
    /// The origin of a URL. A default port and a trailing dot are left out.
    pub fn of(url: &Url) -> Self {
        let (scheme, host) = (url.scheme(), address::host(url));
        Self(match url.port() {
            Some(port) => format!("{scheme}://{host}:{port}"),
            None => format!("{scheme}://{host}"),
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The part of a lower-case host that names its site.
pub fn site_name(host: &str) -> &str {
    // The list would take the last two numbers of an address for a domain.
    let suffix = public_suffix(host).filter(|_| ip_of(host).is_none());
    let before =
        suffix.and_then(|suffix| host.get(..host.len().checked_sub(suffix.as_bytes().len() + 1)?));
    before.and_then(|before| before.rfind('.')).map_or(host, |dot| &host[dot + 1..])
}

/// The whole list is code, of which each caller would otherwise get a copy.
#[inline(never)]
pub fn public_suffix(host: &str) -> Option<psl::Suffix<'_>> {
    psl::suffix(host.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pace::parse_url;

    fn site(text: &str) -> String {
        Site::of(&parse_url(text).unwrap()).to_string()
    }

    #[test]
    fn a_site_is_the_registrable_domain() {
        for (url, expected) in [
            ("https://www.example.com:8443/a", "example.com"),
            ("HTTP://WWW.Example.COM./#x", "example.com"),
            ("a.b.example.co.uk", "example.co.uk"),
            ("one.github.io", "one.github.io"),
            ("github.io", "github.io"),
            ("93.184.216.34", "93.184.216.34"),
            ("http://[::ffff:93.184.216.34]/", "93.184.216.34"),
            ("http://[2001:DB8::1]/", "[2001:db8::1]"),
            ("www.bücher.de/a b", "xn--bcher-kva.de"),
        ] {
            assert_eq!(site(url), expected);
        }
    }

    #[test]
    fn an_origin_has_one_spelling() {
        let origin = |text| Origin::of(&parse_url(text).unwrap()).to_string();
        assert_eq!(origin("HTTPS://user:pw@Example.com.:443/a?b"), "https://example.com");
        assert_eq!(origin("http://example.com:8080"), "http://example.com:8080");
    }
}
