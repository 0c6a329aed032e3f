//! A request as the gate sees it.

use url::Url;

use super::policy::{Policy, Window};
use super::site::{Origin, Site};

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
    /// The window of its host. `None` if that is exempt.
    pub window: Option<Window>,
    skips_gap: bool,
}

impl Request {
    pub fn new(url: &Url, access: Access, policy: &Policy) -> Self {
        Self {
            url: url.clone(),
            site: Site::of(url),
            origin: Origin::of(url),
            access,
            window: (!policy.is_exempt(url)).then(|| policy.window_for(url)),
            skips_gap: !policy.keeps_gap(),
        }
    }

    pub fn writes(&self) -> bool {
        matches!(self.access, Access::Write | Access::Action)
    }

    /// The window of the gap that follows it. Even a load that skips the gap starts one.
    pub fn gap_after(&self) -> Option<Window> {
        self.window.filter(|_| matches!(self.access, Access::Read | Access::Write))
    }

    /// The window of the gap that it waits for.
    pub fn gap_before(&self) -> Option<Window> {
        self.gap_after().filter(|_| !self.skips_gap)
    }

    /// Whether the turn of an earlier hop serves this one too. An exempt host's serves no other.
    pub fn shares_turn_with(&self, earlier: &Self) -> bool {
        self.site == earlier.site && self.gap_after().is_some() == earlier.gap_after().is_some()
    }

    /// The origins of its own site among the requests that led to it.
    pub fn led_to_by<'a>(&self, earlier: &'a [Self]) -> impl Iterator<Item = &'a Origin> {
        earlier.iter().filter(|earlier| earlier.site == self.site).map(|earlier| &earlier.origin)
    }
}
