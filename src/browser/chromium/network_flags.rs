//! How Chromium reaches a server, and which it may reach.

use std::net::SocketAddr;

use base64::Engine;
use serde_json::{Value, json};
use url::Url;

use crate::net::{Network, Pin, Proxies};
use crate::pace::{Fence, ip_of};
use crate::text::{address, is_under};

/// A proxy that doesn't exist, to which the fence sends what it refuses.
const DEAD_END: &str = "refused.invalid";

/// Chromium connects to these without asking a proxy script: loopback and link-local hosts.
const NEVER_PROXIED: &str = "localhost localhost. *.localhost *.localhost. 127.*.*.* 169.254.*.* \
    ::1 ::ffff:* fe8?:* fe9?:* fea?:* feb?:*";

/// WebRTC's UDP goes through no proxy. The first is the headless shell's name for the flag.
const NO_UDP: [&str; 2] = [
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

pub fn all(network: &Network) -> Vec<String> {
    let mut flags = match &network.fence {
        // Nothing tells which script is behind a shared worker's requests.
        Some(_) => vec!["--disable-shared-workers".into()],
        None => fixed_proxies(&network.proxies),
    };
    if network.fence.is_some() || network.proxies.all().next().is_some() {
        flags.extend(NO_UDP.map(String::from));
    }
    let fenced = network.fence.iter().flat_map(|fence| fence_rules(fence, &network.proxies));
    let rules: Vec<_> =
        fenced.chain(Pin::by_precedence(&network.pins).filter_map(pin_rule)).collect();
    flags.extend((!rules.is_empty()).then(|| format!("--host-resolver-rules={}", rules.join(","))));
    flags.extend(network.user_agent.iter().map(|agent| format!("--user-agent={agent}")));
    flags.extend(network.insecure.then(|| "--ignore-certificate-errors".into()));
    flags
}

fn pin_rule(pin: &Pin) -> Option<String> {
    let target = SocketAddr::new(*pin.addresses.first()?, pin.port);
    Some(format!("MAP {}:{} {target}", pin.host.as_deref().unwrap_or("*"), pin.port))
}

/// A proxy's kind as Chromium names it, and its host and port.
fn kind_and_address(proxy: &Url) -> (&str, String) {
    let address = format!("{}:{}", address::host(proxy), Proxies::port(proxy));
    (proxy.scheme().trim_end_matches(['a', 'h']), address)
}

fn fixed_proxies(proxies: &Proxies) -> Vec<String> {
    let entry = |(scheme, proxy): (&str, &Option<Url>)| {
        let (kind, address) = kind_and_address(proxy.as_ref()?);
        Some(format!("{scheme}={kind}://{address}"))
    };
    let entries: Vec<_> = [("http", &proxies.http), ("https", &proxies.https)]
        .into_iter()
        .filter_map(entry)
        .collect();
    if entries.is_empty() {
        return Vec::new();
    }
    let patterns = |entry: &String| match ip_of(entry) {
        Some(ip) if ip.is_ipv6() => format!("[{ip}]"),
        _ if ip_of(entry).is_some() || entry.contains(['/', '*']) => entry.clone(),
        _ => format!("{entry};*.{entry}"),
    };
    // Chromium would go straight to loopback, which curl doesn't.
    let bypass: Vec<_> =
        ["<-loopback>".into()].into_iter().chain(proxies.bypass.iter().map(patterns)).collect();
    vec![
        format!("--proxy-server={}", entries.join(";")),
        format!("--proxy-bypass-list={}", bypass.join(";")),
    ]
}

/// The profile's `proxy` preference. By a flag, a script whose process has died would allow everything.
pub fn proxy_preference(Network { proxies, pins, fence, .. }: &Network) -> Option<Value> {
    let fence = fence.as_ref()?;
    let route = |proxy: &Option<Url>| {
        let (kind, address) = kind_and_address(proxy.as_ref()?);
        Some(format!("{} {address}", if kind == "http" { "PROXY" } else { kind }))
    };
    let rules = json!({
        "allowed": allowed(fence),
        "private": Fence::private_hosts().collect::<Vec<_>>(),
        "pins": pins,
        "http": route(&proxies.http),
        "https": route(&proxies.https),
        "bypass": proxies.bypass,
        "refusal": format!("PROXY {DEAD_END}:1"),
    });
    let script = format!("const RULES = {rules};\n{}", include_str!("fence.js"));
    let encoded = base64::engine::general_purpose::STANDARD.encode(script);
    let url = format!("data:application/x-ns-proxy-autoconfig;base64,{encoded}");
    Some(json!({"mode": "pac_script", "pac_url": url, "pac_mandatory": true}))
}

/// As Chromium spells hosts: an IPv6 address has no brackets.
fn allowed(fence: &Fence) -> Option<Vec<&str>> {
    let Fence::Sites(sites) = fence else { return None };
    Some(sites.iter().map(|site| site.trim_matches(['[', ']'])).collect())
}

/// Fails the lookup of each host that the script isn't asked about, but for a proxy or an allowed site.
fn fence_rules(fence: &Fence, proxies: &Proxies) -> Vec<String> {
    let to_itself = |proxy| format!("MAP {0} {0}", kind_and_address(proxy).1);
    let is_never_proxied = |site: &&str| match ip_of(site) {
        Some(ip) => Fence::is_private(ip),
        None => is_under(site, "localhost"),
    };
    let spared = allowed(fence).into_iter().flatten().filter(is_never_proxied);
    let refused = NEVER_PROXIED.split_whitespace().chain([DEAD_END]);
    (proxies.all().map(to_itself))
        .chain(spared.map(|site| format!("EXCLUDE {site},EXCLUDE *.{site}")))
        .chain(refused.map(|hosts| format!("MAP {hosts} ^NOTFOUND")))
        .collect()
}
