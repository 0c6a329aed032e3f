//! A request on its way to the gate.

use std::thread;
use std::time::{Duration, Instant};

use url::Url;

use super::gate::Gate;
use super::moment::Moment;
use super::policy::Window;
use super::queue::{Brake, Claim, Hold, LONGEST_NAP, Queue};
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

/// What a waiter and its turn know of their request.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    pub gate: Gate,
    pub site: Site,
    pub claim: Claim,
    /// The site's window, even if this request skips the gap. `None` for an exempt host or an
    /// action, neither of which starts a gap.
    pub window: Option<Window>,
    pub exempt: bool,
}

impl Pass {
    pub fn draw_gap(&self) -> Duration {
        self.window.unwrap_or_default().at(fastrand::f64())
    }

    /// Changes this site's queue. `None`, after a warning, if the ledger can't be used.
    pub fn update<T>(
        &mut self,
        change: impl FnOnce(&mut Queue, &mut Claim, Moment) -> T,
    ) -> Option<T> {
        let ledger = &self.gate.files.ledger;
        let updated = ledger.update(|queues, now| {
            change(queues.entry(self.site.clone()).or_default(), &mut self.claim, now)
        });
        let warn = |error: &_| {
            let path = ledger.path().display();
            self.gate
                .warn(format!("cannot use {path}: {error}; pacing without the other processes"));
        };
        updated.inspect_err(warn).ok()
    }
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
}

impl Waiter {
    pub(super) fn new(gate: Gate, url: &Url, access: Access) -> Self {
        let policy = gate.policy();
        let exempt = policy.is_exempt(url);
        let window = (!exempt && access != Access::Action).then(|| policy.window_for(url));
        let claim = Claim {
            origin: Origin::of(url),
            window: window.filter(|_| policy.keeps_gap()),
            writes: access != Access::Read,
            number: None,
        };
        let pass = Pass { gate, site: Site::of(url), claim, window, exempt };
        Self { pass, first_held: None, told: None, holds_ticket: false, alone_until: None }
    }

    /// Takes over the place of a turn that had to stop between two redirect hops.
    pub(super) fn resuming(mut self, earlier: &Pass) -> Self {
        if earlier.site == self.pass.site {
            self.pass.claim.number = earlier.claim.number;
        }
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
        let (hold, rules) = self.look()?;
        self.holds_ticket = hold.is_some();
        let Some(hold) = hold else {
            let waited = self.first_held.take().map(|since| since.elapsed()).unwrap_or_default();
            let turn = Turn::new(self.pass.clone(), waited);
            self.pass.claim.number = None;
            if self.told.take().is_some() {
                self.pass.gate.tell(&Event::Released);
            }
            return Ok(Poll::Ready(turn));
        };
        self.first_held.get_or_insert_with(Instant::now);
        let Pass { gate, site, claim, .. } = &self.pass;
        let now = Moment::now();
        let reason = match (gate.pause_in(&rules, &claim.origin, now)?, hold.brake) {
            (Some(pause), _) => Reason::Deadline(pause),
            (None, Brake::Interval) => Reason::Interval(rules.interval(&claim.origin, now)),
            (None, _) => Reason::Gap,
        };
        let Hold { ahead, estimate: remaining, nap: poll_in, .. } = hold;
        let is_new = self.told.as_ref() != Some(&reason);
        let wait = Wait { site: site.clone(), reason, is_new, ahead, remaining, poll_in };
        // Standing behind a load in flight, with no gap to follow it, is not worth a word.
        if !remaining.is_zero() {
            self.told = Some(wait.reason.clone());
            gate.tell(&Event::Waiting(wait.clone()));
        }
        Ok(Poll::Pending(wait))
    }

    fn look(&mut self) -> Result<(Option<Hold>, Rules), Error> {
        let (gate, site) = (self.pass.gate.clone(), self.pass.site.clone());
        let current_rules = |claim: &Claim, now| {
            let rules = gate.rules(&site, claim.writes)?;
            let pause = gate.pause_in(&rules, &claim.origin, now)?;
            Ok::<_, Error>((rules, pause))
        };

        let claim = &self.pass.claim;
        if claim.window.is_none() && !self.holds_ticket {
            // Without a gap or a brake there is nothing to queue for.
            let (rules, pause) = current_rules(claim, Moment::now())?;
            let spaced = claim.writes && !rules.interval(&claim.origin, Moment::now()).is_zero();
            if pause.is_none() && !spaced {
                return Ok((None, rules));
            }
        }

        // The rules are read under the lock: whoever ended the last turn had recorded its rule.
        let next_gap = self.pass.draw_gap();
        let stepped = self.pass.update(|queue, claim, now| {
            let (rules, _) = current_rules(claim, now)?;
            Ok((queue.step(claim, &rules, now, next_gap), rules))
        });
        if let Some(stepped) = stepped {
            self.alone_until = None;
            return stepped;
        }
        let (rules, _) = current_rules(&self.pass.claim, Moment::now())?;
        Ok((self.hold_alone(&rules), rules))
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
        let nap = left.min(LONGEST_NAP);
        (!left.is_zero()).then_some(Hold { brake: Brake::Gap, ahead: 0, estimate: left, nap })
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if self.holds_ticket {
            self.pass.update(|queue, claim, _| queue.leave(claim));
        }
    }
}
