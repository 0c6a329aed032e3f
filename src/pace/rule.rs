//! What one origin has asked for, and what its refusals imply. Everything here is pure.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::moment::{Moment, micros};
use super::signal::{Cause, Signal};
use super::site::Origin;
use super::window::Window;

/// Added to every deadline, for the server's rounding and the way there.
pub const MARGIN: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(31 * 24 * 3600);
const LEAST_INFERRED_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_INFERRED_PAUSE: Duration = Duration::from_secs(4 * 3600);
/// A run ends after this long without a block or a refusal.
const RUN_LIFE: Duration = Duration::from_secs(24 * 3600);
pub const REFUSALS_TO_PAUSE: u32 = 3;
const LEAST_FIRST_INTERVAL: Duration = Duration::from_secs(1);
pub const LONGEST_INTERVAL: Duration = Duration::from_secs(30);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(250);
const HALF_LIFE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deadline {
    #[serde(rename = "until_us")]
    pub until: Moment,
    pub cause: Cause,
}

/// Blocks and refusals with no success in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Streak {
    /// How many loads in a row were refused.
    pub refusals: u32,
    /// The last pause that it caused.
    #[serde(rename = "pause_us", with = "micros")]
    pause: Duration,
    #[serde(rename = "latest_us")]
    latest: Moment,
    /// Then only a load can end it: a page that is blocked may well get its images.
    has_loads: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub origin: Origin,
    /// The time that the server named.
    pub stated: Option<Deadline>,
    /// The time that harnery chose, where the server named none.
    pub inferred: Option<Deadline>,
    /// As of `blocked_at`.
    #[serde(rename = "interval_us", with = "micros")]
    pub interval: Duration,
    #[serde(rename = "blocked_at_us")]
    pub blocked_at: Moment,
    pub run: Option<Streak>,
}

impl Rule {
    /// A rule that asks for nothing yet.
    pub fn new(origin: Origin) -> Self {
        let (stated, inferred, interval, blocked_at, run) = Default::default();
        Self { origin, stated, inferred, interval, blocked_at, run }
    }

    /// The later deadline, whether or not it still holds.
    pub fn last_deadline(&self) -> Option<Deadline> {
        later(self.stated, self.inferred)
    }

    /// The deadline, while it holds.
    pub fn deadline(&self, now: Moment) -> Option<Deadline> {
        let deadline = self.last_deadline().filter(|deadline| deadline.until > now)?;
        Some(Deadline { until: deadline.until.min(now + LONGEST_PAUSE), ..deadline })
    }

    /// The learned interval, after decay.
    pub fn interval(&self, now: Moment) -> Duration {
        let halvings = ((now - self.blocked_at).as_secs() / HALF_LIFE.as_secs()).min(31);
        let interval = self.interval.min(LONGEST_INTERVAL) / (1 << halvings);
        if interval < SHORTEST_INTERVAL { Duration::ZERO } else { interval }
    }

    pub fn run(&self, now: Moment) -> Option<Streak> {
        self.run.filter(|run| now - run.latest < RUN_LIFE)
    }

    pub fn is_spent(&self, now: Moment) -> bool {
        self.deadline(now).is_none() && self.interval(now).is_zero() && self.run(now).is_none()
    }

    /// Takes in a signal that arrived at `now`. An exempt host has no `window`.
    pub fn raise(&mut self, signal: Signal, window: Option<Window>, is_load: bool, now: Moment) {
        if let Some(window) = window.filter(|_| signal.raises_interval) {
            let first = first_interval(window);
            self.interval = (self.interval(now) * self.growth(now)).clamp(first, LONGEST_INTERVAL);
            self.blocked_at = now;
        }
        match (signal.stated, window) {
            (Some(pause), _) => {
                self.stated = later(self.stated, Some(deadline_after(pause, signal.cause, now)))
            }
            (None, Some(window)) => {
                self.prolong_run(now).has_loads |= is_load;
                self.infer_pause(signal.cause, window, now);
            }
            (None, None) => {}
        }
    }

    /// Takes in a load that was refused.
    pub fn refuse(&mut self, cause: Cause, window: Window, now: Moment) {
        let run = self.prolong_run(now);
        (run.refusals, run.has_loads) = (run.refusals.saturating_add(1), true);
        if run.refusals >= REFUSALS_TO_PAUSE {
            self.infer_pause(cause, window, now);
        }
    }

    /// Takes in a response that was neither a block nor a refusal. An error breaks a row of
    /// refusals, and only a success ends the run.
    pub fn answer(&mut self, is_success: bool, is_load: bool) {
        let Some(run) = self.run.as_mut().filter(|run| is_load || !run.has_loads) else { return };
        run.refusals = 0;
        self.run.take_if(|run| is_success || run.pause.is_zero());
    }

    /// Someone has signed in, or solved a challenge.
    pub fn end_refusals(&mut self) {
        self.inferred.take_if(|deadline| deadline.cause.needs_a_person());
        self.run.take_if(|_| self.inferred.is_none());
        self.answer(false, true);
    }

    /// Keeps the later of each deadline.
    pub fn adopt_deadlines(&mut self, other: &Self) {
        self.stated = later(self.stated, other.stated);
        self.inferred = later(self.inferred, other.inferred);
    }

    pub fn moments(&mut self) -> impl Iterator<Item = &mut Moment> {
        let deadlines = self.stated.iter_mut().chain(&mut self.inferred).map(|it| &mut it.until);
        deadlines
            .chain(self.run.iter_mut().map(|run| &mut run.latest))
            .chain([&mut self.blocked_at])
    }

    /// Requests that were already under way when the first was refused are one offence.
    fn growth(&self, now: Moment) -> u32 {
        if self.deadline(now).is_some() { 1 } else { 2 }
    }

    fn prolong_run(&mut self, now: Moment) -> &mut Streak {
        let run = Streak { latest: now, ..self.run(now).unwrap_or_default() };
        self.run.insert(run)
    }

    fn infer_pause(&mut self, cause: Cause, window: Window, now: Moment) {
        let least = self.interval(now).max(first_interval(window)).max(LEAST_INFERRED_PAUSE);
        let growth = self.growth(now);
        let run = self.prolong_run(now);
        run.pause = run.pause.saturating_mul(growth).clamp(least, LONGEST_INFERRED_PAUSE);
        let deadline = deadline_after(run.pause, cause, now);
        self.inferred = later(self.inferred, Some(deadline));
    }
}

fn first_interval(window: Window) -> Duration {
    (window.min * 2).clamp(LEAST_FIRST_INTERVAL, LONGEST_INTERVAL)
}

fn deadline_after(pause: Duration, cause: Cause, now: Moment) -> Deadline {
    Deadline { until: now + (pause + MARGIN).min(LONGEST_PAUSE), cause }
}

/// A deadline is never shortened.
fn later(old: Option<Deadline>, new: Option<Deadline>) -> Option<Deadline> {
    new.into_iter().chain(old).max_by_key(|deadline| deadline.until)
}

#[cfg(test)]
mod tests;
