//! The fields of a cookie, as other tools write them.

use anyhow::{Result, anyhow};

use super::cookie::{self, SESSION};
use crate::pace::{ip_of, parse_host, public_suffix};

/// Seconds since 1970, from the units that browsers' stores use. Zero or less is a session cookie.
pub fn expiry(number: f64) -> f64 {
    const END_OF_9999: f64 = 253_402_300_799.0;
    const FROM_1601_TO_1970: f64 = 11_644_473_600.0;
    match number {
        1e18.. => END_OF_9999,
        1e16.. => number / 1e6 - FROM_1601_TO_1970,
        1e15.. => number / 1e6,
        1e12.. => (number / 1e3).min(END_OF_9999),
        _ if number > 0.0 => number.min(END_OF_9999),
        _ => SESSION,
    }
}

/// The stored form of a domain. Unless the file says, a leading dot means subdomains too.
pub fn domain(text: &str, subdomains: Option<bool>) -> Result<String> {
    // wget writes the port.
    let without_port = text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = parse_host(without_port.map_or(text, |(host, _)| host));
    let host = host.map_err(|_| anyhow!("its domain is not a host name"))?;
    // curl marks `localhost` and addresses as domains, though nothing lies under them.
    let is_alone = ip_of(&host).is_some() || (cookie::is_public_suffix(&host) && !is_listed(&host));
    let wide = subdomains.unwrap_or(text.trim().starts_with('.')) && !is_alone;
    Ok(if wide { format!(".{host}") } else { host })
}

fn is_listed(host: &str) -> bool {
    public_suffix(host).is_some_and(|suffix| suffix.is_known())
}

pub fn path(text: &str) -> String {
    if text.starts_with('/') { text } else { "/" }.into()
}
