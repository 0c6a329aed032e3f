//! Which proxy a URL goes through, chosen as curl does.

use anyhow::{Context, Result, ensure};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::pace::ip_of;
use crate::text::{address, is_under};

const SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];
/// curl's, for every kind but an HTTPS proxy.
const DEFAULT_PORT: u16 = 1080;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Proxies {
    pub http: Option<Url>,
    pub https: Option<Url>,
    /// `no_proxy`: `*`, host suffixes, addresses and address ranges.
    pub bypass: Vec<String>,
}

impl Proxies {
    /// `--proxy` if it was given, else the variables. A bad value is an error, never "no proxy".
    pub fn choose(flag: Option<&str>, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let first_set = |names: &[&'static str]| {
            names.iter().find_map(|name| Some((*name, variable(name).filter(|v| !v.is_empty())?)))
        };
        let proxy = |names: &[&'static str]| {
            let chosen = flag.map(|text| ("--proxy", text.to_owned()));
            let chosen = chosen.or_else(|| first_set(names));
            match chosen.or_else(|| first_set(&["all_proxy", "ALL_PROXY"])) {
                Some((name, text)) if !text.is_empty() => parse(&text).context(name).map(Some),
                _ => Ok(None),
            }
        };
        // A CGI script gets HTTP_PROXY from its client's `Proxy` header.
        let in_cgi = variable("REQUEST_METHOD").is_some();
        let (_, bypass) = first_set(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
        Ok(Self {
            http: proxy(if in_cgi { &["http_proxy"] } else { &["http_proxy", "HTTP_PROXY"] })?,
            https: proxy(&["https_proxy", "HTTPS_PROXY"])?,
            bypass: Self::parse_bypass(&bypass),
        })
    }

    pub fn parse_bypass(list: &str) -> Vec<String> {
        let entries =
            list.split([',', ' ']).map(|it| it.trim_start_matches("*.").trim_matches('.'));
        entries.filter(|entry| !entry.is_empty()).map(str::to_lowercase).collect()
    }

    pub fn for_url(&self, url: &Url) -> Option<&Url> {
        let proxy = if url.scheme() == "https" { &self.https } else { &self.http }.as_ref()?;
        let host = address::host(url);
        let bypasses = |entry: &String| match ip_of(host) {
            _ if entry == "*" => true,
            Some(ip) => {
                ip_of(entry) == Some(ip) || entry.parse().is_ok_and(|net: IpNet| net.contains(&ip))
            }
            None => is_under(host, entry),
        };
        (!self.bypass.iter().any(bypasses)).then_some(proxy)
    }

    pub fn all(&self) -> impl Iterator<Item = &Url> {
        self.http.iter().chain(&self.https)
    }

    /// With the port that the proxy's scheme implies.
    pub fn port(proxy: &Url) -> u16 {
        proxy.port_or_known_default().unwrap_or(DEFAULT_PORT)
    }
}

fn parse(text: &str) -> Result<Url> {
    let text = text.trim();
    let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
    let scheme = if scheme.eq_ignore_ascii_case("socks") { "socks4" } else { scheme };
    let url = Url::parse(&format!("{scheme}://{rest}"));
    let mut url = url.with_context(|| format!("bad proxy '{}'", address::brief_text(text)))?;
    // An http URL forgets whether `:80` was typed. One of an unknown scheme doesn't.
    let has_port = Url::parse(&format!("proxy://{rest}")).is_ok_and(|url| url.port().is_some());
    if url.scheme() == "http" && !has_port {
        let _ = url.set_port(Some(DEFAULT_PORT));
    }
    ensure!(SCHEMES.contains(&url.scheme()), "a proxy's scheme is one of {}", SCHEMES.join(", "));
    ensure!(!address::host(&url).is_empty(), "the proxy has no host");
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(flag: Option<&str>, variables: &str, url: &str) -> Result<Option<String>> {
        let variable = |name: &str| {
            let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
        };
        let proxies = Proxies::choose(flag, variable)?;
        Ok(proxies.for_url(&url.parse()?).map(|proxy| address::host(proxy).to_owned()))
    }

    #[test]
    fn the_scheme_picks_the_variable() {
        let all = "ALL_PROXY=socks5://all https_proxy=secure:1";
        assert_eq!(chosen(None, all, "https://a.com").unwrap().unwrap(), "secure");
        assert_eq!(chosen(None, all, "http://a.com").unwrap().unwrap(), "all");
        assert_eq!(chosen(Some("flag:1"), all, "https://a.com").unwrap().unwrap(), "flag");
        assert_eq!(chosen(Some(""), all, "https://a.com").unwrap(), None);
        assert_eq!(chosen(None, "https_proxy=secure:1", "http://a.com").unwrap(), None);
    }

    #[test]
    fn no_proxy_takes_suffixes_addresses_and_ranges() {
        let variables = "http_proxy=p:1 NO_PROXY=.A.com,10.0.0.0/8,::1";
        let direct = |url| chosen(None, variables, url).unwrap().is_none();
        assert!(
            ["http://a.com", "http://w.a.com", "http://10.1.1.1", "http://[::1]"].map(direct)
                == [true; 4]
        );
        assert!(["http://nota.com", "http://11.1.1.1"].map(direct) == [false; 2]);
    }

    #[test]
    fn what_is_left_out_is_filled_in_as_by_curl() {
        for (text, scheme, port) in [
            ("p", "http", 1080),
            ("http://u:1@p/", "http", 1080),
            ("p:80", "http", 80),
            ("https://p", "https", 443),
            ("socks://p", "socks4", 1080),
        ] {
            let proxy = parse(text).unwrap();
            assert_eq!((proxy.scheme(), Proxies::port(&proxy)), (scheme, port));
        }
    }

    #[test]
    fn a_bad_proxy_is_an_error_that_names_its_variable() {
        let error = chosen(None, "ALL_PROXY=ftp://p", "http://a.com").unwrap_err();
        assert!(format!("{error:#}").starts_with("ALL_PROXY: "));
    }
}
