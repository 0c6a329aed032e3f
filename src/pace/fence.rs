//! The hosts that an agent may reach through `harnery mcp`, which runs outside its sandbox.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use url::Url;

use super::error::Error;
use super::local::{LOCAL_RANGES, LOCAL_SUFFIXES, ip_of, is_local, v4};
use crate::text::{address, is_under};

/// Not exempt from the gap, but private all the same: VPNs and some clouds' own services are there.
const SHARED_RANGE: IpNet = v4(100, 64, 10);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fence {
    /// Every host that isn't local or private, by its name or by its address.
    Public,
    /// `--allow`: these hosts and those under them, wherever they are.
    Sites(Vec<String>),
}

impl Fence {
    pub fn admit(&self, url: &Url) -> Result<(), Error> {
        let host = address::host(url);
        let problem = match self {
            // A page makes these up itself, and they lead nowhere.
            _ if matches!(url.scheme(), "about" | "blob" | "data") => return Ok(()),
            _ if !address::is_web(url) => "only http and https are loaded".into(),
            Self::Public if is_local(host) || ip_of(host).is_some_and(Self::is_private) => {
                format!("{host} is local or private, and the server has no --allow that names it")
            }
            Self::Sites(sites) if !sites.iter().any(|site| is_under(host, site)) => {
                format!("{host} is outside the server's --allow {}", sites.join(","))
            }
            _ => return Ok(()),
        };
        Err(Error::Forbidden(format!("not sent: {problem}")))
    }

    pub fn is_private(ip: IpAddr) -> bool {
        Self::private_ranges().any(|range| range.contains(&ip.to_canonical()))
    }

    /// The host suffixes and address ranges that [`Self::Public`] leaves out.
    pub fn private_hosts() -> impl Iterator<Item = String> {
        let ranges = Self::private_ranges().map(|range| range.to_string());
        LOCAL_SUFFIXES.into_iter().map(String::from).chain(ranges)
    }

    fn private_ranges() -> impl Iterator<Item = IpNet> {
        LOCAL_RANGES.into_iter().chain([SHARED_RANGE])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(fence: &Fence, urls: &str) -> Vec<bool> {
        urls.split_whitespace().map(|url| fence.admit(&url.parse().unwrap()).is_ok()).collect()
    }

    #[test]
    fn no_spelling_of_a_private_host_is_public() {
        let private = "http://localhost./ http://LOCALHOST:8080 http://2130706433 http://0x7f.1 \
            http://[::ffff:127.0.0.1] http://0 http://169.254.169.254 http://100.100.100.200 \
            http://example.com@10.0.0.1 http://router http://a.internal file:///etc/passwd \
            chrome://version view-source:https://example.com ftp://example.com";
        assert!(!admitted(&Fence::Public, private).contains(&true));
        assert_eq!(admitted(&Fence::Public, "https://example.com http://8.8.8.8"), [true; 2]);
    }

    #[test]
    fn a_list_admits_its_sites_and_no_others() {
        let fence = Fence::Sites(vec!["example.com".into(), "localhost".into()]);
        assert_eq!(admitted(&fence, "http://www.example.com. http://localhost:3000"), [true; 2]);
        let others = "http://notexample.com http://example.com.example.org http://127.0.0.1";
        assert_eq!(admitted(&fence, others), [false; 3]);
    }
}
