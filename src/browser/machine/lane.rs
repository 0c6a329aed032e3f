//! One tab's requests to one origin, which leave in the order in which they were made.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::command::Command;
use super::ids::{GateTicket, VerbId};
use super::request::Request;
use crate::browser::chromium::FrameId;
use crate::pace::Origin;

/// Chromium has six connections to an HTTP/1.1 origin. It would queue any more requests itself,
/// where a block can no longer stop them.
const MOST_IN_FLIGHT: usize = 6;
/// After this long a request no longer holds up the others, since it may be a long poll.
const LONGEST_FLIGHT: Duration = Duration::from_secs(10);
/// Requests that queue up behind held ones need be no further apart, so that a backlog can clear.
const CATCH_UP_SPACING: Duration = Duration::from_secs(3);

#[derive(Clone, PartialEq)]
pub struct LaneKey {
    pub tab: Option<FrameId>,
    pub origin: Origin,
    /// Whether each request takes a turn, or waits only for a deadline.
    pub takes_turns: bool,
}

/// An asset, a frame, a call or a beacon.
#[derive(Clone)]
pub struct Subresource {
    pub request: Request,
    pub made: Instant,
    /// The verb that was running, whose settings it goes by.
    pub verb: Option<VerbId>,
    /// Whether its response can make a rule.
    pub is_own: bool,
    /// Whether the tab's verb should hear of its trouble.
    pub concerns_verb: bool,
    pub pauses_response: bool,
}

pub struct InFlight {
    pub subresource: Subresource,
    pub since: Instant,
    pub turn: Option<GateTicket>,
    /// The status of its response, while the gate takes that in.
    pub status: Option<u16>,
}

/// The first in the lane, at the gate.
#[derive(Clone, Copy)]
pub struct AtGate {
    pub ticket: GateTicket,
    pub is_held: bool,
}

/// After a deadline, the backlog leaves at the pace at which the page made it.
struct Replay {
    deadline_ended: Instant,
    last_made: Instant,
    last_sent: Instant,
}

pub struct Lane {
    pub key: LaneKey,
    pub waiting: VecDeque<Subresource>,
    pub at_gate: Option<AtGate>,
    pub in_flight: Vec<InFlight>,
    /// Whether the origin speaks HTTP/2 or later, where Chromium queues nothing.
    pub is_multiplexed: bool,
    replay: Option<Replay>,
}

impl Lane {
    pub fn new(key: LaneKey, is_multiplexed: bool) -> Self {
        let (waiting, at_gate, in_flight, replay) = Default::default();
        Self { key, waiting, at_gate, in_flight, is_multiplexed, replay }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.in_flight.is_empty()
    }

    /// Whether a response that may be a block has come, and is not yet a rule.
    pub fn suspects_block(&self) -> bool {
        self.in_flight.iter().filter_map(|sent| sent.status).any(|status| status != 200)
    }

    /// When the first in the lane may go to the gate. `None` if time alone won't bring that.
    pub fn next_due(&self) -> Option<Instant> {
        let next = self.waiting.front()?;
        if self.at_gate.is_some() || self.suspects_block() {
            return None;
        }
        let is_limited = !(self.is_multiplexed && next.request.kind.is_asset());
        let sixth_last = self.in_flight.iter().rev().nth(MOST_IN_FLIGHT - 1).filter(|_| is_limited);
        let has_room = sixth_last.map(|sent| sent.since + LONGEST_FLIGHT);
        let is_spaced = self.replay.as_ref().map(|replay| {
            let spacing = next.made.saturating_duration_since(replay.last_made);
            let was_held = next.made <= replay.deadline_ended;
            replay.last_sent + if was_held { spacing } else { spacing.min(CATCH_UP_SPACING) }
        });
        [Some(next.made), has_room, is_spaced].into_iter().flatten().max()
    }

    /// Takes out the first in the lane, which the gate has let through.
    pub fn pass(&mut self, now: Instant) -> Option<Subresource> {
        let was_held = self.at_gate.take()?.is_held && !self.key.takes_turns;
        let passed = self.waiting.pop_front()?;
        let earlier_end = self.replay.take().map(|replay| replay.deadline_ended);
        let deadline_ended = if was_held { Some(now) } else { earlier_end };
        self.replay = deadline_ended.filter(|_| !self.waiting.is_empty()).map(|deadline_ended| {
            Replay { deadline_ended, last_made: passed.made, last_sent: now }
        });
        Some(passed)
    }

    /// Aborts the waiting requests that are no longer wanted.
    pub fn withdraw(&mut self, is_unwanted: impl Fn(&Subresource) -> bool, out: &mut Vec<Command>) {
        let place = self.at_gate.take_if(|_| self.waiting.front().is_some_and(&is_unwanted));
        out.extend(place.map(|place| Command::GiveBack(place.ticket)));
        let unwanted = self.waiting.iter().filter(|it| is_unwanted(it));
        out.extend(unwanted.map(|it| Command::Abort(it.request.id.clone())));
        self.waiting.retain(|it| !is_unwanted(it));
        self.replay.take_if(|_| self.waiting.is_empty());
    }

    /// Forgets requests that are in flight no more. One whose response the gate is still taking in
    /// stays, since that may be a block.
    pub fn land(&mut self, is_over: impl Fn(&Subresource) -> bool, out: &mut Vec<Command>) {
        let is_over = |sent: &mut InFlight| sent.status.is_none() && is_over(&sent.subresource);
        let turns = self.in_flight.extract_if(.., is_over).filter_map(|sent| sent.turn);
        out.extend(turns.map(Command::Finish));
    }

    /// A new document owes nothing to the pace of the last.
    pub fn forget_pace(&mut self) {
        self.replay = None;
    }
}
