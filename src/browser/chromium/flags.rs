//! Chromium's command line.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};
use url::Url;

use super::options::Options;
use crate::net::{Network, Pin, Proxies};
use crate::pace::ip_of;
use crate::text::address;

const ALWAYS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    // Nothing is sent that a page didn't ask for.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-default-apps",
    "--disable-component-extensions-with-background-pages",
    "--disable-domain-reliability",
    "--disable-auto-reload",
    // These two ignore the flags above. Chromium refuses port 1 without connecting.
    "--gaia-url=http://127.0.0.1:1",
    "--component-updater=url-source=http://127.0.0.1:1",
    // Going back is a request like any other.
    "--disable-back-forward-cache",
    // A scroll ends where it was aimed, at once.
    "--disable-smooth-scrolling",
    // A popup meets the gate instead.
    "--disable-popup-blocking",
    // A verb may be waiting on any tab.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    // No keyring prompt for a profile that nobody will see.
    "--password-store=basic",
    "--use-mock-keychain",
    // The profile may be in memory.
    "--disk-cache-size=104857600",
    // Gives scripts the roles and names of Chromium's own accessibility tree.
    "--enable-blink-features=ComputedAccessibilityInfo",
];

const DISABLED_FEATURES: &[&str] = &[
    // Each would load something besides what was asked for.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,Prerender2,Translate,OptimizationHints",
    "AutofillServerCommunication,NetworkTimeServiceQuerying",
    // The cookies must still be there after the last window has closed.
    "DestroyProfileOnBrowserClose",
    // A request that another thread sends could reach us after the news that its page has loaded.
    "BackgroundResourceFetch",
    // Casting listens on the network.
    "MediaRouter,DialMediaRouteProvider",
    // Each costs time at launch or on every load.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton",
    "PreloadTopChromeWebUI,RenderDocument,SpareRendererForSitePerProcess",
];

/// These would open a port, or swap in a profile in which pages can get round the gate.
const FORBIDDEN: [&str; 3] = ["remote-debugging", "user-data-dir", "profile-directory"];

pub fn all(options: &Options, profile: &Path) -> Result<Vec<OsString>> {
    let mut flags: Vec<String> = ALWAYS.iter().map(|flag| (*flag).into()).collect();
    flags.push(format!("--disable-features={}", DISABLED_FEATURES.join(",")));
    if !options.headed {
        flags.extend(["--headless".into(), "--mute-audio".into()]);
    }
    if rustix::process::geteuid().is_root() {
        flags.push("--no-sandbox".into());
    }
    flags.extend(network(&options.network));
    for extra in &options.extra_flags {
        let name = extra.trim_start_matches('-');
        let allowed = !FORBIDDEN.iter().any(|forbidden| name.starts_with(forbidden));
        ensure!(allowed && extra.starts_with('-'), "HARNERY_BROWSER_ARGS may not hold {extra}");
        add(&mut flags, extra);
    }
    let mut profile_flag = OsString::from("--user-data-dir=");
    profile_flag.push(profile);
    Ok(flags.into_iter().map(OsString::from).chain([profile_flag]).collect())
}

/// Chromium keeps only the last copy of a flag, so lists are joined.
fn add(flags: &mut Vec<String>, extra: &str) {
    let list = extra
        .split_once('=')
        .filter(|(name, _)| name.ends_with("-features") || name.ends_with("-rules"));
    let ours = list.and_then(|(name, _)| flags.iter().position(|flag| flag.starts_with(name)));
    match ours.zip(list) {
        Some((index, (_, items))) => flags[index] += &format!(",{items}"),
        None => flags.push(extra.into()),
    }
}

fn network(network: &Network) -> Vec<String> {
    let mut flags = proxies(&network.proxies);
    let rule = |pin: &Pin| {
        let target = std::net::SocketAddr::new(*pin.addresses.first()?, pin.port);
        Some(format!("MAP {}:{} {target}", pin.host.as_deref().unwrap_or("*"), pin.port))
    };
    let rules: Vec<_> = Pin::by_precedence(&network.pins).filter_map(rule).collect();
    flags.extend((!rules.is_empty()).then(|| format!("--host-resolver-rules={}", rules.join(","))));
    flags.extend(network.user_agent.iter().map(|agent| format!("--user-agent={agent}")));
    flags.extend(network.insecure.then(|| "--ignore-certificate-errors".into()));
    flags
}

fn proxies(proxies: &Proxies) -> Vec<String> {
    let entry = |(scheme, proxy): (&str, &Option<Url>)| {
        let proxy = proxy.as_ref()?;
        let kind = proxy.scheme().trim_end_matches(['a', 'h']);
        Some(format!("{scheme}={kind}://{}:{}", address::host(proxy), Proxies::port(proxy)))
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
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp".into(),
    ]
}
