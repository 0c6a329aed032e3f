//! A request as the gate sees it.

use std::time::Duration;

use url::Url;

use super::budget::Budgets;
use super::policy::Policy;
use super::site::{Origin, Site};
use super::window::Window;
use crate::text::address;

/// What a request does, which decides the brakes that it meets. A deadline holds them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// A load with GET, HEAD or OPTIONS. It keeps the gap.
    Read,
    /// A load with another method. It keeps the gap and the learned interval.
    Write,
    /// A click or the like, which loads nothing itself. It keeps the learned interval.
    Action,
    /// An asset, frame or call of a page that is already loading. Only a deadline holds it.
    Part,
}

impl Access {
    /// The access of a load with this HTTP method.
    pub fn of_method(method: &str) -> Self {
        if matches!(method, "GET" | "HEAD" | "OPTIONS") { Self::Read } else { Self::Write }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub url: Url,
    pub site: Site,
    pub origin: Origin,
    pub access: Access,
    pub method: String,
    /// The window of its host. `None` if that is exempt.
    pub window: Option<Window>,
    pub budgets: Option<Budgets>,
    skips_gap: bool,
}

impl Request {
    pub fn new(url: &Url, access: Access, policy: &Policy) -> Self {
        let is_load = matches!(access, Access::Read | Access::Write);
        Self {
            url: url.clone(),
            site: Site::of(url),
            origin: Origin::of(url),
            access,
            method: if access == Access::Write { "POST" } else { "GET" }.into(),
            window: (!policy.is_exempt(url)).then(|| policy.window_for(url)),
            budgets: policy.budgets_for(url).filter(|_| is_load),
            skips_gap: !policy.keeps_gap,
        }
    }

    pub fn load(url: &Url, method: &str, policy: &Policy) -> Self {
        Self { method: method.into(), ..Self::new(url, Access::of_method(method), policy) }
    }

    /// The request for its origin's robots.txt. That always takes a turn, so that it is sent once.
    pub fn for_robots(&self) -> Self {
        let url =
            address::without_credentials(&self.url).join("/robots.txt").expect("it is a web URL");
        let window = Some(self.gap_before().unwrap_or_default());
        Self {
            url,
            access: Access::Read,
            method: "GET".into(),
            window,
            skips_gap: false,
            ..self.clone()
        }
    }

    pub fn is_for_robots(&self) -> bool {
        self.url.path() == "/robots.txt"
    }

    pub fn keep_gap_of_at_least(&mut self, floor: Duration) {
        if !floor.is_zero() {
            self.window = Some(self.window.unwrap_or_default().at_least(floor));
        }
    }

    pub fn is_load(&self) -> bool {
        matches!(self.access, Access::Read | Access::Write)
    }

    pub fn writes(&self) -> bool {
        matches!(self.access, Access::Write | Access::Action)
    }

    /// The window of the gap that follows it. Even a load that skips the gap starts one.
    pub fn gap_after(&self) -> Option<Window> {
        self.window.filter(|_| self.is_load())
    }

    /// The window of the gap that it waits for.
    pub fn gap_before(&self) -> Option<Window> {
        self.gap_after().filter(|_| !self.skips_gap)
    }

    /// Whether the turn of an earlier hop serves this one too. An exempt host's serves no paced
    /// one, and a budget must count what reaches its host.
    pub fn shares_turn_with(&self, earlier: &Self) -> bool {
        self.site == earlier.site
            && (self.gap_after().is_none() || earlier.gap_after().is_some())
            && (self.budgets.is_none() || self.budgets == earlier.budgets)
    }

    /// The origins of its own site among the requests that led to it.
    pub fn led_to_by<'a>(&self, earlier: &'a [Self]) -> impl Iterator<Item = &'a Origin> {
        earlier.iter().filter(|earlier| earlier.site == self.site).map(|earlier| &earlier.origin)
    }
}
