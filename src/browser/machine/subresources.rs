//! The life of a request in a lane: at the gate, sent, and answered or dropped.

use super::command::{Command, Want};
use super::ids::GateTicket;
use super::lane::{AtGate, InFlight, Lane, Subresource};
use super::request::{Head, RequestId, ResourceKind};
use super::state::Machine;
use crate::failure::Failure;
use crate::pace::{Origin, Verdict};
use crate::text::address;

impl Machine {
    /// Sends to the gate whatever is first in its lane and due.
    pub(super) fn advance_lanes(&mut self) {
        self.lanes.retain(|lane| !lane.is_empty());
        for index in 0..self.lanes.len() {
            let lane = &self.lanes[index];
            let is_due = lane.next_due().is_some_and(|due| due <= self.now);
            let Some(first) = lane.waiting.front().filter(|_| is_due) else { continue };
            let (url, method, verb) =
                (first.request.url.clone(), first.request.method.clone(), first.verb);
            let want = match lane.key.takes_turns {
                true => Want::Load { method, after: self.take_claim_for_call(verb, &url) },
                false => Want::Deadline,
            };
            let ticket = self.queue(&url, want, verb);
            self.lanes[index].at_gate = Some(AtGate { ticket, is_held: false });
        }
    }

    fn lane_at_gate(&mut self, ticket: GateTicket) -> Option<&mut Lane> {
        self.lanes.iter_mut().find(|lane| lane.at_gate.is_some_and(|it| it.ticket == ticket))
    }

    pub(super) fn hold_lane(&mut self, ticket: GateTicket) {
        if let Some(lane) = self.lane_at_gate(ticket) {
            lane.at_gate = Some(AtGate { ticket, is_held: true });
        }
    }

    pub(super) fn send_subresource(&mut self, ticket: GateTicket) {
        let since = self.now;
        let Some(lane) = self.lane_at_gate(ticket) else { return };
        if lane.suspects_block() {
            // The gate's answer is out of date, so it is asked again once it knows.
            lane.at_gate = None;
            return self.commands.push(Command::GiveBack(ticket));
        }
        let Some(subresource) = lane.pass(since) else { return };
        let (request, url) = (subresource.request.id.clone(), subresource.request.url.clone());
        let pauses_response = subresource.pauses_response;
        let turn = lane.key.takes_turns.then_some(ticket);
        if subresource.is_own {
            lane.in_flight.push(InFlight { subresource, since, turn, status: None });
        }
        self.commands.push(Command::Send { request, url, is_load: false, pauses_response });
        self.commands.extend(turn.is_none().then_some(Command::Finish(ticket)));
    }

    pub(super) fn refuse_subresource(&mut self, ticket: GateTicket, failure: &Failure) {
        let first = self.lane_at_gate(ticket).and_then(|lane| lane.waiting.front());
        if let Some(request) = first.map(|first| first.request.id.clone()) {
            self.drop_subresource(&request, Some(failure.clone()));
        }
    }

    fn in_flight(&mut self, request: &str) -> Option<&mut InFlight> {
        let mut all = self.lanes.iter_mut().flat_map(|lane| &mut lane.in_flight);
        all.find(|sent| sent.subresource.request.is_named(request))
    }

    /// Notes that the gate is taking in a response, and returns the request's turn if it has one.
    pub(super) fn note_status(&mut self, request: &str, status: u16) -> Option<GateTicket> {
        let sent = self.in_flight(request)?;
        sent.status = Some(status);
        sent.turn
    }

    pub(super) fn hear_asset(&mut self, id: &str, head: Head) {
        let Some(sent) = self.in_flight(id).filter(|it| !it.subresource.pauses_response) else {
            return;
        };
        match head.status {
            200 | 206 | 304 => self.drop_subresource(id, None),
            // It could be the response to an earlier hop, which has the same name.
            300..400 => {}
            status => {
                sent.status = Some(status);
                let Subresource { request, verb, .. } = &sent.subresource;
                let (request, url, verb) = (request.id.clone(), request.url.clone(), *verb);
                self.commands.push(Command::Record { request, url, head, turn: None, verb });
            }
        }
    }

    pub(super) fn learn_multiplexed(&mut self, origin: Origin) {
        let lanes = self.lanes.iter_mut().filter(|lane| lane.key.origin == origin);
        lanes.for_each(|lane| lane.is_multiplexed = true);
        self.multiplexed.insert(origin);
    }

    pub(super) fn answer_subresource(&mut self, id: RequestId, verdict: &Verdict) {
        let Some(sent) = self.in_flight(&id) else {
            return self.commands.push(Command::Deliver(id));
        };
        sent.status = None;
        let Subresource { request, concerns_verb, .. } = sent.subresource.clone();
        let is_paused = sent.subresource.pauses_response;
        // Nobody else will say that a shared worker's script has arrived.
        if let Some(script) =
            request.network_id.as_ref().filter(|_| request.kind == ResourceKind::Other)
        {
            self.note_end(script);
        }
        let has_failed = request.kind.is_call() && verdict.status >= 400;
        if (concerns_verb && has_failed && verdict.block().is_none())
            && let Some(tab) = self.tab_of_frame(&request.frame).map(|tab| tab.id.clone())
            && let Some(verb) = self.verb_in_mut(&tab)
        {
            let (method, url) = (&request.method, address::brief(&request.url));
            verb.note(format!("the page's call {method} {url} got HTTP {}", verdict.status));
        }
        self.drop_subresource(&id, verdict.block().map(Failure::blocked));
        if request.kind == ResourceKind::Document && concerns_verb && !verdict.redirects {
            self.commands.push(Command::DeliverDocument(id, request.url));
        } else if is_paused {
            self.commands.push(Command::Deliver(id));
        }
    }

    /// Forgets a request, wherever it is. One that has not left never does.
    pub(super) fn drop_subresource(&mut self, id: &str, failure: Option<Failure>) {
        self.unidentified.retain(|(request, _)| !request.is_named(id));
        let is_it = |subresource: &Subresource| subresource.request.is_named(id);
        let tab = self.lanes.iter().find_map(|lane| {
            let mut all =
                lane.waiting.iter().chain(lane.in_flight.iter().map(|it| &it.subresource));
            all.find(|it| is_it(it) && it.concerns_verb).and_then(|_| lane.key.tab.clone())
        });
        if let Some((tab, failure)) = tab.zip(failure) {
            self.report(&tab, failure);
        }
        for lane in &mut self.lanes {
            lane.withdraw(is_it, &mut self.commands);
            lane.land(is_it, &mut self.commands);
        }
    }

    pub(super) fn clear_lanes(&mut self, tab: &str, is_unwanted: impl Fn(&Subresource) -> bool) {
        for lane in self.lanes.iter_mut().filter(|lane| lane.key.tab.as_deref() == Some(tab)) {
            lane.withdraw(&is_unwanted, &mut self.commands);
            lane.land(&is_unwanted, &mut self.commands);
            lane.forget_pace();
        }
    }

    pub(super) fn withdraw_unsent(&mut self, is_unwanted: impl Fn(&Subresource) -> bool) {
        self.lanes.iter_mut().for_each(|lane| lane.withdraw(&is_unwanted, &mut self.commands));
    }
}
