//! The `HARNERY_PACE*` variables, and `HARNERY_STORE`.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::pace::policy::Policy;
use crate::pace::store::shared::ServerAddress;
use crate::pace::typed_url;
use crate::pace::window::Window;
use crate::text::{duration, excerpt};

pub fn apply(variable: impl Fn(&str) -> Option<String>, policy: &mut Policy) -> Result<()> {
    fn setting<T>(
        variable: &impl Fn(&str) -> Option<String>,
        name: &'static str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        let value = variable(name).filter(|value| !value.trim().is_empty());
        value.map(|value| parse(value.trim()).context(name)).transpose()
    }

    let min = setting(&variable, "HARNERY_PACE_MIN_MS", milliseconds)?;
    let max = setting(&variable, "HARNERY_PACE_MAX_MS", milliseconds)?;
    policy.window = Window {
        min: min.unwrap_or(policy.window.min.min(max.unwrap_or(Duration::MAX))),
        max: max.unwrap_or(policy.window.max.max(min.unwrap_or_default())),
    };
    ensure!(
        policy.window.min <= policy.window.max,
        "HARNERY_PACE_MIN_MS is above HARNERY_PACE_MAX_MS"
    );
    let windows = setting(&variable, "HARNERY_PACE_SITES", |text| list(text, site_window))?;
    for (host, window) in windows.unwrap_or_default() {
        policy.hosts.entry(host).or_default().window = Some(window);
    }
    if let Some(hosts) =
        setting(&variable, "HARNERY_PACE_EXEMPT", |text| list(text, typed_url::parse_host))?
    {
        policy.exempt = hosts;
    }
    policy.store =
        setting(&variable, "HARNERY_STORE", ServerAddress::parse)?.or(policy.store.take());
    policy.keeps_gap = setting(&variable, "HARNERY_PACE", on_or_off)?.unwrap_or(true);
    policy.max_wait =
        setting(&variable, "HARNERY_PACE_MAX_WAIT", duration::parse)?.unwrap_or(policy.max_wait);
    Ok(())
}

fn milliseconds(text: &str) -> Result<Duration> {
    let millis = text.parse::<u32>().ok().map(|millis| Duration::from_millis(millis.into()));
    millis.with_context(|| format!("'{}' is not a whole number of milliseconds", excerpt(text)))
}

fn on_or_off(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "on" | "1" | "true" | "yes" => Ok(true),
        "off" | "0" | "false" | "no" => Ok(false),
        _ => bail!("'{}' is neither on nor off", excerpt(text)),
    }
}

fn list<T>(text: &str, item: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
    text.split(',').filter(|entry| !entry.trim().is_empty()).map(item).collect()
}

fn site_window(entry: &str) -> Result<(String, Window)> {
    let Some((host, window)) = entry.split_once('=') else {
        bail!("'{}' is not an entry such as example.com=20s-60s", excerpt(entry));
    };
    Ok((typed_url::parse_host(host)?, Window::parse(window)?))
}
