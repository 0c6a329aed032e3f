//! One site's queue. A waiter holds a ticket, not a time, and the decision is made at send time.
//!
//! Everything here is pure: the time, the rules and the random gap are passed in.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::moment::{Moment, micros};
use super::request::Request;
use super::rule::LONGEST_INTERVAL;
use super::rules::Rules;
use super::site::Origin;

/// How long a ticket lasts without being renewed, and a turn without its response headers.
pub const LEASE: Duration = Duration::from_secs(5);
/// A waiter looks at least this often, to renew its ticket and to notice `pace forget`.
pub const LONGEST_NAP: Duration = Duration::from_secs(1);
/// Only this many tickets of a line are kept, so that a look costs the same in any crowd. Those
/// behind them remember their own ids, and come in as they near the front.
const KEPT_TICKETS: usize = 64;

/// A place in the order of arrival.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TicketId {
    /// It keeps its meaning when the queue is lost.
    pub at: Moment,
    /// It tells how far apart two places are.
    count: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub id: TicketId,
    origin: Origin,
    renewed: Moment,
    /// The deadline that its holder last saw, which may be that of a budget.
    held_until: Moment,
    /// The start of its window, if it keeps the gap.
    least_gap_ms: Option<u64>,
    writes: bool,
}

/// A load, and the gap that was drawn to follow it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct LoadTime {
    /// Its turn, whose later redirect hops owe it no gap.
    ticket: Option<TicketId>,
    at: Moment,
    #[serde(with = "micros")]
    gap: Duration,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Queue {
    pub newest: TicketId,
    /// In order of id.
    pub tickets: Vec<Ticket>,
    /// When the load left that still awaits its response headers.
    in_flight: Option<LoadTime>,
    /// When the last load got them.
    last_load: Option<LoadTime>,
    last_writes: BTreeMap<Origin, Moment>,
    /// How long the last load can still matter to the next, whose gap may be longer than its own.
    #[serde(with = "micros")]
    pub longest_gap: Duration,
}

/// Why a request can't go yet, and for how long.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delay {
    /// Whether the learned interval holds it, rather than the gap.
    pub is_by_interval: bool,
    /// How many go first.
    pub ahead: usize,
    /// A guess at the whole wait.
    pub estimate: Duration,
    /// When to look again so as not to be late.
    pub nap: Duration,
}

impl Delay {
    /// A wait that involves nobody else.
    pub fn of(left: Duration) -> Self {
        Self { estimate: left, nap: left.min(LONGEST_NAP), ..Self::default() }
    }
}

impl Queue {
    /// Joins the queue, or renews the ticket. One that has expired comes back under its old id.
    pub fn join(
        &mut self,
        request: &Request,
        id: Option<TicketId>,
        held_until: Moment,
        now: Moment,
    ) -> TicketId {
        if id.is_some() && self.newest == TicketId::default() {
            // The queue was lost.
            self.assume_a_recent_load(now);
        }
        self.expire(now);
        let at = now.max(self.newest.at + Duration::from_micros(1));
        let id = id.unwrap_or(TicketId { at, count: self.newest.count.saturating_add(1) });
        self.newest = self.newest.max(id);

        let least_gap_ms = request.gap_before().map(|window| window.min.as_millis() as u64);
        let (origin, writes) = (request.origin.clone(), request.writes());
        self.leave(id);
        let place = self.tickets.partition_point(|other| other.id < id);
        self.tickets
            .insert(place, Ticket { id, origin, renewed: now, held_until, least_gap_ms, writes });
        let mut in_line = 0;
        self.tickets.retain(|other| {
            let same_line = other.origin == request.origin
                && other.least_gap_ms.is_some() == least_gap_ms.is_some();
            in_line += usize::from(same_line);
            !same_line || in_line <= KEPT_TICKETS
        });
        id
    }

    /// For a queue that may have missed a load which has only just left.
    pub fn assume_a_recent_load(&mut self, now: Moment) {
        self.last_load = Some(LoadTime { ticket: None, at: now, gap: Duration::ZERO });
    }

    /// Takes over another queue's last load, if that is the later.
    pub fn absorb(&mut self, other: &Self) {
        self.last_load =
            self.last_load.into_iter().chain(other.last_load).max_by_key(|load| load.at);
    }

    pub fn moments(&mut self) -> impl Iterator<Item = &mut Moment> {
        let tickets = self
            .tickets
            .iter_mut()
            .flat_map(|it| [&mut it.id.at, &mut it.renewed, &mut it.held_until]);
        let loads = self.in_flight.iter_mut().chain(&mut self.last_load);
        let loads = loads
            .flat_map(|load| load.ticket.iter_mut().map(|id| &mut id.at).chain([&mut load.at]));
        tickets.chain(loads).chain(self.last_writes.values_mut()).chain([&mut self.newest.at])
    }

    /// What holds a request that has joined. `None` if it is time.
    pub fn delay(
        &self,
        request: &Request,
        id: TicketId,
        held_until: Moment,
        rules: &Rules,
        now: Moment,
    ) -> Option<Delay> {
        let (window, interval) = (request.gap_before(), rules.interval(&request.origin, now));
        let goes_first = |other: &&Ticket| {
            let same_origin = other.origin == request.origin;
            let same_line = match (window, other.least_gap_ms) {
                (Some(_), Some(_)) => true,
                (None, None) => same_origin,
                _ => same_origin && request.writes() && other.writes && !interval.is_zero(),
            };
            // A paused origin doesn't stall the others of its site.
            let is_free = same_origin
                || (other.held_until <= now && rules.deadline(&other.origin, now).is_none());
            other.id < id && same_line && is_free
        };
        let first: Vec<&Ticket> = self.tickets.iter().filter(goes_first).collect();
        let in_flight = self.in_flight.filter(|_| window.is_some());
        let (due, is_by_interval) = self.due(request, id, interval, now);
        let left = due.max(held_until) - now;
        if left.is_zero() && first.is_empty() && in_flight.is_none() {
            return None;
        }

        let (ahead, nap) = match &first[..] {
            [] if !left.is_zero() => (0, left.min(LONGEST_NAP)),
            [head, ..] if first.len() >= KEPT_TICKETS => {
                let ahead = id.count.saturating_sub(head.id.count).max(first.len());
                let half_way = window.unwrap_or_default().min.saturating_mul(ahead as u32 / 2);
                (ahead, half_way.max(left).clamp(LONGEST_NAP / 20, LEASE))
            }
            _ => {
                let nap = nap_behind(&first, in_flight, window.unwrap_or_default().min, now);
                (first.len(), nap.max(left).min(LONGEST_NAP))
            }
        };
        let spacing = if window.is_some() || request.writes() { interval } else { Duration::ZERO };
        let usual_gap = window.unwrap_or_default().at(0.5).max(spacing);
        let estimate = left + usual_gap.saturating_mul(ahead as u32);
        Some(Delay { is_by_interval, ahead, estimate, nap })
    }

    /// When the request could go if it were first and a turn in flight ended now, and whether that
    /// is by the learned interval.
    fn due(
        &self,
        request: &Request,
        id: TicketId,
        interval: Duration,
        now: Moment,
    ) -> (Moment, bool) {
        let last = self.in_flight.map(|load| LoadTime { at: now, ..load }).or(self.last_load);
        let mut due = (Moment::EPOCH, false);
        if let Some((window, last)) =
            request.gap_before().zip(last.filter(|l| l.ticket != Some(id)))
        {
            // The gap was drawn from the last loader's window, which may not be this one's.
            let gap = last.gap.min(window.max).max(window.min);
            due = (last.at + gap.max(interval), interval > gap);
        }
        match self.last_writes.get(&request.origin).map(|last| *last + interval) {
            Some(spaced) if request.writes() && spaced > due.0.max(now) => (spaced, true),
            _ => due,
        }
    }

    /// Turns the ticket into a turn. `gap` follows it if its response never comes.
    pub fn start(&mut self, request: &Request, id: TicketId, gap: Duration, now: Moment) {
        self.leave(id);
        if request.gap_before().is_some() {
            self.in_flight = Some(LoadTime { ticket: Some(id), at: now, gap });
        }
        if request.writes() {
            self.last_writes.insert(request.origin.clone(), now);
        }
    }

    /// The response headers are in, or never will be. The gap starts, unless this was an action.
    pub fn finish(&mut self, request: &Request, id: Option<TicketId>, gap: Duration, now: Moment) {
        self.expire(now);
        if request.writes() {
            self.last_writes.insert(request.origin.clone(), now);
        }
        let ticket = self.in_flight.take_if(|load| load.ticket == id).and(id);
        // Loads that skip the gap would otherwise keep those that wait for it waiting for ever.
        let is_fair = request.gap_before().is_some() || self.tickets.is_empty();
        if request.gap_after().is_some() && is_fair {
            self.last_load = Some(LoadTime { ticket, at: now, gap });
        }
    }

    /// Ends a turn in which nothing was sent.
    pub fn cancel(&mut self, request: &Request, id: TicketId) {
        if self.in_flight.take_if(|load| load.ticket == Some(id)).is_some() && request.writes() {
            self.last_writes.remove(&request.origin);
        }
    }

    pub fn leave(&mut self, id: TicketId) {
        self.tickets.retain(|ticket| ticket.id != id);
    }

    /// Drops the gap, and says whether there was one. Waiters keep their places.
    pub fn forget(&mut self) -> bool {
        self.last_writes.clear();
        self.tickets.iter_mut().for_each(|ticket| ticket.held_until = Moment::EPOCH);
        self.last_load.take().is_some()
    }

    /// Past the tickets that are kept, it also counts waiters that have given up.
    pub fn waiters(&self) -> usize {
        let crowd = self.tickets.first().filter(|_| self.tickets.len() >= KEPT_TICKETS);
        let counted = crowd.map_or(0, |head| self.newest.count.saturating_sub(head.id.count) + 1);
        counted.max(self.tickets.len())
    }

    /// Whether the last load was answered less than `gap` ago.
    pub fn is_within(&self, gap: Duration, now: Moment) -> bool {
        self.last_load.is_some_and(|load| now - load.at < gap)
    }

    /// When the gap after the last load ends.
    pub fn next_turn(&self) -> Option<Moment> {
        self.in_flight.or(self.last_load).map(|load| load.at + load.gap)
    }

    /// Whether nobody is here, and nothing has happened for `idle`, or for a gap if that is longer.
    pub fn is_spent(&mut self, now: Moment, idle: Duration) -> bool {
        self.expire(now);
        let is_old = |load: LoadTime| now - load.at >= load.gap.max(self.longest_gap).max(idle);
        self.tickets.is_empty()
            && self.in_flight.is_none()
            && self.last_writes.is_empty()
            && self.last_load.is_none_or(is_old)
    }

    /// Drops what has outlived its lease, and clamps times that a clock step left in the future.
    pub fn expire(&mut self, now: Moment) {
        let age = |time: &mut Moment| {
            *time = now.min(*time);
            now - *time
        };
        self.tickets.retain_mut(|ticket| age(&mut ticket.renewed) < LEASE);
        self.last_writes.retain(|_, time| age(time) < LONGEST_INTERVAL);
        let last_at = self.last_load.as_mut().map(|last| (age(&mut last.at), last.at).1);
        if let Some(lapsed) = self.in_flight.take_if(|load| age(&mut load.at) >= LEASE) {
            let at = (lapsed.at + LEASE).max(last_at.unwrap_or_default());
            self.last_load = Some(LoadTime { ticket: None, at, ..lapsed });
        }
    }
}

/// The soonest that those ahead can be done, by going or by losing their tickets.
fn nap_behind(
    ahead: &[&Ticket],
    in_flight: Option<LoadTime>,
    own_gap: Duration,
    now: Moment,
) -> Duration {
    // With no gap to go by, a load still takes about this long.
    const GLANCE: Duration = Duration::from_millis(1);
    let gaps =
        ahead.iter().skip(1).map(|ticket| Duration::from_millis(ticket.least_gap_ms.unwrap_or(0)));
    let by_going =
        gaps.chain([own_gap]).fold(Duration::ZERO, |sum, gap| sum.saturating_add(gap.max(GLANCE)));
    // Whatever has taken long already is unlikely to end within the next instant.
    let since = in_flight.map(|load| load.at).or(ahead.first().map(|first| first.renewed));
    let by_going = by_going.max(((now - since.unwrap_or(now)) / 8).min(LONGEST_NAP / 20));
    let by_lapsing = ahead.iter().map(|ticket| (ticket.renewed + LEASE) - now).max();
    by_going.min(by_lapsing.unwrap_or(Duration::MAX))
}
