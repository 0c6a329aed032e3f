//! Telling what a paused request is, and so how it meets the gate.
//!
//! A top-level document takes a turn, and so does a request that `eval` makes, or the call of an
//! action's late timer. Everything else waits only for a deadline.

use std::mem;
use std::time::{Duration, Instant};

use super::command::Command;
use super::lane::{Lane, LaneKey, Subresource};
use super::request::{Request, ResourceKind};
use super::state::Machine;
use super::tab::Tab;
use crate::pace::{Origin, Site};

/// How long a request waits for the news of its frame or its author. Without that, all but an
/// asset take a turn.
pub const IDENTIFICATION: Duration = Duration::from_secs(2);
/// While this many requests are waiting, any more fail.
const MOST_WAITING: usize = 2000;

impl Machine {
    pub(super) fn identify_requests(&mut self) {
        for (request, paused) in mem::take(&mut self.unidentified) {
            if request.kind == ResourceKind::Document && self.tab(&request.frame).is_some() {
                self.begin_load(request);
                continue;
            }
            let is_cancelled = self.is_of_cancelled_script(&request);
            match self.takes_turn(&request) {
                None if self.now < paused + IDENTIFICATION => {
                    self.unidentified.push((request, paused))
                }
                Some(_) if is_cancelled => self.refuse_cancelled(request),
                takes_turn => {
                    let may_be_page =
                        request.kind == ResourceKind::Document || request.kind.is_call_or_beacon();
                    self.enter_lane(request, takes_turn.unwrap_or(may_be_page), paused)
                }
            }
        }
    }

    /// `None` while that can't be told.
    fn takes_turn(&mut self, request: &Request) -> Option<bool> {
        let Some(id) = self.tab_of_frame(&request.frame).map(|tab| tab.id.clone()) else {
            // A popup's first request can come before the news of its tab.
            return (request.kind != ResourceKind::Document).then_some(false);
        };
        let (now, is_acting) = (self.now, self.verb_in(&id).is_some_and(|verb| verb.is_acting));
        let tab = self.tab_mut(&id)?;
        if request.method == "OPTIONS" {
            return Some(false);
        }
        let is_call = request.kind.is_call_or_beacon();
        let is_from_eval = match &request.network_id {
            Some(id) if tab.has_script => tab.is_from_eval.remove(id)?,
            // A new sandboxed frame makes its first calls before it can report them.
            None => is_call && tab.is_traced && tab.is_on(&Site::of(&request.url)),
            Some(_) => false,
        };
        let is_late = is_call
            && !is_acting
            && tab.is_on(&Site::of(&request.url))
            && tab.owes_turn_until.take().is_some_and(|until| now <= until);
        Some(is_from_eval || is_late)
    }

    fn enter_lane(&mut self, request: Request, takes_turns: bool, made: Instant) {
        if self.lanes.iter().map(|lane| lane.waiting.len()).sum::<usize>() >= MOST_WAITING {
            return self.commands.push(Command::Abort(request.id));
        }
        // An asset's redirect is heard of only by its next hop.
        request.redirected_from.iter().for_each(|last_hop| self.drop_subresource(last_hop, None));
        let site = Site::of(&request.url);
        // An app's API may be on another site. Unlike an advert or a counter, it is sent a token.
        let app = self.tab(&request.frame).filter(|_| request.is_authorized).map(Tab::live_url);
        let page = self.tab_of_frame(&request.frame);
        let is_on_site = page.is_some_and(|page| page.is_on(&site));
        let tab = page.map(|page| page.id.clone());
        if let Some(tab) = tab.as_ref().filter(|_| !takes_turns) {
            self.use_claim(tab, app.as_ref().unwrap_or(&request.url));
        }
        let verb = tab.as_ref().and_then(|tab| self.verb_in(tab));
        let is_pages_own = takes_turns
            || is_on_site
            || app.is_some()
            || verb.is_some_and(|verb| verb.claims.iter().any(|claim| claim.site == site));
        let is_own = is_pages_own
            || request.kind == ResourceKind::Document
            || self.tabs.iter().any(|tab| tab.is_on(&site));
        // "Other" is mostly what the browser wants for itself, such as an icon.
        let concerns_verb = is_pages_own && request.kind != ResourceKind::Other;
        let verb = verb.map(|verb| verb.id);
        // An asset's response is heard of without a pause, which would slow every page.
        let is_heard_of = request.kind.is_asset() && request.network_id.is_some() && !takes_turns;
        let pauses_response = is_own && !is_heard_of;
        let key = LaneKey { tab, origin: Origin::of(&request.url), takes_turns };
        let index = self.lanes.iter().position(|lane| lane.key == key).unwrap_or_else(|| {
            let is_multiplexed = self.multiplexed.contains(&key.origin);
            self.lanes.push(Lane::new(key, is_multiplexed));
            self.lanes.len() - 1
        });
        self.lanes[index].waiting.push_back(Subresource {
            request,
            made,
            verb,
            is_own,
            concerns_verb,
            pauses_response,
        });
    }
}
