//! Whether to try again, and after how long.

use std::time::{Duration, Instant};

use ureq::http::Method;

use super::trouble::{Trouble, TroubleKind};
use crate::pace::{Trigger, Verdict};

const FIRST_DELAY: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Default)]
pub struct RetryPolicy {
    pub count: u32,
    /// In place of a delay that doubles.
    pub delay: Option<Duration>,
    /// No retry starts later than this after the first try.
    pub within: Option<Duration>,
    pub refused_connections: bool,
    pub all_errors: bool,
    /// `-f`, under which `all_errors` covers every status of 400 or more.
    pub status_is_error: bool,
}

/// One load's use of the policy.
pub struct Retries {
    policy: RetryPolicy,
    first_try: Instant,
    pub used: u32,
}

impl Retries {
    pub fn new(mut policy: RetryPolicy, method: &Method) -> Self {
        // A write that timed out may have happened.
        if !method.is_idempotent() && !policy.all_errors {
            policy.count = 0;
        }
        Self { policy, first_try: Instant::now(), used: 0 }
    }

    /// The delay before another try, if this response calls for one.
    pub fn after_response(&mut self, verdict: &Verdict) -> Option<Duration> {
        let RetryPolicy { all_errors, status_is_error, delay, .. } = self.policy;
        match (verdict.block(), verdict.status) {
            (Some(block), _) if block.cause.trigger == Trigger::Challenge => None,
            // The gate does the waiting.
            (Some(block), _) if block.until.is_some() => {
                self.take().map(|_| delay.unwrap_or_default())
            }
            (Some(_), _) | (_, 408 | 500 | 502 | 503 | 504) => self.take(),
            (_, 400..) if all_errors && status_is_error => self.take(),
            _ => None,
        }
    }

    pub fn after_error(&mut self, error: &anyhow::Error) -> Option<Duration> {
        let is_covered = match error.downcast_ref::<Trouble>()?.kind {
            TroubleKind::TimedOut => true,
            TroubleKind::Refused => self.policy.refused_connections,
            TroubleKind::Other => false,
        };
        if is_covered || self.policy.all_errors { self.take() } else { None }
    }

    fn take(&mut self) -> Option<Duration> {
        let RetryPolicy { count, delay, within, .. } = self.policy;
        if self.used == count || within.is_some_and(|within| self.first_try.elapsed() >= within) {
            return None;
        }
        let doubled = (FIRST_DELAY * (1 << self.used.min(10))).min(LONGEST_DELAY);
        self.used += 1;
        Some(delay.unwrap_or(doubled))
    }
}
