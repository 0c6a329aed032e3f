//! The settings of the gate.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use url::Url;

use super::site::{self, Site};
use crate::text::{address, duration, excerpt, is_under};

const DEFAULT_WINDOW: Window = Window { min: Duration::from_secs(3), max: Duration::from_secs(9) };
const DEFAULT_MAX_WAIT: Duration = Duration::from_secs(30);

/// The range from which gaps are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub min: Duration,
    pub max: Duration,
}

impl Window {
    /// The gap that lies `fraction` of the way through the window.
    pub fn at(self, fraction: f64) -> Duration {
        self.min + self.max.saturating_sub(self.min).mul_f64(fraction)
    }

    pub fn draw(self) -> Duration {
        self.at(fastrand::f64())
    }

    /// `20s-60s`, or one duration for a fixed gap.
    fn parse(text: &str) -> Result<Self> {
        let (min, max) = text.split_once('-').unwrap_or((text, text));
        // In `500-900ms` the unit belongs to both ends.
        let unit = max.trim().trim_start_matches(|c: char| !c.is_alphabetic());
        let shared =
            duration::number(min.trim()).is_some() && unit.chars().all(char::is_alphabetic);
        let min = duration::parse(&format!("{min}{}", if shared { unit } else { "" }))?;
        let max = duration::parse(max)?;
        ensure!(min <= max, "the window '{}' ends before it starts", excerpt(text));
        Ok(Self { min, max })
    }
}

/// How long the gaps are, who is exempt, and how long a caller will wait for a deadline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Policy {
    window: Window,
    site_windows: Vec<(String, Window)>,
    exempt: Vec<String>,
    keeps_gap: bool,
    max_wait: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            window: DEFAULT_WINDOW,
            site_windows: Vec::new(),
            exempt: Vec::new(),
            keeps_gap: true,
            max_wait: DEFAULT_MAX_WAIT,
        }
    }
}

impl Policy {
    /// Reads the `HARNERY_PACE*` variables. A bad value is an error that names its variable.
    pub fn from_env() -> Result<Self, super::Error> {
        let variable = |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        Self::read(variable).map_err(|error| super::Error::Setting(format!("{error:#}")))
    }

    /// Turns the gap on or off. Rules hold either way.
    #[must_use]
    pub fn with_gap(self, keeps_gap: bool) -> Self {
        Self { keeps_gap, ..self }
    }

    /// Sets the ceiling: a deadline that is further off is refused rather than waited for.
    #[must_use]
    pub fn with_max_wait(self, max_wait: Duration) -> Self {
        Self { max_wait, ..self }
    }

    /// Whether the URL is one that never waits for a gap, and of which nothing is inferred.
    pub fn is_exempt(&self, url: &Url) -> bool {
        let host = address::host(url);
        let is_named = || self.site_windows.iter().any(|(suffix, _)| is_under(host, suffix));
        !address::is_web(url)
            || (site::is_local(host) && !is_named())
            || self.exempt.iter().any(|suffix| is_under(host, suffix))
    }

    pub(crate) fn keeps_gap(&self) -> bool {
        self.keeps_gap
    }

    pub(crate) fn max_wait(&self) -> Duration {
        self.max_wait
    }

    /// The mean gap between loads of the URL.
    pub(crate) fn usual_gap(&self, url: &Url) -> Duration {
        let paced = self.keeps_gap && !self.is_exempt(url);
        if paced { self.window_for(url).at(0.5) } else { Duration::ZERO }
    }

    /// The longest gap that any host of the site can be given.
    pub(super) fn longest_gap(&self, site: &Site) -> Duration {
        let related =
            |suffix: &str| is_under(suffix, site.as_str()) || is_under(site.as_str(), suffix);
        let own = self.site_windows.iter().filter(|(suffix, _)| related(suffix));
        own.map(|(_, window)| window.max).fold(self.window.max, Duration::max)
    }

    pub(super) fn window_for(&self, url: &Url) -> Window {
        let host = address::host(url);
        let matching = self.site_windows.iter().filter(|(suffix, _)| is_under(host, suffix));
        matching.max_by_key(|(suffix, _)| suffix.len()).map_or(self.window, |(_, window)| *window)
    }

    pub(super) fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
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
        let window = Window {
            min: min.unwrap_or(DEFAULT_WINDOW.min.min(max.unwrap_or(Duration::MAX))),
            max: max.unwrap_or(DEFAULT_WINDOW.max.max(min.unwrap_or_default())),
        };
        ensure!(window.min <= window.max, "HARNERY_PACE_MIN_MS is above HARNERY_PACE_MAX_MS");
        let site_windows = |text: &str| list(text, site_window);
        let hosts = |text: &str| list(text, site::parse_host);
        Ok(Self {
            window,
            site_windows: setting(&variable, "HARNERY_PACE_SITES", site_windows)?
                .unwrap_or_default(),
            exempt: setting(&variable, "HARNERY_PACE_EXEMPT", hosts)?.unwrap_or_default(),
            keeps_gap: setting(&variable, "HARNERY_PACE", on_or_off)?.unwrap_or(true),
            max_wait: setting(&variable, "HARNERY_PACE_MAX_WAIT", duration::parse)?
                .unwrap_or(DEFAULT_MAX_WAIT),
        })
    }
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
    Ok((site::parse_host(host)?, Window::parse(window)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutations;

    fn policy(settings: &[(&str, &str)]) -> Result<Policy> {
        Policy::read(|name| {
            let suffix = name.strip_prefix("HARNERY_PACE")?;
            settings.iter().find(|(key, _)| *key == suffix).map(|(_, value)| value.to_string())
        })
    }

    fn window(settings: &[(&str, &str)], url: &str) -> (u128, u128) {
        let window = policy(settings).unwrap().window_for(&site::parse_url(url).unwrap());
        (window.min.as_millis(), window.max.as_millis())
    }

    #[test]
    fn one_end_of_the_window_pulls_the_other_along() {
        assert_eq!(window(&[], "a.com"), (3000, 9000));
        assert_eq!(window(&[("_MIN_MS", "100")], "a.com"), (100, 9000));
        assert_eq!(window(&[("_MIN_MS", "20000")], "a.com"), (20_000, 20_000));
        assert_eq!(window(&[("_MAX_MS", "100")], "a.com"), (100, 100));
    }

    #[test]
    fn the_longest_suffix_picks_the_window() {
        let sites = [("_SITES", "api.example.com=0, *.Example.com = 20s-1m,b.org=500-900ms,")];
        assert_eq!(window(&sites, "v2.api.example.com"), (0, 0));
        assert_eq!(window(&sites, "www.example.com"), (20_000, 60_000));
        assert_eq!(window(&sites, "b.org"), (500, 900));
        assert_eq!(window(&sites, "notexample.com"), (3000, 9000));
    }

    #[test]
    fn exemptions_add_to_the_built_in_ones() {
        let policy = policy(&[("_EXEMPT", ".corp.com, Bücher.de")]).unwrap();
        let exempt = |url| policy.is_exempt(&site::parse_url(url).unwrap());
        assert!(["a.corp.com", "bücher.de", "localhost", "file:///a"].into_iter().all(exempt));
        assert!(!exempt("acorp.com"));
    }

    #[test]
    fn a_named_host_is_paced_though_it_is_local() {
        let policy = policy(&[("_SITES", "wiki.internal=5s,10.0.0.7=1s")]).unwrap();
        let hosts = ["wiki.internal", "10.0.0.7", "other.internal", "10.0.0.8"];
        let exempt = hosts.map(|host| policy.is_exempt(&site::parse_url(host).unwrap()));
        assert_eq!(exempt, [false, false, true, true]);
    }

    #[test]
    fn only_the_switch_turns_the_gap_off() {
        let keeps_gap = |value| policy(&[("", value)]).unwrap().keeps_gap();
        assert_eq!(["", "on", "OFF", "0", "no"].map(keeps_gap), [true, true, false, false, false]);
    }

    #[test]
    fn a_bad_value_names_its_setting() {
        for (name, value) in [
            ("", "of"),
            ("_MIN_MS", "3s"),
            ("_MAX_MS", "-1"),
            ("_MAX_WAIT", "soon"),
            ("_SITES", "example.com"),
            ("_SITES", "example.com=9-3"),
            ("_EXEMPT", "*"),
            ("_EXEMPT", "https://example.com"),
        ] {
            let message = format!("{:#}", policy(&[(name, value)]).unwrap_err());
            assert!(message.starts_with(&format!("HARNERY_PACE{name}: ")), "{message}");
        }
        assert!(policy(&[("_MIN_MS", "9"), ("_MAX_MS", "3")]).is_err());
    }

    #[test]
    fn a_site_list_changes_no_other_host_and_inverts_no_window() {
        let other = site::parse_url("unlisted.net").unwrap();
        for text in mutations(&["example.com=20s-60s,api.example.org=0"]) {
            if let Ok(policy) = policy(&[("_SITES", &text)]) {
                assert_eq!(policy.usual_gap(&other), DEFAULT_WINDOW.at(0.5), "{text:?}");
                assert!(policy.site_windows.iter().all(|(_, w)| w.min <= w.max), "{text:?}");
            }
        }
    }
}
