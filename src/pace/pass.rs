//! A request's standing with the gate, from its first look to its response.

use std::time::Duration;

use super::gate::Gate;
use super::moment::Moment;
use super::policy::Window;
use super::queue::{Claim, Queue};
use super::site::Site;
use super::waiter::Access;

/// What a waiter and its turn know of their request.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    pub gate: Gate,
    pub site: Site,
    pub access: Access,
    pub claim: Claim,
    /// The site's window, even if this request skips the gap. `None` if it starts no gap.
    pub window: Option<Window>,
    pub exempt: bool,
}

impl Pass {
    pub fn draw_gap(&self) -> Duration {
        self.window.unwrap_or_default().at(fastrand::f64())
    }

    /// Starts the site's gap, and returns it if this request is one that keeps gaps.
    pub fn finish(&mut self) -> Duration {
        if self.exempt || self.access == Access::Part {
            return Duration::ZERO;
        }
        let gap = self.window.map(|_| self.draw_gap());
        let (rules, _) = self.gate.files.rulebook.of(&self.site);
        let intervals = rules.0.iter().map(|rule| rule.interval(Moment::now()));
        let memory = intervals.fold(self.gate.policy().longest_gap(&self.site), Duration::max);
        self.update(|queue, claim, now| {
            queue.finish(claim, now, gap);
            queue.memory = memory;
        });
        self.claim.window.and(gap).unwrap_or_default()
    }

    /// Changes this site's queue. `None`, after a warning, if the ledger can't be used.
    pub fn update<T>(
        &mut self,
        change: impl FnOnce(&mut Queue, &mut Claim, Moment) -> T,
    ) -> Option<T> {
        let ledger = &self.gate.files.ledger;
        let updated = ledger.update(&self.site, |queue, now| change(queue, &mut self.claim, now));
        let warn = |error: &_| {
            let path = ledger.path().display();
            self.gate
                .warn(format!("cannot use {path}: {error}; pacing without the other processes"));
        };
        updated.inspect_err(warn).ok()
    }
}
