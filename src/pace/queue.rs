//! One site's queue. A waiter holds a ticket, not a time, and the decision is made at send time.
//!
//! Everything here is pure: the time, the rules and the random gap are passed in.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::moment::{Moment, micros};
use super::policy::Window;
use super::rule::{LONGEST_INTERVAL, Rules};
use super::site::Origin;

/// How long a ticket lasts without being renewed, and a turn without its response headers.
pub const LEASE: Duration = Duration::from_secs(5);
/// A waiter looks at least this often, to renew its ticket and to notice `pace forget`.
const LONGEST_NAP: Duration = Duration::from_secs(1);
/// Behind this many it looks less often, so that a crowd's renewals don't keep the lock from its head.
const FAR_BACK: usize = 32;

/// A place in the order of arrival. It is the time of arrival where the clock allows, so it keeps
/// its meaning when the ledger is lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Number(u64);

/// What a caller wants, and what it remembers between looks.
#[derive(Clone, Debug)]
pub struct Claim {
    pub origin: Origin,
    /// `None` if it skips the gap.
    pub window: Option<Window>,
    pub writes: bool,
    pub number: Option<Number>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Ticket {
    number: Number,
    origin: Origin,
    renewed: Moment,
    /// The start of its window, if it keeps the gap.
    least_gap_ms: Option<u32>,
    writes: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Flight {
    number: Number,
    since: Moment,
}

/// When a load ended, and the gap that was drawn to follow it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Rest {
    since: Moment,
    #[serde(with = "micros")]
    gap: Duration,
    /// The turn that ended, whose later redirect hops owe it no gap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    after: Option<Number>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Queue {
    newest: Number,
    /// In order of number.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tickets: Vec<Ticket>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    flight: Option<Flight>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rest: Option<Rest>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    last_writes: BTreeMap<Origin, Moment>,
    /// How long the last load can still matter to the next, whose gap may be longer than its own.
    #[serde(default, with = "micros", skip_serializing_if = "Duration::is_zero")]
    pub memory: Duration,
}

/// Why a claim can't go yet, and for how long.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hold {
    pub brake: Brake,
    /// How many go first.
    pub ahead: usize,
    /// A guess at the whole wait.
    pub estimate: Duration,
    /// When to look again so as not to be late.
    pub nap: Duration,
}

impl Hold {
    /// A wait that involves nobody else.
    pub fn alone(left: Duration) -> Self {
        Self { brake: Brake::Gap, ahead: 0, estimate: left, nap: left.min(LONGEST_NAP) }
    }
}

/// What holds a claim once any deadline has passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Brake {
    Gap,
    Interval,
}

impl Queue {
    /// Joins the queue or renews the ticket. Returns `None`, and starts the turn, if it is time.
    pub fn step(
        &mut self,
        claim: &mut Claim,
        rules: &Rules,
        now: Moment,
        next_gap: Duration,
    ) -> Option<Hold> {
        if claim.number.is_some() && self.newest == Number::default() {
            // The ledger was lost, and with it a load that may have only just left.
            self.rest = Some(Rest { since: now, gap: next_gap, after: None });
        }
        self.expire(now);
        let index = self.renew(claim, now);
        let hold = self.hold(index, claim, rules, now);
        if hold.is_none() {
            let number = self.tickets.remove(index).number;
            if claim.window.is_some() {
                self.flight = Some(Flight { number, since: now });
                self.rest = Some(Rest { since: now, gap: next_gap, after: None });
            }
            if claim.writes {
                self.last_writes.insert(claim.origin.clone(), now);
            }
        }
        hold
    }

    /// The response headers are in, or never will be. The gap starts, unless this was an action.
    pub fn finish(&mut self, claim: &Claim, now: Moment, gap: Option<Duration>) {
        self.expire(now);
        if claim.writes {
            self.last_writes.insert(claim.origin.clone(), now);
        }
        let was_in_flight = self.flight.take_if(|flight| Some(flight.number) == claim.number);
        // Loads that skip the gap would otherwise keep those that wait for it waiting for ever.
        if let Some(gap) = gap.filter(|_| claim.window.is_some() || self.tickets.is_empty()) {
            let after = was_in_flight.map(|flight| flight.number);
            self.rest = Some(Rest { since: now, gap, after });
        }
    }

    pub fn leave(&mut self, claim: &Claim) {
        self.tickets.retain(|ticket| Some(ticket.number) != claim.number);
    }

    /// Drops the gap, and says whether there was one. Waiters keep their places.
    pub fn forget(&mut self) -> bool {
        self.last_writes.clear();
        self.rest.take().is_some()
    }

    pub fn waiters(&self) -> usize {
        self.tickets.len()
    }

    /// When the gap after the last load ends.
    pub fn next_turn(&self) -> Option<Moment> {
        self.rest.map(|rest| rest.since + rest.gap)
    }

    /// Whether nobody is here, and nothing has happened for `idle`, or for a gap if that is longer.
    pub fn is_spent(&self, now: Moment, idle: Duration) -> bool {
        self.tickets.is_empty()
            && self.flight.is_none()
            && self.last_writes.is_empty()
            && now >= self.matters_until(idle)
    }

    /// When the last load is `idle` old, or a gap if that is longer.
    pub fn matters_until(&self, idle: Duration) -> Moment {
        self.rest.map_or(Moment::EPOCH, |rest| rest.since + rest.gap.max(idle).max(self.memory))
    }

    /// Drops what has outlived its lease, and clamps times that a clock step left in the future.
    pub fn expire(&mut self, now: Moment) {
        let clamp = |time: &mut Moment| {
            *time = now.min(*time);
            now - *time
        };
        self.tickets.retain_mut(|ticket| clamp(&mut ticket.renewed) < LEASE);
        self.last_writes.retain(|_, time| clamp(time) < LONGEST_INTERVAL);
        let lapsed = self.flight.take_if(|flight| clamp(&mut flight.since) >= LEASE);
        if let Some(rest) = &mut self.rest {
            clamp(&mut rest.since);
            if let Some(flight) = lapsed {
                rest.since = rest.since.max(flight.since + LEASE);
                rest.after = None;
            }
        }
    }

    /// Returns the ticket's index. One that has expired comes back under its old number.
    fn renew(&mut self, claim: &mut Claim, now: Moment) -> usize {
        let next = Number(self.newest.0.saturating_add(1).max(now.micros()));
        let number = *claim.number.get_or_insert(next);
        self.newest = self.newest.max(number);
        let least_gap_ms = claim.window.map(|w| w.min.as_millis().try_into().unwrap_or(u32::MAX));
        let origin = claim.origin.clone();
        let ticket = Ticket { number, origin, renewed: now, least_gap_ms, writes: claim.writes };
        match self.tickets.binary_search_by_key(&number, |ticket| ticket.number) {
            Ok(index) => {
                self.tickets[index] = ticket;
                index
            }
            Err(index) => {
                self.tickets.insert(index, ticket);
                index
            }
        }
    }

    fn hold(&self, index: usize, claim: &Claim, rules: &Rules, now: Moment) -> Option<Hold> {
        let deadline = rules.deadline(&claim.origin, now);
        let interval = rules.interval(&claim.origin, now);
        let goes_first = |other: &&Ticket| {
            let same_origin = other.origin == claim.origin;
            let same_line = match (claim.window, other.least_gap_ms) {
                (Some(_), Some(_)) => true,
                (None, None) => same_origin,
                _ => same_origin && claim.writes && other.writes && !interval.is_zero(),
            };
            // A paused origin doesn't stall the others of its site.
            same_line && (same_origin || rules.deadline(&other.origin, now).is_none())
        };
        let ahead: Vec<&Ticket> = self.tickets[..index].iter().filter(goes_first).collect();
        let flight = self.flight.filter(|_| claim.window.is_some());
        let (due, brake) = self.due(claim, interval, now);
        let due = due.max(deadline.unwrap_or_default());
        if due <= now && ahead.is_empty() && flight.is_none() {
            return None;
        }

        let spacing =
            if claim.window.is_some() || claim.writes { interval } else { Duration::ZERO };
        let usual_gap = claim.window.unwrap_or_default().at(0.5).max(spacing);
        let estimate = (due - now) + usual_gap.saturating_mul(ahead.len() as u32);
        let nap = if ahead.is_empty() && due > now {
            due - now
        } else {
            self.nap_behind(&ahead, flight, claim, now).max(due - now)
        };
        let longest = if ahead.len() >= FAR_BACK { LEASE / 2 } else { LONGEST_NAP };
        Some(Hold { brake, ahead: ahead.len(), estimate, nap: nap.min(longest) })
    }

    /// When the claim could go if it were first, and a turn in flight ended now.
    fn due(&self, claim: &Claim, interval: Duration, now: Moment) -> (Moment, Brake) {
        let mut due = (Moment::EPOCH, Brake::Gap);
        let rest = self.rest.filter(|rest| rest.after.is_none() || rest.after != claim.number);
        if let (Some(window), Some(rest)) = (claim.window, rest) {
            // The gap was drawn from the last loader's window, which may not be this one's.
            let gap = rest.gap.min(window.max).max(window.min);
            let since = if self.flight.is_some() { now } else { rest.since };
            due = if interval > gap {
                (since + interval, Brake::Interval)
            } else {
                (since + gap, Brake::Gap)
            };
        }
        match self.last_writes.get(&claim.origin).map(|last| *last + interval) {
            Some(spaced) if claim.writes && spaced > due.0.max(now) => (spaced, Brake::Interval),
            _ => due,
        }
    }

    /// The soonest that those ahead can be done, by going or by losing their tickets.
    fn nap_behind(
        &self,
        ahead: &[&Ticket],
        flight: Option<Flight>,
        claim: &Claim,
        now: Moment,
    ) -> Duration {
        // With no gap to go by, look often, but the less so the longer the ledger takes to read.
        let glance = Duration::from_micros(500 + 12 * self.tickets.len() as u64);
        let gap_of =
            |ticket: &&Ticket| Duration::from_millis(ticket.least_gap_ms.unwrap_or(0).into());
        let later_gaps =
            ahead.iter().skip(1).map(gap_of).chain([claim.window.unwrap_or_default().min]);
        let by_going: Duration = later_gaps.map(|gap| gap.max(glance)).sum();
        // Whatever has taken long already is unlikely to end within the next instant.
        let stalled = ahead.first().map(|first| first.renewed);
        let stalled = flight.map(|flight| flight.since).or(stalled).map(|since| now - since);
        let by_going = by_going.max((stalled.unwrap_or_default() / 8).min(LONGEST_NAP / 20));
        let by_lapsing = ahead.iter().map(|ticket| (ticket.renewed + LEASE) - now).max();
        by_going.min(by_lapsing.unwrap_or(Duration::MAX))
    }
}

#[cfg(test)]
mod simulation;
