//! The way in: each event goes to the part that it concerns.

use std::mem;
use std::time::Instant;

use super::command::Command;
use super::event::{Event, GateEvent, NetworkEvent};
use super::identification::IDENTIFICATION;
use super::ids::{GateTicket, VerbId};
use super::lane::Lane;
use super::request::{Head, Request};
use super::state::Machine;
use super::verb::{ActiveVerb, ClaimState};

impl Machine {
    pub fn on(&mut self, event: Event, now: Instant) -> Vec<Command> {
        self.now = now;
        match event {
            Event::TabOpened { tab, session, opener } => self.open_tab(tab, session, opener),
            Event::ChildAttached { parent, session, frame } => self.attach(&parent, session, frame),
            Event::Detached(session) => self.detach(&session),
            Event::Page(session, event) => self.on_page(&session, event),
            Event::DownloadBegan(frame, download) => self.begin_download(&frame, download),
            Event::DownloadEnded(id, progress) => self.end_download(&id, progress),
            Event::Paused(request) => self.unidentified.push((request, now)),
            Event::Answered(request, head) => self.on_answer(request, head),
            Event::Unsent(request, failure) => {
                self.drop_load_named(&request, failure.clone());
                self.drop_subresource(&request, failure);
            }
            Event::Network(session, event) => self.on_network(&session, event),
            Event::Gate(event) => self.on_gate(event),
            Event::Verb(id, event) => self.on_verb(id, event),
            Event::Alarm => self.alarm = None,
            Event::Closing => self.is_closing = true,
            Event::Ended => self.has_ended = true,
        }
        self.expire_announcements();
        self.set_sockets();
        self.identify_requests();
        self.advance_lanes();
        self.set_clocks();
        self.set_alarm();
        mem::take(&mut self.commands)
    }

    fn on_answer(&mut self, request: Request, head: Result<Head, String>) {
        let Request { id, url, frame, .. } = request;
        let verb = self.tab_of_frame(&frame).and_then(|tab| self.verb_in(&tab.id)).map(|it| it.id);
        match head {
            Ok(head) => {
                let turn_of_load = self.turn_of_load(&id);
                if turn_of_load.is_some()
                    && let Some(verb) = self.verb_in_mut(&frame).filter(|verb| verb.wants_file)
                {
                    verb.file_head = head.is_of_file().then(|| head.clone());
                }
                let turn = turn_of_load.or_else(|| self.note_status(&id, head.status));
                self.commands.push(Command::Record { request: id, url, head, turn, verb });
            }
            Err(reason) => {
                self.fail_load(&id, reason);
                self.drop_subresource(&id, None);
                self.commands.push(Command::Deliver(id));
            }
        }
    }

    fn on_network(&mut self, session: &str, event: NetworkEvent) {
        match event {
            NetworkEvent::Started(start) => self.note_start(session, start),
            NetworkEvent::HeadArrived(id, head) => self.hear_asset(&id, head),
            NetworkEvent::Responded { id, is_cached, multiplexed } => {
                self.note_response(&id);
                if let Some(origin) = multiplexed {
                    self.learn_multiplexed(origin);
                }
                if is_cached {
                    // No head will arrive for it.
                    self.drop_subresource(&id, None);
                }
            }
            NetworkEvent::Finished(id) => self.note_end(&id),
            NetworkEvent::Failed(id) => {
                self.note_end(&id);
                self.drop_load_named(&id, None);
                self.drop_subresource(&id, None);
            }
            NetworkEvent::SocketSent => self.use_every_claim(session),
        }
    }

    /// A ticket belongs to a verb's claim, a tab's load or a lane, and the other two ignore it.
    fn on_gate(&mut self, event: GateEvent) {
        match event {
            GateEvent::Held(ticket) => {
                self.set_claim(ticket, ClaimState::Held);
                self.hold_load(ticket);
                self.hold_lane(ticket);
            }
            // Nothing leaves a browser that is about to be ended.
            GateEvent::Granted(ticket) if self.is_closing => {
                self.commands.push(Command::GiveBack(ticket));
            }
            GateEvent::Granted(ticket) => {
                self.set_claim(ticket, ClaimState::Granted);
                self.send_load(ticket);
                self.send_subresource(ticket);
            }
            GateEvent::Refused(ticket, failure) => {
                self.refuse_claim(ticket, &failure);
                self.refuse_load(ticket, &failure);
                self.refuse_subresource(ticket, &failure);
            }
            GateEvent::Recorded(request, verdict) => match self.tab_loading(&request) {
                Some(tab) => self.answer_load(&tab, verdict),
                None => self.answer_subresource(request, &verdict),
            },
        }
    }

    /// The verb that should be told of this ticket's wait.
    pub fn audience_of(&self, ticket: GateTicket) -> Option<VerbId> {
        // Once it has started, a verb that meets a block says so, and waits no more.
        let is_waiting = |verb: &&ActiveVerb| verb.trouble.is_none() || verb.has_unmet_claim();
        let mut verbs = self.verbs.iter().filter(is_waiting);
        verbs.find(|verb| self.held_tickets(verb).any(|held| held == ticket)).map(|verb| verb.id)
    }

    fn set_alarm(&mut self) {
        let times = (self.tabs.iter().filter_map(|tab| tab.phase.expiry()))
            .chain(self.verbs.iter().filter_map(|verb| verb.popup_expected_until))
            .chain(self.unidentified.iter().map(|(_, paused)| *paused + IDENTIFICATION))
            .chain(self.lanes.iter().filter_map(Lane::next_due));
        if let Some(next) = times.min().filter(|next| self.alarm.is_none_or(|set| *next < set)) {
            self.alarm = Some(next);
            self.commands.push(Command::WakeAt(next));
        }
    }
}
