//! The settings of the gate, and which of them apply to a URL.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use super::budget::{Budget, Budgets};
use super::fence::Fence;
use super::local::is_local;
use super::site::Site;
use super::store::shared::ServerAddress;
use super::window::Window;
use crate::text::{address, is_under};

/// How long the gaps are, who is exempt, the budgets, and how long a caller will wait for a deadline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Policy {
    pub(super) window: Window,
    /// By host suffix.
    pub(super) hosts: BTreeMap<String, HostPolicy>,
    pub(super) exempt: Vec<String>,
    pub(super) keeps_gap: bool,
    pub(crate) max_wait: Duration,
    pub(super) robots: bool,
    pub(super) logs: bool,
    /// The server of a gate that several machines share.
    pub(super) store: Option<ServerAddress>,
    /// What the log calls the caller.
    pub(crate) command: String,
    /// A person is at the window, who is held only by what a server stated and by budgets.
    pub(super) is_for_person: bool,
    /// The only hosts to which anything is sent.
    pub(crate) fence: Option<Fence>,
}

/// A host suffix's own settings. For each, the longest suffix that has it wins.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct HostPolicy {
    pub window: Option<Window>,
    pub budgets: Option<Vec<Budget>>,
    pub robots: Option<bool>,
    pub sign_in: Option<SignInPaths>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum SignInPaths {
    /// The detection is off.
    None,
    UsualAnd(Vec<String>),
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            window: Window { min: Duration::from_secs(3), max: Duration::from_secs(9) },
            hosts: BTreeMap::new(),
            exempt: Vec::new(),
            keeps_gap: true,
            max_wait: Duration::from_secs(30),
            robots: false,
            logs: true,
            store: None,
            command: "library".into(),
            is_for_person: false,
            fence: None,
        }
    }
}

impl Policy {
    /// Turns the gap on or off. Rules and budgets hold either way.
    #[must_use]
    pub fn with_gap(self, keeps_gap: bool) -> Self {
        Self { keeps_gap, ..self }
    }

    /// Sets the ceiling: a deadline that is further off is refused rather than waited for.
    #[must_use]
    pub fn with_max_wait(self, max_wait: Duration) -> Self {
        Self { max_wait, ..self }
    }

    /// `--robots`, which beats the settings file.
    pub(crate) fn with_robots(mut self) -> Self {
        self.hosts.values_mut().for_each(|host| host.robots = host.robots.map(|_| true));
        Self { robots: true, ..self }
    }

    pub(crate) fn for_person(self) -> Self {
        Self { keeps_gap: false, is_for_person: true, ..self }
    }

    /// Whether the URL is one that never waits for a gap, and of which nothing is inferred.
    pub fn is_exempt(&self, url: &Url) -> bool {
        let host = address::host(url);
        let asks_for_pacing = |own: &HostPolicy| {
            (own.window.is_some() || own.budgets.is_some() || own.robots == Some(true))
                .then_some(())
        };
        let named = self.own(url, asks_for_pacing).map(|(suffix, ())| suffix.len());
        let exempted = self.exempt.iter().filter(|suffix| is_under(host, suffix)).map(String::len);
        let exempted = exempted.chain(is_local(host).then_some(0)).max();
        !address::is_web(url) || exempted.is_some_and(|length| Some(length) > named)
    }

    /// Whether the site is exempt by default and no setting names it, as with `localhost`.
    pub(super) fn is_local(&self, site: &Site) -> bool {
        is_local(site.as_str()) && self.hosts_of(site).next().is_none()
    }

    /// The mean gap between loads of the URL.
    pub(crate) fn usual_gap(&self, url: &Url) -> Duration {
        let paced = self.keeps_gap && !self.is_exempt(url);
        if paced { self.window_for(url).at(0.5) } else { Duration::ZERO }
    }

    /// The longest gap that any host of the site can be given.
    pub(super) fn longest_gap(&self, site: &Site) -> Duration {
        let windows = self.hosts_of(site).filter_map(|(_, own)| own.window);
        windows.map(|window| window.max).fold(self.window.max, Duration::max)
    }

    pub(super) fn window_for(&self, url: &Url) -> Window {
        self.own(url, |own| own.window).map_or(self.window, |(_, window)| window)
    }

    pub(super) fn budgets_for(&self, url: &Url) -> Option<Budgets> {
        let (host, limits) = self.own(url, |own| own.budgets.clone())?;
        (!limits.is_empty()).then(|| Budgets { host: host.into(), limits })
    }

    pub(super) fn budgets_of(&self, site: &Site) -> impl Iterator<Item = Budgets> {
        let of_host = |(host, own): (&String, &HostPolicy)| {
            Some(Budgets { host: host.clone(), limits: own.budgets.clone()? })
        };
        self.hosts_of(site).filter_map(of_host)
    }

    pub(super) fn reads_robots(&self, url: &Url) -> bool {
        let is_on = self.own(url, |own| own.robots).map_or(self.robots, |(_, is_on)| is_on);
        is_on && !self.is_for_person && address::is_web(url)
    }

    pub(super) fn sign_in_paths(&self, url: &Url) -> SignInPaths {
        let own = self.own(url, |own| own.sign_in.clone());
        own.map_or(SignInPaths::UsualAnd(Vec::new()), |(_, paths)| paths)
    }

    /// A setting of the URL's host, with the suffix that gives it.
    fn own<T>(&self, url: &Url, setting: impl Fn(&HostPolicy) -> Option<T>) -> Option<(&str, T)> {
        let host = address::host(url);
        let shorter = host.match_indices('.').map(|(dot, _)| &host[dot + 1..]);
        let mut known =
            [host].into_iter().chain(shorter).filter_map(|it| self.hosts.get_key_value(it));
        known.find_map(|(suffix, own)| Some((suffix.as_str(), setting(own)?)))
    }

    fn hosts_of(&self, site: &Site) -> impl Iterator<Item = (&String, &HostPolicy)> {
        let site = site.as_str();
        self.hosts
            .iter()
            .filter(move |(suffix, _)| is_under(suffix, site) || is_under(site, suffix))
    }
}
