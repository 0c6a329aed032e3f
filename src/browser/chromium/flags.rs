//! Chromium's command line.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use super::network_flags;
use super::options::Options;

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
    // The page's tasks would wait for a picture after each key, and the next key waits for them.
    "DeferRendererTasksAfterInput",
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
    flags.extend(network_flags::all(&options.network));
    for extra in &options.extra_flags {
        let name = extra.trim_start_matches('-');
        let replaces_fence = options.is_for_agent() && name.contains("proxy");
        let allowed = !replaces_fence && !FORBIDDEN.iter().any(|it| name.starts_with(it));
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
