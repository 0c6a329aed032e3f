//! The tabs, and the state that holds them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use url::Url;

use super::errand::Errand;
use super::load::Load;
use crate::browser::Caller;
use crate::browser::chromium::{FrameId, SessionId};
use crate::failure::Failure;
use crate::pace::{Gate, Site};

/// How long a navigation or a popup that a page announced may take to show up.
const ANNOUNCEMENT: Duration = Duration::from_secs(1);

pub struct Tab {
    pub id: FrameId,
    pub session: SessionId,
    /// What the user calls it. Numbers are not reused.
    pub number: u32,
    pub url: Url,
    /// When there was last a sign that something is about to arrive in it.
    pub announced: Option<Instant>,
    pub is_loading: bool,
    /// Whether a top-level request awaits its turn or its response. A download does, without loading.
    pub is_requesting: bool,
    /// How many documents it has had.
    pub commits: u64,
    /// When the document's HTML was all in, unless another is on its way.
    pub parsed: Option<Instant>,
    pub has_crashed: bool,
}

impl Tab {
    /// Whether a navigation is about to start, or under way.
    pub fn is_busy(&self) -> bool {
        self.is_loading || self.is_requesting || is_recent(self.announced)
    }
}

pub fn is_recent(announced: Option<Instant>) -> bool {
    announced.is_some_and(|at| at.elapsed() < ANNOUNCEMENT)
}

pub struct State {
    pub tabs: Vec<Tab>,
    pub tabs_opened: u32,
    pub current: Option<FrameId>,
    /// Frames of other sites, which run in processes of their own.
    pub remote_frames: HashMap<FrameId, SessionId>,
    pub loads: HashMap<FrameId, Load>,
    /// Assets, frames and calls that a deadline is holding.
    pub held_parts: usize,
    /// Goes up with each cancel. A held request from before it is dropped.
    pub epoch: u64,
    pub errand: Option<Errand>,
    /// For requests that come while no verb is running.
    pub lasting_gate: Gate,
    /// A block that came between verbs, for the next one to mention.
    pub unreported: Option<Failure>,
    pub last_challenged: Option<String>,
    pub is_closing: bool,
    pub has_ended: bool,
}

impl State {
    pub fn new(first: &Caller) -> Self {
        Self {
            tabs: Vec::new(),
            tabs_opened: 0,
            current: None,
            remote_frames: HashMap::new(),
            loads: HashMap::new(),
            held_parts: 0,
            epoch: 0,
            errand: None,
            lasting_gate: first.lasting_gate(),
            unreported: None,
            last_challenged: None,
            is_closing: false,
            has_ended: false,
        }
    }

    pub fn tab(&self, id: &str) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.id == id)
    }

    pub fn tab_mut(&mut self, id: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    pub fn current_tab(&self) -> Option<&Tab> {
        self.tab(self.current.as_ref()?)
    }

    pub fn expect_arrival(&mut self, tab: &str) {
        if let Some(tab) = self.tab_mut(tab) {
            tab.announced = Some(Instant::now());
        }
    }

    pub fn is_current(&self, id: &str) -> bool {
        self.current.as_deref() == Some(id)
    }

    /// False while no verb is running.
    pub fn errand_is(&self, holds: impl FnOnce(&Errand) -> bool) -> bool {
        self.errand.as_ref().is_some_and(holds)
    }

    pub fn update_errand(&mut self, change: impl FnOnce(&mut Errand)) {
        if let Some(errand) = &mut self.errand {
            change(errand);
        }
    }

    pub fn caller(&self) -> Option<Arc<Caller>> {
        self.errand.as_ref().map(|errand| Arc::clone(&errand.caller))
    }

    pub fn gate(&self) -> Gate {
        self.errand.as_ref().map_or(&self.lasting_gate, |errand| &errand.caller.gate).clone()
    }

    /// Whether a load in this tab is the running verb's business, so that its flags and its
    /// Ctrl-C apply. A tab that isn't known yet is a popup on its way.
    pub fn is_verbs_tab(&self, id: &str) -> bool {
        self.is_current(id) || self.tab(id).is_none()
    }

    /// Whether the tab is on this site, or has had the response that takes it there.
    pub fn is_on(&self, tab: &Tab, site: &Site) -> bool {
        let arriving = self.loads.get(&tab.id).and_then(|load| load.response.as_ref());
        Site::of(&tab.url) == *site
            || arriving.is_some_and(|response| Site::of(&response.url) == *site)
    }

    pub fn is_on_current_site(&self, url: &Url) -> bool {
        self.current_tab().is_some_and(|tab| self.is_on(tab, &Site::of(url)))
    }

    /// Has the running verb wait for a page's call, if that goes to the current tab's site.
    pub fn expect_answer(&mut self, url: &Url, call: &str) {
        if self.is_on_current_site(url) {
            self.update_errand(|errand| {
                errand.calls_seen += usize::from(errand.calls.insert(call.into()));
            });
        }
    }

    /// Whether the current tab is waiting for the gate, which no timeout counts.
    pub fn is_gated(&self) -> bool {
        self.held_parts > 0 || self.is_load_held()
    }

    pub fn report(&mut self, failure: Failure) {
        let slot = self.errand.as_mut().map_or(&mut self.unreported, |errand| &mut errand.trouble);
        *slot = Failure::worst(slot.take(), Some(failure));
    }

    pub fn cancel(&mut self, caller: &Arc<Caller>) {
        caller.cancel();
        if self.caller().is_some_and(|running| Arc::ptr_eq(&running, caller)) {
            self.epoch += 1;
        }
    }
}
