//! The life of a top-level request: held, released, and answered or dropped.
//!
//! Whatever holds a turn is handed back, so that the turn ends outside the state's lock.

use std::time::Instant;

use super::load::{Load, Response};
use super::tabs::State;
use crate::pace::{Turn, Verdict};

impl State {
    /// Makes this the tab's load, and returns the one before it.
    pub fn begin_load(&mut self, tab: &str, request_id: &str, is_hop: bool) -> Option<Load> {
        let is_verbs = self.is_verbs_tab(tab);
        if let Some(errand) = self.errand.as_mut().filter(|_| !is_hop) {
            errand.loads.push(tab.into());
            if is_verbs {
                // The calls of a page that is being left may never be answered.
                errand.calls.clear();
            }
        }
        if let Some(tab) = self.tab_mut(tab) {
            // A popup starts to load before its events are being listened to.
            tab.is_loading |= tab.url.as_str() == "about:blank";
            (tab.is_requesting, tab.announced, tab.parsed) = (true, None, None);
        }
        let load =
            Load { request_id: request_id.into(), is_held: true, turn: None, response: None };
        self.loads.insert(tab.into(), load)
    }

    /// Whether the request is still the tab's load. A later one takes its place.
    pub fn is_load(&self, tab: &str, request_id: &str) -> bool {
        self.loads.get(tab).is_some_and(|load| load.request_id == request_id)
    }

    pub fn load_mut(&mut self, tab: &str, request_id: &str) -> Option<&mut Load> {
        self.loads.get_mut(tab).filter(|load| load.request_id == request_id)
    }

    /// Gives the tab's load its turn, or hands the turn back if the request is no longer that load.
    pub fn release_load(&mut self, tab: &str, request_id: &str, turn: Turn) -> Option<Turn> {
        let waited = turn.waited();
        let Some(load) = self.load_mut(tab, request_id) else {
            return Some(turn);
        };
        (load.is_held, load.turn) = (false, Some(turn));
        if self.is_current(tab) {
            self.update_errand(|errand| errand.waited += waited);
        }
        None
    }

    /// Returns the load's turn, unless a redirect carries it on.
    pub fn answer_load(&mut self, tab: &str, response: Response) -> Option<Turn> {
        if self.is_current(tab) {
            self.update_errand(|errand| errand.response = Some(response.clone()));
        }
        let redirects = response.redirects();
        if let Some(tab) = self.tab_mut(tab).filter(|_| !redirects) {
            // A document or a download comes of any other status.
            let brings_something =
                !matches!(response.verdict, Ok(Verdict { status: 204 | 205, .. }) | Err(_));
            (tab.is_requesting, tab.announced) = (false, brings_something.then(Instant::now));
        }
        let load = self.loads.get_mut(tab)?;
        load.response = Some(response);
        load.turn.take_if(|_| !redirects)
    }

    pub fn drop_load(&mut self, tab: &str) -> Option<Load> {
        if let Some(tab) = self.tab_mut(tab) {
            tab.is_requesting = false;
        }
        self.loads.remove(tab)
    }

    pub fn is_load_held(&self) -> bool {
        self.current.as_ref().and_then(|id| self.loads.get(id)).is_some_and(|load| load.is_held)
    }

    /// Drops the current tab's load if it is still waiting for its turn.
    pub fn drop_held_load(&mut self) {
        if let Some(tab) = self.current.clone().filter(|_| self.is_load_held()) {
            self.drop_load(&tab);
        }
    }
}
