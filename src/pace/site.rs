//! What the gate keys on: the site for the gap, and the origin for rules.

use std::borrow::Borrow;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use anyhow::{Context, Result, ensure};
use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::text::{address, is_under};

pub(super) const LOCAL_SUFFIXES: [&str; 7] =
    ["localhost", "local", "test", "internal", "example", "invalid", "home.arpa"];
/// Unspecified, loopback, private and link-local addresses.
pub(super) const LOCAL_RANGES: [IpNet; 10] = [
    v4(0, 0, 32),
    v4(127, 0, 8),
    v4(10, 0, 8),
    v4(172, 16, 12),
    v4(192, 168, 16),
    v4(169, 254, 16),
    v6(Ipv6Addr::UNSPECIFIED, 128),
    v6(Ipv6Addr::LOCALHOST, 128),
    v6(Ipv6Addr::new(0xfc00, 0, 0, 0, 0, 0, 0, 0), 7),
    v6(Ipv6Addr::new(0xfe80, 0, 0, 0, 0, 0, 0, 0), 10),
];
const LONGEST_URL: usize = 64 << 10;
const LONGEST_HOST: usize = 253;

pub(super) const fn v4(first: u8, second: u8, prefix: u8) -> IpNet {
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(first, second, 0, 0), prefix))
}

const fn v6(start: Ipv6Addr, prefix: u8) -> IpNet {
    IpNet::V6(Ipv6Net::new_assert(start, prefix))
}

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

/// The address, if the host is one. An IPv4 address in IPv6 form is that IPv4 address.
pub fn ip_of(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok().map(|ip: IpAddr| ip.to_canonical())
}

/// Whether the host is exempt whatever the settings. DNS is never asked.
pub fn is_local(host: &str) -> bool {
    match ip_of(host) {
        Some(ip) => LOCAL_RANGES.iter().any(|range| range.contains(&ip)),
        None => !host.contains('.') || LOCAL_SUFFIXES.iter().any(|suffix| is_under(host, suffix)),
    }
}

/// Reads a host or host suffix as people write it, such as `*.Example.com`.
pub fn parse_host(text: &str) -> Result<String> {
    let name = text.trim().trim_start_matches("*.").trim_matches('.');
    let host = Host::parse(name).ok().map(|host| host.to_string()).filter(|host| is_host(host));
    host.with_context(|| format!("'{}' is not a host name", address::brief_text(text.trim())))
}

/// URLs allow characters in a host that no real name has, such as the comma of a stray CSV row.
fn is_host(host: &str) -> bool {
    let in_a_label = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let is_label = |label: &str| !label.is_empty() && label.chars().all(in_a_label);
    ip_of(host).is_some() || (host.len() <= LONGEST_HOST && host.split('.').all(is_label))
}

/// Reads a URL as people type it. Without a scheme it is https, or http for a local host.
pub fn parse_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let parse = || {
        ensure!(text.len() <= LONGEST_URL, "it is longer than {} KiB", LONGEST_URL >> 10);
        ensure!(!text.contains(char::is_control), "it holds a control character");
        let url = if has_scheme(text) {
            Url::parse(text)?
        } else {
            ensure!(!text.starts_with('/') || text.starts_with("//"), "it has no host");
            let local = is_local(address::host(&Url::parse(&format!("http://{text}"))?));
            Url::parse(&format!("{}://{text}", if local { "http" } else { "https" }))?
        };
        ensure!(!address::is_web(&url) || is_host(address::host(&url)), "invalid host name");
        Ok(url)
    };
    parse().with_context(|| format!("bad URL '{}'", address::brief_text(text)))
}

/// `example.com:8080` and `user:password@example.com` only look as if they had one. `htp:/a.com` has
/// one, with two slips in it.
fn has_scheme(text: &str) -> bool {
    const WITHOUT_SLASHES: [&str; 8] =
        ["http", "https", "about", "data", "file", "javascript", "mailto", "view-source"];
    text.split_once(':').is_some_and(|(scheme, rest)| {
        let named = WITHOUT_SLASHES.iter().any(|known| scheme.eq_ignore_ascii_case(known));
        let is_word = scheme.chars().all(char::is_alphabetic) && scheme != "localhost";
        named
            || (rest.starts_with('/') && is_word)
            || (rest.starts_with("//") && !scheme.contains(['/', '?', '#']))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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

    #[test]
    fn local_hosts_are_known_by_name_alone() {
        let local = "localhost 127.8.0.1 10.1.2.3 172.16.0.1 172.31.9.9 192.168.1.1 169.254.0.9 \
            0.0.0.0 [::1] [fd00::1] [fe80::1] [::ffff:10.0.0.1] printer a.localhost nas.local \
            a.test a.internal a.example a.invalid a.home.arpa";
        let public = "example.com 172.32.0.1 8.8.8.8 [2001:db8::1] localhost.com latest.io a.arpa";
        assert!(local.split_whitespace().all(is_local));
        assert!(!public.split_whitespace().any(is_local));
    }

    #[test]
    fn a_missing_scheme_depends_on_the_host() {
        for (text, expected) in [
            ("example.com:8443/a", "https://example.com:8443/a"),
            ("example.com:80", "https://example.com:80/"),
            ("localhost:3000", "http://localhost:3000/"),
            ("[::1]:80/x", "http://[::1]/x"),
            ("me:pw@example.com", "https://me:pw@example.com/"),
            ("example.com/go?to=http://x.org", "https://example.com/go?to=http://x.org"),
            ("about:blank", "about:blank"),
        ] {
            assert_eq!(parse_url(text).unwrap().as_str(), expected);
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_its_password() {
        for text in ["", "/etc/passwd", "http://", "a b", "a,b.com", "a.com\tb", "x..com"] {
            assert!(parse_url(text).is_err(), "{text}");
        }
        let message = format!("{:#}", parse_url("http://me:hunter2@a.com:99999/").unwrap_err());
        assert_eq!(message, "bad URL '...@a.com:99999/': invalid port number");
    }
}
