//! One request's place at the gate: its looks at the site's state, until it gets its turn.

use std::mem;
use std::time::Duration;

use url::Url;

use super::context::Context;
use super::error::Error;
use super::judge::Chain;
use super::moment::Moment;
use super::queue::{Delay, LEASE, TicketId};
use super::report::{Event, Reason, Wait};
use super::request::{Access, Request};
use super::signal::Trigger;
use super::state::SiteState;
use super::store::{StoreError, StoreErrorKind};
use super::turn::Turn;

/// The answer to one look at the gate.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "it is matched at once, and never stored")]
pub enum Poll {
    /// Send now.
    Ready(Turn),
    /// Not yet.
    Pending(Wait),
}

/// Dropping it gives the place up.
#[derive(Debug)]
pub struct Place {
    pub context: Context,
    pub request: Request,
    /// The requests whose redirects led to this one.
    earlier: Vec<Request>,
    /// The turn that it shares, unless it meets a brake.
    pub shared_turn: Option<Box<Turn>>,
    /// Whether its chain has had a turn of this site.
    pub has_had_turn: bool,
    ticket: Option<TicketId>,
    pub held_since: Option<Moment>,
    /// It sits out a pause that the last redirect asked for.
    redirects_pause: Option<Box<Self>>,
    is_queued: bool,
    told: Option<Reason>,
    /// While the store can't be used: when it will go without.
    alone_until: Option<Moment>,
}

/// What one look at the site's state found.
#[derive(Default)]
struct Look {
    now: Moment,
    /// The pause or the spent budget that holds the request.
    deadline: Option<(Moment, Reason)>,
    /// `None` if it is time.
    delay: Option<Delay>,
    interval: Duration,
    ticket: Option<TicketId>,
    counted: Option<Moment>,
}

impl Place {
    pub fn new(context: Context, request: Request) -> Self {
        let (earlier, shared_turn, has_had_turn, ticket, held_since) = Default::default();
        let (redirects_pause, is_queued, told, alone_until) = Default::default();
        Self {
            context,
            request,
            earlier,
            shared_turn,
            has_had_turn,
            ticket,
            held_since,
            redirects_pause,
            is_queued,
            told,
            alone_until,
        }
    }

    /// The place of the load that a turn leads to. A site that the chain has visited asks no second
    /// turn of it.
    pub fn after(mut turn: Turn, url: &Url, method: &str) -> Self {
        let context = turn.context.clone();
        let mut next = Self::new(context.clone(), Request::load(url, method, &context.policy));
        next.earlier = mem::take(&mut turn.earlier);
        next.earlier.extend(turn.verdict.as_ref().map(|_| turn.request.clone()));
        let serves = |earlier| next.request.shares_turn_with(earlier);
        next.has_had_turn = next.earlier.iter().chain([&turn.request]).any(serves);
        let pause = turn.verdict.as_ref().and_then(|verdict| verdict.pause.as_ref());
        // A redirect's Retry-After is about following it, wherever it leads.
        if pause.is_some_and(|pause| pause.cause.trigger == Trigger::RetryAfter) {
            let from = Request::new(&turn.request.url, Access::Part, &context.policy);
            next.redirects_pause = Some(Box::new(Self::new(context, from)));
        }
        if turn.request.site == next.request.site {
            // If the hop has to queue, it does so from its first request's place.
            next.ticket = turn.ticket;
            let is_alike = next.request.shares_turn_with(&turn.request)
                && turn.request.shares_turn_with(&next.request);
            let can_share = next.redirects_pause.is_none() && is_alike;
            next.shared_turn = can_share.then(|| Box::new(turn));
        }
        next
    }

    /// A new place for a turn's own request, still at the end of its chain of redirects.
    pub fn again(mut turn: Turn) -> Self {
        let earlier = mem::take(&mut turn.earlier);
        let mut next = Self::new(turn.context.clone(), turn.request.clone());
        next.earlier = earlier;
        next
    }

    pub fn poll(&mut self) -> Result<Poll, Error> {
        self.context.admit(&self.request)?;
        if let Some(pause) = &mut self.redirects_pause {
            let polled = pause.poll()?;
            self.held_since = self.held_since.or(pause.held_since);
            let Poll::Ready(_) = polled else { return Ok(polled) };
            self.redirects_pause = None;
        }
        let look = self.look_past_queue().unwrap_or_else(|| self.look_in_queue())?;
        let Some(Delay { is_by_interval, ahead, estimate, nap: poll_in }) = look.delay else {
            return Ok(Poll::Ready(self.release(&look)));
        };
        let held = look.now - *self.held_since.get_or_insert(look.now);
        let spacing = if is_by_interval { Reason::Interval(look.interval) } else { Reason::Gap };
        let reason = look.deadline.map_or(spacing, |(_, reason)| reason);
        // With no gap to wait for, the wait is for another load, and is worth a word only if it lasts.
        let lasts = estimate.is_zero() && held > LEASE / 5;
        let remaining = if lasts { LEASE.saturating_sub(held).max(poll_in) } else { estimate };
        let is_new = self.told.as_ref() != Some(&reason);
        let wait =
            Wait { site: self.request.site.clone(), reason, is_new, ahead, remaining, poll_in };
        if !remaining.is_zero() {
            self.told = Some(wait.reason.clone());
            (self.context.listener)(&Event::Waiting(wait.clone()));
        }
        Ok(Poll::Pending(wait))
    }

    fn release(&mut self, look: &Look) -> Turn {
        if self.told.take().is_some() {
            (self.context.listener)(&Event::Released);
        }
        // A shared turn lives on in the new one.
        let counted = self.shared_turn.take().map_or(look.counted, |mut shared| {
            shared.has_ended = true;
            shared.counted
        });
        Turn {
            context: self.context.clone(),
            request: self.request.clone(),
            earlier: mem::take(&mut self.earlier),
            ticket: self.ticket.take(),
            counted,
            released: look.now,
            waited: look.now - self.held_since.take().unwrap_or(look.now),
            verdict: None,
            has_ended: false,
        }
    }

    /// A request that needs no turn takes no lock either. `None` if it has to queue.
    fn look_past_queue(&mut self) -> Option<Result<Look, Error>> {
        let Self { context, request, .. } = &*self;
        let needs_turn = request.gap_before().is_some() || request.budgets.is_some();
        if self.is_queued || (needs_turn && !self.has_had_turn) {
            return None;
        }
        let (state, now) = context.store.read(&request.site);
        let rules = context.rules(&state);
        // An action has had no response, and has waited out the interval for what it leads to.
        let is_of_action = self.shared_turn.as_ref().is_some_and(|turn| turn.verdict.is_none());
        let is_spaced =
            request.writes() && !is_of_action && !rules.interval(&request.origin, now).is_zero();
        if self.keeps_longer_gap_than_its_chain()
            && state.queue.is_within(request.gap_before()?.min, now)
        {
            self.ticket = None;
            return None;
        }
        let is_braked = is_spaced || rules.deadline(&request.origin, now).is_some();
        (request.access == Access::Part || !is_braked).then(|| {
            let deadline = context.check(request, None, &state, now)?;
            let delay = deadline.as_ref().map(|(until, _)| Delay::of(*until - now));
            Ok(Look { now, deadline, delay, ..Look::default() })
        })
    }

    /// Then the chain's turn kept too short a gap for this hop's host.
    fn keeps_longer_gap_than_its_chain(&self) -> bool {
        let least_gap = |request: &Request| request.gap_before().map(|window| window.min);
        let served = self.earlier.iter().chain(self.shared_turn.as_ref().map(|turn| &turn.request));
        least_gap(&self.request)
            > served.filter(|it| it.site == self.request.site).filter_map(least_gap).max()
    }

    fn look_in_queue(&mut self) -> Result<Look, Error> {
        // A hop that meets a brake ends the shared turn before it waits.
        self.shared_turn = None;
        let gap = self.request.gap_before().unwrap_or_default().draw();
        let (look, failure) =
            self.context.try_update(&self.request.site, |state, now| self.step(state, gap, now));
        let mut look = look?;
        self.ticket = look.ticket;
        match failure {
            Some(failure) if failure.kind == StoreErrorKind::Unsynced => {
                self.context.warn_of(&failure)
            }
            Some(failure) => look.delay = self.delay_alone(&look, gap, failure)?,
            None => self.alone_until = None,
        }
        self.is_queued = look.delay.is_some();
        Ok(look)
    }

    /// Joins the queue, and starts the turn if it is time.
    fn step(&self, state: &mut SiteState, gap: Duration, now: Moment) -> Result<Look, Error> {
        let Self { context, request, .. } = self;
        state.brakes.rules.share_deadline(&request.origin, request.led_to_by(&self.earlier), now);
        let budgets = request.budgets.as_ref().filter(|_| !self.has_had_turn);
        let deadline = context.check(request, budgets, state, now)?;
        let held_until = deadline.as_ref().map(|(until, _)| *until).unwrap_or_default();
        let ticket = state.queue.join(request, self.ticket, held_until, now);
        let rules = context.rules(state);
        let interval = rules.interval(&request.origin, now);
        let delay = state.queue.delay(request, ticket, held_until, &rules, now);
        let mut counted = None;
        if delay.is_none() && !state.is_snapshot {
            state.queue.start(request, ticket, gap, now);
            counted =
                budgets.map(|budgets| state.brakes.tally(budgets).count(&budgets.limits, now));
        }
        Ok(Look { now, deadline, delay, interval, ticket: Some(ticket), counted })
    }

    /// Without the store, it waits out its place as far as that can be known, and at least one gap.
    fn delay_alone(
        &mut self,
        look: &Look,
        gap: Duration,
        failure: StoreError,
    ) -> Result<Option<Delay>, Error> {
        if failure.kind == StoreErrorKind::Full {
            // It could not pass on a block, so the next process would run into the same one.
            return Err(Error::Unrecorded(failure.message));
        }
        if look.deadline.is_some() {
            // The count starts when the deadline ends, or the waiters would all leave then.
            self.alone_until = None;
            return Ok(look.delay);
        }
        let turns = look.delay.map_or(0, |delay| delay.ahead as u32) + 1;
        let wait = gap.max(look.interval).saturating_mul(turns);
        let left = *self.alone_until.get_or_insert(look.now + wait) - look.now;
        match (left.is_zero(), &self.request.budgets) {
            (true, Some(_)) => Err(Error::Unrecorded(failure.message)),
            (true, None) => {
                self.context.warn_of(&failure);
                Ok(None)
            }
            (false, _) => Ok(Some(Delay::of(left))),
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        Chain { context: &self.context, earlier: &self.earlier, last: &self.request }.abandon();
        if let Some(ticket) = self.ticket.filter(|_| self.is_queued) {
            self.context.try_update(&self.request.site, |state, _| state.queue.leave(ticket));
        }
    }
}
