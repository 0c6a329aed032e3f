//! Decides whether and when a request leaves.

use anyhow::Result;
use headless_chrome::protocol::cdp::Target;
use headless_chrome::protocol::cdp::types::Method;
use serde_json::Value;

use super::paused::{Paused, abort, is_call};
use crate::browser::core::Core;
use crate::browser::state::{Load, State};
use crate::failure::Failure;
use crate::pace::{Access, Site, Waiter};

/// A page that starts more than this under a deadline has the rest fail.
const MOST_HELD_PARTS: usize = 500;

impl Paused {
    /// A service worker, a prefetch and a prerender would each load pages behind the gate's back.
    fn evades_the_gate(&self) -> bool {
        let gives_it_away =
            |(name, value): (&String, &String)| match name.to_ascii_lowercase().as_str() {
                "service-worker" => true,
                "sec-purpose" | "purpose" => value.contains("prefetch"),
                _ => false,
            };
        self.resource_type == "Prefetch" || self.request.headers.iter().any(gives_it_away)
    }

    fn is_top_level(&self, core: &Core) -> bool {
        if !self.is_document() || core.state.read(|state| state.tab(&self.frame_id).is_some()) {
            return self.is_document();
        }
        // A popup's first request can come before the news of its tab.
        let question = Target::GetTargetInfo { target_id: Some(self.frame_id.clone()) };
        let answer = core.pipe.ask::<Value>(Target::GetTargetInfo::NAME, &question);
        answer.is_ok_and(|answer| answer["targetInfo"]["type"] == "page")
    }

    pub(super) fn on_request(&self, core: &Core, epoch: u64) {
        let is_icon = self.resource_type == "Other" && self.request.url.path() == "/favicon.ico";
        if self.evades_the_gate() || (is_icon && !core.options.headed) {
            return self.stop(core, None);
        }
        match self.clear(core, epoch) {
            Ok(true) => self.release(core),
            Ok(false) => self.stop(core, None),
            Err(error) => self.stop(core, Some(Failure::from(&error))),
        }
    }

    /// Waits at the gate, and says whether the request is still wanted.
    fn clear(&self, core: &Core, epoch: u64) -> Result<bool> {
        let wait = if self.is_top_level(core) { Self::take_turn } else { Self::await_deadline };
        let is_wanted = wait(self, core, epoch)?;
        if is_wanted {
            // After the wait, so that a sign-in or sign-out meanwhile counts.
            core.sync_cookies(|cookies, pipe| cookies.lend(pipe, &Site::of(&self.request.url)))?;
        }
        Ok(is_wanted)
    }

    fn release(&self, core: &Core) {
        let site = Site::of(&self.request.url);
        let is_own_call = is_call(&self.resource_type)
            && core.state.read(|state| state.tabs.iter().any(|tab| state.is_on(tab, &site)));
        self.resume(core, Some(self.is_document() || is_own_call));
    }

    fn stop(&self, core: &Core, failure: Option<Failure>) {
        let dropped = core.state.change(|state| {
            if let Some(failure) = failure.filter(|_| self.concerns_the_verb(state)) {
                state.report(failure);
            }
            state.update_errand(|errand| errand.note_answer(self.call_id()));
            self.is_load(state).then(|| state.drop_load(&self.frame_id))
        });
        abort(core, &self.request_id);
        drop(dropped);
    }

    fn take_turn(&self, core: &Core, epoch: u64) -> Result<bool> {
        let tab = &self.frame_id;
        let is_verbs = core.state.read(|state| state.is_verbs_tab(tab));
        let is_wanted = |state: &State| {
            let is_refused =
                state.is_current(tab) && state.errand_is(|errand| errand.refuses_loads);
            let is_cancelled = is_verbs && state.epoch != epoch;
            self.is_load(state) && !is_refused && !is_cancelled
        };
        let waiter = self.enter(core, is_verbs);
        let Some(turn) = core.hold(waiter, is_wanted, |state| state.is_current(tab))? else {
            return Ok(false);
        };
        let unused = core.state.change(|state| state.release_load(tab, &self.request_id, turn));
        Ok(unused.is_none())
    }

    /// Makes the request its tab's load, and gets its place at the gate.
    fn enter(&self, core: &Core, is_verbs: bool) -> Waiter {
        let (url, hop_from) = (&self.request.url, self.redirected_request_id.as_ref());
        let (gate, is_actions_own, earlier) = core.state.change(|state| {
            let gate = if is_verbs { state.gate() } else { state.lasting_gate.clone() };
            let is_actions_own = is_verbs && state.errand_is(|e| e.is_action && e.loads.is_empty());
            (
                gate,
                is_actions_own,
                state.begin_load(&self.frame_id, &self.request_id, hop_from.is_some()),
            )
        });
        // An action has already waited out the interval for the form that it submits.
        let method = if is_actions_own { "GET" } else { &self.request.method };
        match earlier.filter(|load| Some(&load.request_id) == hop_from) {
            Some(Load { turn: Some(turn), .. }) => Waiter::after(turn, url, method),
            _ => gate.enter_load(url, method),
        }
    }

    fn await_deadline(&self, core: &Core, epoch: u64) -> Result<bool> {
        let url = &self.request.url;
        let gate = core.state.read(State::gate);
        if gate.pause(url)?.is_none() {
            return Ok(true);
        }
        let held = core.state.change(|state| {
            state.held_parts += 1;
            state.held_parts
        });
        let is_wanted = |state: &State| state.epoch == epoch && held <= MOST_HELD_PARTS;
        // A verb that has met a block is about to say so, and doesn't wait for this.
        let is_shown = |state: &State| state.errand_is(|errand| errand.trouble.is_none());
        let turn = core.hold(gate.enter(url, Access::Part), is_wanted, is_shown);
        core.state.change(|state| state.held_parts -= 1);
        Ok(turn?.is_some())
    }
}
