//! The life of a top-level request: queued, sent, and answered or dropped.

use std::mem;

use super::command::{Command, Want};
use super::ids::GateTicket;
use super::request::{Request, Response};
use super::state::Machine;
use super::tab::{ANNOUNCEMENT, Arriving, Phase, Readiness, Tab, TopLevelRequest};
use crate::browser::chromium::FrameId;
use crate::failure::Failure;
use crate::pace::{Site, Verdict};

impl Machine {
    /// Makes the request its tab's load, in place of any other, and gets its place at the gate.
    pub(super) fn begin_load(&mut self, request: Request) {
        let id = request.frame.clone();
        let last_hop = self.take_turn_of_last_hop(&request);
        self.drop_load(&id);
        if last_hop.is_none() {
            self.prefer_home(&id);
        }
        let verb_id = self.verb_in(&id).map(|verb| verb.id);
        if let Some(verb) = self.verb_showing(&id) {
            verb.loads += usize::from(last_hop.is_none());
            if verb.refuses_loads && last_hop.is_none() {
                self.tab_mut(&id).map(Tab::end_announcement);
                return self.commands.push(Command::Abort(request.id));
            }
        }
        let after = last_hop.or_else(|| self.take_claim_for_load(&id, &request.url));
        let want = Want::Load { method: request.method.clone(), after };
        let ticket = self.queue(&request.url, want, verb_id);
        if let Some(tab) = self.tab_mut(&id) {
            // A popup can start to load before its events are being listened to.
            if tab.place.commits == 0 {
                tab.readiness = Readiness::Parsing;
            }
            tab.phase = Phase::Queued { load: TopLevelRequest { request, ticket }, is_held: false };
        }
    }

    fn take_turn_of_last_hop(&mut self, request: &Request) -> Option<GateTicket> {
        let tab = self.tab_mut(&request.frame)?;
        let Phase::Redirected(load) = &tab.phase else { return None };
        let ticket =
            (request.redirected_from.as_ref()? == &load.request.id).then_some(load.ticket)?;
        tab.phase = Phase::Staying;
        Some(ticket)
    }

    fn tab_with_load(&self, is_it: impl Fn(&TopLevelRequest) -> bool) -> Option<FrameId> {
        let tab = self.tabs.iter().find(|tab| tab.phase.load().is_some_and(&is_it));
        tab.map(|tab| tab.id.clone())
    }

    pub(super) fn tab_loading(&self, request: &str) -> Option<FrameId> {
        self.tab_with_load(|load| load.request.is_named(request))
    }

    pub(super) fn turn_of_load(&self, request: &str) -> Option<GateTicket> {
        Some(self.tab(&self.tab_loading(request)?)?.phase.load()?.ticket)
    }

    pub(super) fn hold_load(&mut self, ticket: GateTicket) {
        for tab in &mut self.tabs {
            if let Phase::Queued { load, is_held } = &mut tab.phase {
                *is_held |= load.ticket == ticket;
            }
        }
    }

    pub(super) fn send_load(&mut self, ticket: GateTicket) {
        for tab in &mut self.tabs {
            tab.phase = match mem::take(&mut tab.phase) {
                Phase::Queued { load, .. } if load.ticket == ticket => {
                    let (request, url) = (load.request.id.clone(), load.request.url.clone());
                    let send = Command::Send { request, url, is_load: true, pauses_response: true };
                    self.commands.push(send);
                    Phase::Sent(load)
                }
                other => other,
            };
        }
    }

    pub(super) fn refuse_load(&mut self, ticket: GateTicket, failure: &Failure) {
        if let Some(tab) = self.tab_with_load(|load| load.ticket == ticket) {
            self.report(&tab, failure.clone());
            self.drop_load(&tab);
        }
    }

    pub(super) fn answer_load(&mut self, id: &str, verdict: Verdict) {
        let now = self.now;
        let Some(tab) = self.tab_mut(id) else { return };
        let Phase::Sent(load) = mem::take(&mut tab.phase) else { return };
        let (request, url) = (load.request.id.clone(), load.request.url.clone());
        if verdict.redirects {
            tab.phase = Phase::Redirected(load);
            self.commands.push(Command::Deliver(request));
        } else {
            // A document or a download comes of any other status.
            if !matches!(verdict.status, 204 | 205) {
                tab.phase = Phase::Answered { until: now + ANNOUNCEMENT };
                tab.arriving =
                    Some(Arriving { site: Site::of(&url), verdict: verdict.clone(), at: now });
            }
            self.commands.push(Command::Finish(load.ticket));
            let delivery = match self.verb_in_mut(id).and_then(|verb| verb.file_head.take()) {
                Some(head) => Command::DeliverAsDownload(request, head),
                None => Command::DeliverDocument(request, url.clone()),
            };
            self.commands.push(delivery);
        }
        if let Some(block) = verdict.block() {
            self.report(id, Failure::blocked(block));
        }
        self.set_response(id, Response { url, verdict: Ok(verdict) });
    }

    pub(super) fn fail_load(&mut self, request: &str, reason: String) {
        let Some(id) = self.tab_loading(request) else { return };
        if let Some(load) = self.tab(&id).and_then(|tab| tab.phase.load()) {
            let verdict = Err(format!("the load failed ({reason})"));
            self.set_response(&id, Response { url: load.request.url.clone(), verdict });
        }
        self.drop_load(&id);
    }

    fn set_response(&mut self, tab: &str, response: Response) {
        if let Some(verb) = self.verb_showing(tab) {
            verb.response = Some(response);
        }
    }

    pub(super) fn drop_load_named(&mut self, request: &str, failure: Option<Failure>) {
        if let Some(tab) = self.tab_loading(request) {
            if let Some(failure) = failure {
                self.report(&tab, failure);
            }
            self.drop_load(&tab);
        }
    }

    /// Drops the tab's load if it has not been sent.
    pub(super) fn drop_queued_load(&mut self, id: &str) {
        if self.tab(id).is_some_and(|tab| matches!(tab.phase, Phase::Queued { .. })) {
            self.drop_load(id);
        }
    }

    pub(super) fn drop_load(&mut self, id: &str) {
        let Some(tab) = self.tab_mut(id).filter(|tab| tab.phase.load().is_some()) else { return };
        match mem::take(&mut tab.phase) {
            Phase::Queued { load, .. } => {
                self.commands
                    .extend([Command::GiveBack(load.ticket), Command::Abort(load.request.id)]);
            }
            Phase::Sent(load) | Phase::Redirected(load) => {
                self.commands.push(Command::Finish(load.ticket));
            }
            _ => {}
        }
    }
}
