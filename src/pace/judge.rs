//! Takes in the head of a response: what it asks for, and what it says of the account.

use super::context::Context;
use super::headers::Headers;
use super::moment::Moment;
use super::report::{Pause, Verdict};
use super::request::{Access, Request};
use super::rules::Rules;
use super::sign_in;
use super::signal::{Cause, Signal, Trigger};
use crate::text::address;

/// A request with those whose redirects led to it.
pub struct Chain<'a> {
    pub context: &'a Context,
    pub earlier: &'a [Request],
    pub last: &'a Request,
}

impl Chain<'_> {
    /// Any rule holds every process when this returns.
    pub fn judge<N: AsRef<str>, V: AsRef<[u8]>>(
        &self,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Verdict {
        let headers = Headers::new(headers, Moment::now());
        let signal = Signal::read(status, &headers).filter(|_| address::is_web(&self.last.url));
        let redirects = matches!(status, 301 | 302 | 303 | 307 | 308) && headers.has_location;
        let pause = signal.map(|signal| self.raise(signal));
        let mut verdict =
            Verdict { url: self.last.url.clone(), status, redirects, sign_in: false, pause };
        // Sites often refuse robots.txt, or serve it when they refuse all else.
        if redirects || verdict.block().is_some() || self.first().is_for_robots() {
            return verdict;
        }
        let turned_away = self.turned_away().filter(|_| self.is_sign_in(self.last));
        verdict.sign_in = turned_away.is_some();
        let refusal = match turned_away {
            Some(index) => Some((index, Trigger::SignIn)),
            None => (self.is_load() && matches!(status, 401 | 403))
                .then_some((self.earlier.len(), Trigger::Refusal)),
        };
        match refusal {
            Some((index, trigger)) => {
                verdict.pause = self.refuse(index, Cause { status, trigger }).or(verdict.pause)
            }
            None => self.note_answer(status < 400),
        }
        verdict
    }

    fn first(&self) -> &Request {
        self.earlier.first().unwrap_or(self.last)
    }

    fn is_load(&self) -> bool {
        self.last.is_load()
    }

    /// A chain that is given up after it has reached a sign-in page was turned away all the same.
    pub fn abandon(&self) {
        if let Some(index) = self.turned_away() {
            self.refuse(index, Cause { status: 302, trigger: Trigger::SignIn });
        }
    }

    fn is_sign_in(&self, hop: &Request) -> bool {
        let first = self.first();
        first.access == Access::Read
            && !first.is_for_robots()
            && sign_in::has_landed(&first.url, &hop.url, &self.context.policy)
    }

    /// The request that first sent the chain to a sign-in page.
    fn turned_away(&self) -> Option<usize> {
        self.earlier.iter().chain([self.last]).skip(1).position(|hop| self.is_sign_in(hop))
    }

    fn raise(&self, signal: Signal) -> Pause {
        let Request { site, origin, window, .. } = self.last;
        let without_deadline = Pause { origin: origin.clone(), cause: signal.cause, until: None };
        if window.is_none() && signal.stated.is_none() {
            return without_deadline;
        }
        let held = self.context.update(site, |state, now| {
            let rules = &mut state.brakes.rules;
            rules.entry(origin, now).raise(signal, *window, self.is_load(), now);
            if signal.cause.is_block() {
                rules.share_deadline(origin, self.last.led_to_by(self.earlier), now);
            }
            rules.pause(origin, now)
        });
        Pause { until: held.and_then(|held| held.until), ..without_deadline }
    }

    /// Counts a refusal against the origin of one of the chain's requests.
    fn refuse(&self, index: usize, cause: Cause) -> Option<Pause> {
        let refused = self.earlier.get(index).unwrap_or(self.last);
        let window = refused.window?;
        self.context.update(&refused.site, |state, now| {
            let rules = &mut state.brakes.rules;
            rules.entry(&refused.origin, now).refuse(cause, window, now);
            rules.share_deadline(&refused.origin, refused.led_to_by(&self.earlier[..index]), now);
            rules.pause(&refused.origin, now).filter(|pause| pause.cause == cause)
        })
    }

    /// Ends or breaks the run of each origin that took part.
    fn note_answer(&self, is_success: bool) {
        for request in
            self.earlier.iter().chain([self.last]).filter(|request| request.window.is_some())
        {
            let answer = |rules: &mut Rules| {
                let own = rules.iter_mut().filter(|rule| rule.origin == request.origin);
                own.for_each(|rule| rule.answer(is_success, self.is_load()));
            };
            self.context.amend_rules(&request.site, answer);
        }
    }
}
