//! The tally of a list, and its time left.

use std::time::{Duration, Instant};

use crate::failure::Exit;
use crate::page::Page;
use crate::text::duration::show;

pub struct Tally {
    /// So far, if the list comes from a pipe.
    pub total: usize,
    started: Instant,
    fetched: usize,
    skipped: usize,
    failed: usize,
    /// Redirects that weren't followed.
    redirected: usize,
    pub exit: Exit,
    /// For each lane, when its gaps will let it finish.
    pub lane_ends: Vec<Instant>,
}

impl Tally {
    pub fn new() -> Self {
        Self {
            total: 0,
            started: Instant::now(),
            fetched: 0,
            skipped: 0,
            failed: 0,
            redirected: 0,
            exit: Exit::Done,
            lane_ends: Vec::new(),
        }
    }

    pub fn count(&mut self, page: &Page) {
        match &page.failure {
            Some(failure) => {
                (self.failed, self.exit) = (self.failed + 1, self.exit.max(failure.exit))
            }
            None if page.skipped.is_some() => self.skipped += 1,
            None if page.status >= Some(300) && page.status != Some(304) => self.redirected += 1,
            None => self.fetched += 1,
        }
    }

    fn done(&self) -> usize {
        self.fetched + self.skipped + self.failed + self.redirected
    }

    pub fn line(&self) -> String {
        let done = self.done();
        let last_end = self.lane_ends.iter().max().copied().unwrap_or(self.started);
        let mut left = last_end.saturating_duration_since(Instant::now());
        if left.is_zero() && self.fetched > 0 {
            // With no gaps to go by, the rate so far is the best guess.
            left = self.started.elapsed().mul_f64((self.total - done) as f64 / self.fetched as f64);
        }
        let left = show(Duration::from_secs(left.as_secs() + 1));
        let failed = if_any(self.failed, "failed");
        format!("{done} of {} done{failed}, about {left} left (Ctrl-C stops)", self.total)
    }

    pub fn conclusion(&self) -> String {
        let Self { fetched, skipped, failed, .. } = self;
        let redirected = if_any(self.redirected, "redirected and not followed");
        let (left, took) = (if_any(self.total - self.done(), "left"), show(self.started.elapsed()));
        format!("{fetched} fetched, {skipped} skipped, {failed} failed{redirected}{left} in {took}")
    }
}

fn if_any(count: usize, what: &str) -> String {
    if count > 0 { format!(", {count} {what}") } else { String::new() }
}
