//! URLs and hosts as people type them.

use anyhow::{Context, Result, anyhow, ensure};
use url::{Host, ParseError, Url};

use super::local::{ip_of, is_local};
use crate::text::address;

const LONGEST_URL: usize = 64 << 10;
const LONGEST_HOST: usize = 253;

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
            parse_whole(text)?
        } else {
            ensure!(!text.starts_with('/') || text.starts_with("//"), "it has no host");
            let local = is_local(address::host(&parse_whole(&format!("http://{text}"))?));
            parse_whole(&format!("{}://{text}", if local { "http" } else { "https" }))?
        };
        ensure!(!address::is_web(&url) || is_host(address::host(&url)), "invalid host name");
        Ok(url)
    };
    parse().with_context(|| format!("bad URL '{}'", address::brief_text(text)))
}

/// The parser calls a host with a space in it an invalid international domain name.
fn parse_whole(text: &str) -> Result<Url> {
    Url::parse(text).map_err(|error| match error {
        ParseError::IdnaError => anyhow!("invalid host name"),
        other => other.into(),
    })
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
