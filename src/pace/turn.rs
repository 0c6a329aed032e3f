//! A request that the gate has let through.

use std::time::Duration;

use super::context::Context;
use super::headers::Headers;
use super::moment::Moment;
use super::queue::TicketId;
use super::report::{Pause, Verdict};
use super::request::{Access, Request};
use super::signal::Signal;
use super::site::Site;
use crate::text::address;

/// Permission to send one request now.
///
/// Drop it when the response headers arrive: the site's gap runs from then. Until then, and for
/// 5 s at most, no other load of the site leaves.
#[derive(Debug)]
#[must_use = "dropping a turn starts the gap, so keep it until the response headers arrive"]
pub struct Turn {
    pub(super) context: Context,
    pub(super) request: Request,
    pub(super) ticket: Option<TicketId>,
    /// The requests whose redirects led to this one.
    pub(super) earlier: Vec<Request>,
    pub(super) waited: Duration,
    pub(super) verdict: Option<Verdict>,
    pub(super) has_ended: bool,
}

impl Turn {
    /// The site whose turn this is, or `None` for an exempt host.
    pub fn site(&self) -> Option<&Site> {
        self.request.window.map(|_| &self.request.site)
    }

    /// How long the request was held.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// Ends the turn, as dropping it does, and returns the gap that this caller now owes the site.
    pub fn finish(mut self) -> Duration {
        self.end()
    }

    /// Ends a turn in which nothing was sent. It starts no gap.
    pub fn give_back(mut self) {
        self.has_ended = true;
        if self.ticket.is_some() {
            let Self { context, request, ticket, .. } = &self;
            context.update(&request.site, |state, _| state.queue.cancel(request, *ticket));
        }
    }

    /// Takes in the head of the response. Any rule holds every process when this returns.
    pub(crate) fn record<N: AsRef<str>, V: AsRef<[u8]>>(
        &mut self,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Verdict {
        let verdict = judge(&self.context, &self.request, &self.earlier, status, headers);
        self.verdict.insert(verdict).clone()
    }

    fn end(&mut self) -> Duration {
        let Self { context, request, ticket, has_ended, .. } = self;
        if std::mem::replace(has_ended, true)
            || request.window.is_none()
            || request.access == Access::Part
        {
            return Duration::ZERO;
        }
        let gap = request.gap_after().unwrap_or_default().draw();
        context.update(&request.site, |state, now| {
            state.queue.finish(request, *ticket, gap, now);
            state.queue.longest_gap = context.policy.longest_gap(&request.site);
        });
        request.gap_before().map_or(Duration::ZERO, |_| gap)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.end();
    }
}

/// Reads the head of a response, and records what it asks for.
pub fn judge<N: AsRef<str>, V: AsRef<[u8]>>(
    context: &Context,
    request: &Request,
    earlier: &[Request],
    status: u16,
    headers: impl IntoIterator<Item = (N, V)>,
) -> Verdict {
    let headers = Headers::new(headers, Moment::now());
    let signal = Signal::read(status, &headers).filter(|_| address::is_web(&request.url));
    let pause = signal.map(|signal| {
        let without_deadline =
            Pause { origin: request.origin.clone(), cause: signal.cause, until: None };
        if request.window.is_none() && signal.stated.is_none() {
            return without_deadline;
        }
        let held = context.update(&request.site, |state, now| {
            let rules = &mut state.brakes.rules;
            rules.entry(&request.origin, signal.cause, now).raise(signal, request.window, now);
            if signal.cause.is_block() {
                rules.share_deadline(&request.origin, request.led_to_by(earlier), now);
            }
            rules.pause(&request.origin, now)
        });
        Pause { until: held.and_then(|held| held.until), ..without_deadline }
    });
    let redirects = matches!(status, 301 | 302 | 303 | 307 | 308) && headers.has_location;
    Verdict { url: request.url.clone(), status, redirects, pause }
}
