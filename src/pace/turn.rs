//! A request that the gate has let through.

use std::mem;
use std::time::{Duration, SystemTime};

use super::context::Context;
use super::judge::Chain;
use super::log::LogLine;
use super::moment::Moment;
use super::queue::TicketId;
use super::report::Verdict;
use super::request::Request;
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
    /// The requests whose redirects led to this one.
    pub(super) earlier: Vec<Request>,
    pub(super) ticket: Option<TicketId>,
    /// When a budget counted it.
    pub(super) counted: Option<Moment>,
    pub(super) released: Moment,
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

    /// Ends a turn in which nothing was sent. It starts no gap, and no budget counts it.
    pub fn give_back(mut self) {
        self.has_ended = true;
        let Self { context, request, ticket: Some(ticket), counted, .. } = &self else { return };
        context.update(&request.site, |state, _| {
            state.queue.cancel(request, *ticket);
            if let Some((budgets, sent)) = request.budgets.as_ref().zip(*counted) {
                state.brakes.tally(budgets).refund(sent);
            }
        });
    }

    /// Takes in the head of the response. Any rule holds every process when this returns.
    pub(crate) fn record<N: AsRef<str>, V: AsRef<[u8]>>(
        &mut self,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Verdict {
        let verdict = self.chain().judge(status, headers);
        self.log(Some(status));
        self.verdict.insert(verdict).clone()
    }

    fn chain(&self) -> Chain<'_> {
        Chain { context: &self.context, earlier: &self.earlier, last: &self.request }
    }

    fn log(&self, status: Option<u16>) {
        let Self { context, request, .. } = self;
        if !context.policy.logs || !request.is_load() || !address::is_web(&request.url) {
            return;
        }
        let line = LogLine {
            at: LogLine::time(SystemTime::from(self.released).try_into().unwrap_or_default()),
            site: request.site.clone(),
            method: request.method.clone(),
            url: LogLine::url(&request.url),
            status,
            waited_ms: self.waited.as_millis() as u64,
            command: context.policy.command.clone(),
        };
        if let Err(error) = context.log.append(&line) {
            context.warn(format!("cannot write the log in {}: {error}", context.log.0.display()));
        }
    }

    fn end(&mut self) -> Duration {
        if mem::replace(&mut self.has_ended, true) {
            return Duration::ZERO;
        }
        let Self { context, request, ticket, counted, .. } = &*self;
        if self.verdict.as_ref().is_none_or(|verdict| verdict.redirects) {
            self.chain().abandon();
        }
        let gap = request.gap_after().unwrap_or_default().draw();
        if ticket.is_some()
            || request.gap_after().is_some()
            || (request.writes() && request.window.is_some())
        {
            context.update(&request.site, |state, now| {
                state.queue.finish(request, *ticket, gap, now);
                state.queue.longest_gap = context.policy.longest_gap(&request.site);
                if let Some((budgets, sent)) = request.budgets.as_ref().zip(*counted) {
                    state.brakes.tally(budgets).confirm(sent, now);
                }
            });
        }
        if self.verdict.is_none() {
            self.log(None);
        }
        request.gap_before().map_or(Duration::ZERO, |_| gap)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.end();
    }
}
