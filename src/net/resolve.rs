//! `--resolve HOST:PORT:ADDR`.

use std::net::IpAddr;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::pace::parse_host;
use crate::text::excerpt;

/// Addresses to use for a host and port in place of DNS.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// `None` for any host.
    pub host: Option<String>,
    pub port: u16,
    pub addresses: Vec<IpAddr>,
}

impl Pin {
    pub fn parse(text: &str) -> Result<Self> {
        let fields: Vec<_> = text.trim_start_matches('+').splitn(3, ':').collect();
        let [host, port, addresses] = fields[..] else {
            bail!("'{}' is not HOST:PORT:ADDR", excerpt(text));
        };
        let address = |text: &str| {
            let parsed = text.trim().trim_matches(['[', ']']).parse();
            parsed.ok().with_context(|| format!("'{}' is not an IP address", excerpt(text)))
        };
        anyhow::ensure!(host == "*" || !host.contains('*'), "'*' must stand alone, for any host");
        Ok(Self {
            host: (host != "*").then(|| parse_host(host)).transpose()?,
            port: port
                .parse()
                .ok()
                .with_context(|| format!("'{}' is not a port", excerpt(port)))?,
            addresses: addresses.split(',').map(address).collect::<Result<_>>()?,
        })
    }

    /// Named hosts before `*`, and later pins before earlier ones, as in curl.
    pub fn by_precedence(pins: &[Self]) -> impl Iterator<Item = &Self> {
        let of_kind = move |named| pins.iter().rev().filter(move |pin| pin.host.is_some() == named);
        of_kind(true).chain(of_kind(false))
    }

    pub fn matches(&self, host: &str, port: u16) -> bool {
        self.port == port && self.host.as_ref().is_none_or(|own| own == host.trim_end_matches('.'))
    }
}
