//! A tab, and the phases of its way to a new document.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use url::Url;

use super::ids::GateTicket;
use super::request::{NetworkId, Request};
use crate::browser::chromium::{FrameId, SessionId};
use crate::pace::{Site, Verdict};

/// How long a load, a popup or a document that was announced may take to show up.
pub const ANNOUNCEMENT: Duration = Duration::from_secs(1);

/// A tab's top-level request.
#[derive(Debug)]
pub struct TopLevelRequest {
    pub request: Request,
    pub ticket: GateTicket,
}

#[derive(Debug, Default)]
pub enum Phase {
    /// No other document is on its way.
    #[default]
    Staying,
    /// A verb or the page has said that a load will follow.
    Announced {
        until: Instant,
    },
    /// The load waits for its turn. It `is_held` if that isn't at once.
    Queued {
        load: TopLevelRequest,
        is_held: bool,
    },
    Sent(TopLevelRequest),
    /// It keeps its turn for the next hop.
    Redirected(TopLevelRequest),
    /// A document or a download is about to come of the response.
    Answered {
        until: Instant,
    },
    Crashed,
}

/// How far along the tab's document is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Readiness {
    Parsing,
    LoadingAssets,
    Complete,
}

/// Changes whenever the tab gets a document or a URL.
#[derive(Clone, PartialEq)]
pub struct Location {
    pub commits: u64,
    pub url: Url,
}

pub struct Tab {
    pub id: FrameId,
    pub session: SessionId,
    /// What the user calls it. Numbers are not reused.
    pub number: u32,
    pub place: Location,
    /// Where a verb last said that it was.
    pub described: Option<Location>,
    /// On the response that its document came in.
    pub verdict: Option<Verdict>,
    pub phase: Phase,
    pub readiness: Readiness,
    pub(super) site: Site,
    pub(super) arriving: Option<Arriving>,
    /// Whether `eval` has run in its document.
    pub(super) has_script: bool,
    /// Whether its requests are traced to their authors, as they are on a site with a gap.
    pub(super) is_traced: bool,
    /// Whether that script is an agent's, which could disguise its requests as the page's.
    pub(super) is_script_distrusted: bool,
    /// Whether it is a popup or has opened one, so that another tab's script can work in it.
    pub(super) is_linked: bool,
    /// Whether its verb gave up. Its timers live on, but what they ask for is never sent.
    pub(super) is_script_cancelled: bool,
    /// A script that has opened a tab can work in any document that it gets.
    pub(super) is_scripts_popup: bool,
    /// With a script, for each request that the page has reported: whether the script made it.
    pub(super) is_from_eval: HashMap<NetworkId, bool>,
    /// Until then, its next call is taken for the late effect of an action.
    pub(super) owes_turn_until: Option<Instant>,
}

/// The response that will be the tab's next document.
pub struct Arriving {
    pub site: Site,
    pub verdict: Verdict,
    pub at: Instant,
}

impl Phase {
    pub fn announced(now: Instant) -> Self {
        Self::Announced { until: now + ANNOUNCEMENT }
    }

    pub fn load(&self) -> Option<&TopLevelRequest> {
        match self {
            Self::Queued { load, .. } | Self::Sent(load) | Self::Redirected(load) => Some(load),
            _ => None,
        }
    }

    /// When it lapses, if nothing comes of it.
    pub fn expiry(&self) -> Option<Instant> {
        match self {
            Self::Announced { until } | Self::Answered { until } => Some(*until),
            _ => None,
        }
    }
}

impl Tab {
    pub(super) fn new(id: FrameId, session: SessionId, number: u32) -> Self {
        let url = Url::parse("about:blank").expect("it is a URL");
        Self {
            id,
            session,
            number,
            site: Site::of(&url),
            place: Location { commits: 0, url },
            described: None,
            verdict: None,
            phase: Phase::Staying,
            readiness: Readiness::Complete,
            arriving: None,
            has_script: false,
            is_traced: false,
            is_script_distrusted: false,
            is_linked: false,
            is_script_cancelled: false,
            is_scripts_popup: false,
            is_from_eval: HashMap::new(),
            owes_turn_until: None,
        }
    }

    /// The URL whose rules its page obeys. A `blob:` page belongs to the origin that made it.
    pub fn live_url(&self) -> Url {
        let url = &self.place.url;
        let maker = || Url::parse(&url.origin().ascii_serialization()).ok();
        (url.scheme() == "blob").then(maker).flatten().unwrap_or_else(|| url.clone())
    }

    pub fn is_leaving(&self) -> bool {
        !matches!(self.phase, Phase::Staying | Phase::Crashed)
    }

    /// Whether the HTML of its last document is all in, and no other is on its way.
    pub fn is_parsed(&self) -> bool {
        !self.is_leaving() && self.readiness != Readiness::Parsing
    }

    /// Whether its document, or the one that is arriving, came in a block.
    pub fn shows_block(&self) -> bool {
        let arriving = self.arriving.as_ref().map(|arriving| &arriving.verdict);
        arriving.or(self.verdict.as_ref()).is_some_and(|verdict| verdict.block().is_some())
    }

    pub fn has_crashed(&self) -> bool {
        matches!(self.phase, Phase::Crashed)
    }

    /// Whether it is on this site, or has had the response that takes it there.
    pub(super) fn is_on(&self, site: &Site) -> bool {
        self.site == *site || self.arriving.as_ref().is_some_and(|next| next.site == *site)
    }

    pub(super) fn announce(&mut self, now: Instant) {
        if self.phase.load().is_none() {
            self.phase = Phase::announced(now);
        }
    }

    /// What was announced has happened, or will not.
    pub(super) fn end_announcement(&mut self) {
        if self.phase.expiry().is_some() {
            self.phase = Phase::Staying;
        }
    }

    pub(super) fn start_loading(&mut self) {
        if self.readiness == Readiness::Complete {
            self.readiness = Readiness::Parsing;
            if matches!(self.phase, Phase::Announced { .. } | Phase::Crashed) {
                self.phase = Phase::Staying;
            }
        }
    }

    /// Returns when the old document made its last request.
    pub(super) fn commit(&mut self, url: Url, now: Instant) -> Instant {
        self.place = Location { commits: self.place.commits + 1, url };
        self.site = Site::of(&self.live_url());
        self.is_script_distrusted &= self.is_linked;
        self.has_script = self.is_scripts_popup || self.is_script_distrusted;
        (self.is_traced, self.is_script_cancelled) = (false, false);
        self.owes_turn_until = None;
        self.is_from_eval.clear();
        if self.readiness != Readiness::Complete {
            self.readiness = Readiness::Parsing;
        }
        self.end_announcement();
        let arrived = self.arriving.take();
        self.verdict = arrived.as_ref().map(|response| response.verdict.clone());
        arrived.map_or(now, |response| response.at)
    }
}
