//! A request that the gate has let through.

use std::time::Duration;

use url::Url;

use super::pass::Pass;
use super::report::Pause;
use super::signal::Trigger;
use super::site::Site;
use super::waiter::{Access, Waiter};

/// Permission to send one request now.
///
/// Drop it when the response headers arrive: the site's gap runs from then. Until then, and for
/// 5 s at most, no other load of the site leaves.
#[derive(Debug)]
#[must_use = "dropping a turn starts the gap, so keep it until the response headers arrive"]
pub struct Turn {
    pub(super) pass: Pass,
    pub(super) waited: Duration,
    reached: Vec<Pass>,
    ended: bool,
}

impl Turn {
    pub(super) fn new(pass: Pass, waited: Duration) -> Self {
        Self { pass, waited, reached: Vec::new(), ended: false }
    }

    /// The site whose turn this is, or `None` for an exempt host.
    pub fn site(&self) -> Option<&Site> {
        (!self.pass.exempt).then_some(&self.pass.site)
    }

    /// How long the request was held.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// Ends the turn, as dropping it does, and returns the gap that this caller now owes the site.
    pub fn finish(mut self) -> Duration {
        self.end()
    }

    /// The waiter for the next hop of a redirect from `from`, which shares this turn unless it
    /// meets a brake. `pause` is what the redirect itself asked for.
    pub(crate) fn redirect(
        self,
        from: &Url,
        pause: Option<&Pause>,
        to: &Url,
        access: Access,
    ) -> Waiter {
        let gate = self.pass.gate.clone();
        // A redirect's Retry-After is about following it, wherever it leads.
        let asked_to_wait = pause.is_some_and(|pause| pause.cause.trigger == Trigger::RetryAfter);
        gate.enter(to, access)
            .following(self, asked_to_wait.then(|| gate.enter(from, Access::Part)))
    }

    /// Notes that a redirect has carried the turn to another site, whose gap then starts with it.
    pub(super) fn reach(&mut self, hop: &Pass) {
        if hop.site != self.pass.site && !self.reached.iter().any(|known| known.site == hop.site) {
            let mut pass = hop.clone();
            pass.claim.window = None;
            self.reached.push(pass);
        }
    }

    fn end(&mut self) -> Duration {
        if std::mem::replace(&mut self.ended, true) {
            return Duration::ZERO;
        }
        for pass in &mut self.reached {
            pass.finish();
        }
        self.pass.finish()
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.end();
    }
}
