//! Which hosts are this machine's or its network's.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use crate::text::is_under;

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

pub(super) const fn v4(first: u8, second: u8, prefix: u8) -> IpNet {
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(first, second, 0, 0), prefix))
}

const fn v6(start: Ipv6Addr, prefix: u8) -> IpNet {
    IpNet::V6(Ipv6Net::new_assert(start, prefix))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_hosts_are_known_by_name_alone() {
        let local = "localhost 127.8.0.1 10.1.2.3 172.16.0.1 172.31.9.9 192.168.1.1 169.254.0.9 \
            0.0.0.0 [::1] [fd00::1] [fe80::1] [::ffff:10.0.0.1] printer a.localhost nas.local \
            a.test a.internal a.example a.invalid a.home.arpa";
        let public = "example.com 172.32.0.1 8.8.8.8 [2001:db8::1] localhost.com latest.io a.arpa";
        assert!(local.split_whitespace().all(is_local));
        assert!(!public.split_whitespace().any(is_local));
    }
}
