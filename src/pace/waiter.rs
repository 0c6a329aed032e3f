//! A request on its way to the gate.

use std::time::Duration;
use std::{mem, thread};

use url::Url;

use super::context::Context;
use super::moment::Moment;
use super::queue::{Delay, LEASE, TicketId};
use super::report::{Error, Event, Pause, Reason, Wait};
use super::request::{Access, Request};
use super::signal::Trigger;
use super::state::SiteState;
use super::store::StoreErrorKind;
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

/// A place in a site's queue. Dropping it gives the place up.
#[derive(Debug)]
pub struct Waiter {
    context: Context,
    request: Request,
    ticket: Option<TicketId>,
    is_queued: bool,
    held_since: Option<Moment>,
    told: Option<Reason>,
    /// While the store can't be used: when this waiter will go without it.
    alone_until: Option<Moment>,
    /// The requests whose redirects led to this one.
    earlier: Vec<Request>,
    /// The turn that it shares, unless it meets a brake.
    shared_turn: Option<Box<Turn>>,
    /// It sits out a pause that the last redirect asked for.
    redirects_pause: Option<Box<Waiter>>,
}

/// What one look at the site's state found.
struct Look {
    now: Moment,
    pause: Option<Pause>,
    /// `None` if it is time.
    delay: Option<Delay>,
}

impl Waiter {
    pub(super) fn new(context: Context, request: Request) -> Self {
        let (ticket, held_since, told, alone_until, shared_turn, redirects_pause) =
            Default::default();
        let (is_queued, earlier) = (false, Vec::new());
        Self {
            context,
            request,
            ticket,
            is_queued,
            held_since,
            told,
            alone_until,
            earlier,
            shared_turn,
            redirects_pause,
        }
    }

    /// The waiter for the load that a turn leads to: the next hop of a redirect, or the page that an
    /// action opens. A site that the chain has visited asks no second turn of it.
    pub(crate) fn after(mut turn: Turn, url: &Url, method: &str) -> Self {
        let context = turn.context.clone();
        let request = Request::new(url, Access::of_method(method), &context.policy);
        let mut next = Self::new(context.clone(), request);
        next.earlier = mem::take(&mut turn.earlier);
        next.earlier.extend(turn.verdict.as_ref().map(|_| turn.request.clone()));
        let pause = turn.verdict.as_ref().and_then(|verdict| verdict.pause.as_ref());
        // A redirect's Retry-After is about following it, wherever it leads.
        if pause.is_some_and(|pause| pause.cause.trigger == Trigger::RetryAfter) {
            let from = Request::new(&turn.request.url, Access::Part, &context.policy);
            next.redirects_pause = Some(Box::new(Self::new(context, from)));
        }
        if turn.request.site == next.request.site {
            // If the hop has to queue, it does so from its first request's place.
            next.ticket = turn.ticket;
            let can_share =
                next.redirects_pause.is_none() && next.request.shares_turn_with(&turn.request);
            next.shared_turn = can_share.then(|| Box::new(turn));
        }
        next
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
        if let Some(pause) = &mut self.redirects_pause {
            let polled = pause.poll()?;
            self.held_since = self.held_since.or(pause.held_since);
            let Poll::Ready(_) = polled else { return Ok(polled) };
            self.redirects_pause = None;
        }
        let Look { now, pause, delay } = self.look()?;
        let Some(Delay { interval, ahead, estimate, nap: poll_in }) = delay else {
            return Ok(Poll::Ready(self.release(now)));
        };
        let held = now - *self.held_since.get_or_insert(now);
        let reason = pause.map(Reason::Deadline).or(interval.map(Reason::Interval));
        let reason = reason.unwrap_or(Reason::Gap);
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

    fn release(&mut self, now: Moment) -> Turn {
        if self.told.take().is_some() {
            (self.context.listener)(&Event::Released);
        }
        if let Some(mut shared) = self.shared_turn.take() {
            // It lives on in the new one.
            shared.has_ended = true;
        }
        Turn {
            context: self.context.clone(),
            request: self.request.clone(),
            ticket: self.ticket.take(),
            earlier: mem::take(&mut self.earlier),
            waited: now - self.held_since.take().unwrap_or(now),
            verdict: None,
            has_ended: false,
        }
    }

    fn look(&mut self) -> Result<Look, Error> {
        let Self { context, request, .. } = &*self;
        // An action has had no response, and has waited out the interval for what it leads to.
        let is_of_action = self.shared_turn.as_ref().is_some_and(|turn| turn.verdict.is_none());
        let has_had_turn =
            is_of_action || self.earlier.iter().any(|it| request.shares_turn_with(it));
        if !self.is_queued && (request.gap_before().is_none() || has_had_turn) {
            let (state, now) = context.store.read(&request.site);
            let (rules, origin) = (&state.brakes.rules, &request.origin);
            let delay = rules.deadline(origin, now).map(|deadline| Delay::of(deadline - now));
            let is_spaced =
                request.writes() && !is_of_action && !rules.interval(origin, now).is_zero();
            if request.access == Access::Part || (delay.is_none() && !is_spaced) {
                return Ok(Look { now, pause: context.check(request, &state, now)?, delay });
            }
        }
        // A hop that meets a brake ends the shared turn before it waits.
        self.shared_turn = None;
        self.look_in_queue()
    }

    fn look_in_queue(&mut self) -> Result<Look, Error> {
        let Self { context, request, .. } = &*self;
        let gap = request.gap_before().unwrap_or_default().draw();
        let (stepped, failure) =
            context.try_update(&request.site, |state, now| self.step(state, gap, now));
        let (ticket, mut look, interval) = stepped?;
        failure
            .as_ref()
            .filter(|it| it.kind != StoreErrorKind::Full)
            .inspect(|it| context.warn_of(it));
        match failure.filter(|failure| failure.kind != StoreErrorKind::Unsynced) {
            // It could not pass on a block, so the next process would run into the same one.
            Some(full) if full.kind == StoreErrorKind::Full => {
                return Err(Error::Unrecorded(full.message));
            }
            Some(_) => look.delay = self.delay_alone(&look, gap.max(interval)),
            None => self.alone_until = None,
        }
        (self.ticket, self.is_queued) = (Some(ticket), look.delay.is_some());
        Ok(look)
    }

    /// Joins the queue, and starts the turn if it is time. It also gives the learned interval.
    fn step(
        &self,
        state: &mut SiteState,
        gap: Duration,
        now: Moment,
    ) -> Result<(TicketId, Look, Duration), Error> {
        let request = &self.request;
        state.brakes.rules.share_deadline(&request.origin, request.led_to_by(&self.earlier), now);
        let pause = self.context.check(request, state, now)?;
        let ticket = state.queue.join(request, self.ticket, now);
        let delay = state.queue.delay(request, ticket, &state.brakes.rules, now);
        if delay.is_none() {
            state.queue.start(request, ticket, gap, now);
        }
        Ok((ticket, Look { now, pause, delay }, state.brakes.rules.interval(&request.origin, now)))
    }

    /// Waits out the place in the queue as far as it can be known, and at least one gap.
    fn delay_alone(&mut self, look: &Look, gap: Duration) -> Option<Delay> {
        if look.pause.is_some() {
            // The count starts when the deadline ends, or the waiters would all leave then.
            self.alone_until = None;
            return look.delay;
        }
        let turns = look.delay.map_or(0, |delay| delay.ahead as u32) + 1;
        let left = *self.alone_until.get_or_insert(look.now + gap.saturating_mul(turns)) - look.now;
        (!left.is_zero()).then(|| Delay::of(left))
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket.filter(|_| self.is_queued) {
            self.context.update(&self.request.site, |state, _| state.queue.leave(ticket));
        }
    }
}
