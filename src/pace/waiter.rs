//! A request on its way to the gate.

use std::thread;
use std::time::{Duration, Instant};

use url::Url;

use super::gate::Gate;
use super::moment::Moment;
use super::pass::Pass;
use super::queue::{Brake, Claim, Hold, LEASE};
use super::report::{Error, Event, Reason, Wait};
use super::rule::Rules;
use super::site::{Origin, Site};
use super::turn::Turn;

/// What a request does, which decides the brakes that it meets. A deadline holds them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// A load with GET, HEAD or OPTIONS. It keeps the gap.
    Read,
    /// A load with another method. It keeps the gap and the learned interval.
    Write,
    /// A click or the like, which loads nothing itself. It keeps the learned interval.
    Action,
    /// An asset, frame or call of a page that is already loading. Only a deadline holds it.
    Part,
}

impl Access {
    /// The access of a load with this HTTP method.
    pub fn of_method(method: &str) -> Self {
        if matches!(method, "GET" | "HEAD" | "OPTIONS") { Self::Read } else { Self::Write }
    }
}

/// The answer to one look at the gate.
#[derive(Debug)]
pub enum Poll {
    /// Send now.
    Ready(Turn),
    /// Not yet.
    Pending(Wait),
}

/// A place in a site's queue. Dropping it gives the place up.
#[derive(Debug)]
pub struct Waiter {
    pass: Pass,
    first_held: Option<Instant>,
    told: Option<Reason>,
    holds_ticket: bool,
    /// While the ledger can't be used: when this waiter will go without it.
    alone_until: Option<Instant>,
    /// For a redirect hop: its first request's turn, and a pause elsewhere that it must sit out.
    shared_turn: Option<Box<Turn>>,
    detour: Option<Box<Waiter>>,
}

impl Waiter {
    pub(super) fn new(gate: Gate, url: &Url, access: Access) -> Self {
        let policy = gate.policy();
        let exempt = policy.is_exempt(url);
        let is_load = matches!(access, Access::Read | Access::Write);
        let window = (is_load && !exempt).then(|| policy.window_for(url));
        let claim = Claim {
            origin: Origin::of(url),
            window: window.filter(|_| policy.keeps_gap()),
            writes: matches!(access, Access::Write | Access::Action),
            number: None,
        };
        Self {
            pass: Pass { gate, site: Site::of(url), access, claim, window, exempt },
            first_held: None,
            told: None,
            holds_ticket: false,
            alone_until: None,
            shared_turn: None,
            detour: None,
        }
    }

    pub(super) fn following(mut self, turn: Turn, detour: Option<Self>) -> Self {
        if turn.pass.site == self.pass.site {
            // If the hop has to queue, it does so from its first request's place.
            self.pass.claim.number = turn.pass.claim.number;
        }
        self.shared_turn = detour.is_none().then(|| Box::new(turn));
        self.detour = detour.map(Box::new);
        self
    }

    /// Blocks until the request may leave.
    pub fn wait(mut self) -> Result<Turn, Error> {
        loop {
            match self.poll()? {
                Poll::Ready(turn) => return Ok(turn),
                Poll::Pending(wait) => thread::sleep(wait.poll_in),
            }
        }
    }

    /// Looks at the gate without sleeping, for callers that wait for many sites on one thread.
    ///
    /// A waiter that isn't polled for 5 s lets others pass, and regains its place at the next poll.
    pub fn poll(&mut self) -> Result<Poll, Error> {
        if let Some(detour) = &mut self.detour {
            if let pending @ Poll::Pending(_) = detour.poll()? {
                self.first_held.get_or_insert_with(Instant::now);
                return Ok(pending);
            }
            self.detour = None;
        }
        // A hop that meets a brake ends the shared turn here, before it waits.
        if let Some(mut turn) = self.shared_turn.take()
            && self.is_unbraked(&self.current_rules(Moment::now())?)
        {
            turn.waited = Duration::ZERO;
            turn.reach(&self.pass);
            return Ok(Poll::Ready(*turn));
        }

        let (hold, rules) = self.look()?;
        let Some(hold) = hold else {
            let waited = self.first_held.take().map(|since| since.elapsed()).unwrap_or_default();
            let turn = Turn::new(self.pass.clone(), waited);
            self.pass.claim.number = None;
            if self.told.take().is_some() {
                self.pass.gate.tell(&Event::Released);
            }
            return Ok(Poll::Ready(turn));
        };
        let held = self.first_held.get_or_insert_with(Instant::now).elapsed();
        let Pass { gate, site, claim, .. } = &self.pass;
        let now = Moment::now();
        let reason = match (gate.pause_in(&rules, &claim.origin, now)?, hold.brake) {
            (Some(pause), _) => Reason::Deadline(pause),
            (None, Brake::Interval) => Reason::Interval(rules.interval(&claim.origin, now)),
            (None, _) => Reason::Gap,
        };
        let Hold { ahead, estimate, nap: poll_in, .. } = hold;
        // With no gap to wait for, the wait is for another load, and is worth a word only if it lasts.
        let lasts = estimate.is_zero() && held > LEASE / 5;
        let remaining = if lasts { LEASE.saturating_sub(held).max(poll_in) } else { estimate };
        let is_new = self.told.as_ref() != Some(&reason);
        let wait = Wait { site: site.clone(), reason, is_new, ahead, remaining, poll_in };
        if !remaining.is_zero() {
            self.told = Some(wait.reason.clone());
            gate.tell(&Event::Waiting(wait.clone()));
        }
        Ok(Poll::Pending(wait))
    }

    /// The site's rules, unless they refuse this request.
    fn current_rules(&self, now: Moment) -> Result<Rules, Error> {
        self.pass.gate.rules_for(&self.pass.site, &self.pass.claim, now)
    }

    fn is_unbraked(&self, rules: &Rules) -> bool {
        let (claim, now) = (&self.pass.claim, Moment::now());
        rules.deadline(&claim.origin, now).is_none()
            && (!claim.writes || rules.interval(&claim.origin, now).is_zero())
    }

    fn look(&mut self) -> Result<(Option<Hold>, Rules), Error> {
        if self.pass.claim.window.is_none() && !self.holds_ticket {
            let rules = self.current_rules(Moment::now())?;
            if self.pass.access == Access::Part || self.is_unbraked(&rules) {
                let deadline = rules.deadline(&self.pass.claim.origin, Moment::now());
                return Ok((deadline.map(|until| Hold::alone(until - Moment::now())), rules));
            }
        }

        // The rules are read under the lock: whoever ended the last turn had recorded its rule.
        let (gate, site, next_gap) =
            (self.pass.gate.clone(), self.pass.site.clone(), self.pass.draw_gap());
        let stepped = self.pass.update(|queue, claim, now| {
            let rules = gate.rules_for(&site, claim, now)?;
            Ok::<_, Error>((queue.step(claim, &rules, now, next_gap), rules))
        });
        let Some((hold, rules)) = stepped.transpose()? else {
            let rules = self.current_rules(Moment::now())?;
            return Ok((self.hold_alone(&rules), rules));
        };
        (self.holds_ticket, self.alone_until) = (hold.is_some(), None);
        Ok((hold, rules))
    }

    /// Waits out the place in the queue as far as it can be known, and at least one gap.
    fn hold_alone(&mut self, rules: &Rules) -> Option<Hold> {
        let Pass { gate, site, claim, .. } = &self.pass;
        let now = Moment::now();
        let deadline = rules.deadline(&claim.origin, now);
        if deadline.is_some() {
            // The count starts when the deadline ends, or the waiters would all leave then.
            self.alone_until = None;
        }
        let gap = claim.window.map(|_| self.pass.draw_gap()).unwrap_or_default();
        let gap = gap.max(rules.interval(&claim.origin, now));
        let left = deadline.map(|deadline| deadline - now).unwrap_or_else(|| {
            let until = self.alone_until.get_or_insert_with(|| {
                let mut queue = gate.files.ledger.peek().remove(site).unwrap_or_default();
                let place = queue.step(&mut claim.clone(), rules, now, gap);
                let ahead = place.map_or(0, |hold| hold.ahead as u32);
                Instant::now() + gap.saturating_mul(ahead + 1)
            });
            until.saturating_duration_since(Instant::now())
        });
        (!left.is_zero()).then(|| Hold::alone(left))
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if self.holds_ticket {
            self.pass.update(|queue, claim, _| queue.leave(claim));
        }
    }
}
