//! Budgets: so many loads in any sliding window. Everything here is pure.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::moment::{Moment, micros};
use crate::text::{duration, excerpt};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub loads: u32,
    pub window: Duration,
}

impl Budget {
    /// `200/1d`, or `200/day`.
    pub fn parse(text: &str) -> Result<Self> {
        let read = || {
            let (loads, window) = text.split_once('/').map(|(a, b)| (a.trim(), b.trim()))?;
            let one = if window.starts_with(char::is_alphabetic) { "1" } else { "" };
            let window =
                duration::parse(&format!("{one}{window}")).ok().filter(|it| !it.is_zero())?;
            Some(Self { loads: loads.parse().ok().filter(|loads| *loads > 0)?, window })
        };
        read().with_context(|| format!("'{}' is not a budget such as 200/1d", excerpt(text)))
    }

    /// How many loads may be counted as one batch, which frees them at the time of the last.
    fn batch(self) -> u32 {
        (self.loads / 100).max(1)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.loads, duration::show(self.window))
    }
}

/// The budgets of one host suffix, which count the same loads.
#[derive(Clone, Debug, PartialEq)]
pub struct Budgets {
    pub host: String,
    pub limits: Vec<Budget>,
}

/// When a host's loads were sent. Batches keep it to a few hundred entries under any budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Oldest first: the time of each batch's last load, and its size.
    #[serde(rename = "batches_us")]
    batches: Vec<(Moment, u32)>,
    /// The longest window.
    #[serde(rename = "kept_for_us", with = "micros")]
    kept_for: Duration,
    /// Every load ever confirmed, and how many more are worth a sync.
    total: u64,
    sync_every: u32,
}

impl Tally {
    pub fn used(&self, budget: Budget, now: Moment) -> u32 {
        let within = self.batches.iter().filter(|(at, _)| now - *at < budget.window);
        within.fold(0, |sum, (_, count)| count.saturating_add(sum))
    }

    /// When the budget has room again, if it has none now.
    pub fn spent_until(&self, budget: Budget, now: Moment) -> Option<Moment> {
        let mut newer = 0u32;
        let (at, _) = self.batches.iter().rfind(|(_, count)| {
            newer = newer.saturating_add(*count);
            newer >= budget.loads
        })?;
        Some(*at + budget.window).filter(|until| *until > now)
    }

    /// Counts a load, and returns the time that it was given.
    pub fn count(&mut self, limits: &[Budget], now: Moment) -> Moment {
        // A clock that is set back must not put them out of order.
        let sent = now.max(self.batches.last().map_or(now, |(at, _)| *at));
        let batch_at =
            |at: Moment| limits.iter().filter(|it| now - at < it.window).map(|it| it.batch()).min();
        self.batches.retain(|(at, count)| batch_at(*at).is_some() && *count > 0);
        self.batches.dedup_by(|(later, added), (at, count)| {
            let fits = Some(count.saturating_add(*added)) <= batch_at(*later);
            if fits {
                (*at, *count) = (*later, *count + *added);
            }
            fits
        });
        self.batches.push((sent, 1));
        self.kept_for = limits.iter().map(|budget| budget.window).max().unwrap_or_default();
        self.sync_every = batch_at(now).unwrap_or(1);
        sent
    }

    /// The load counted at `sent` is over, and may have reached the server as late as now. Only now is
    /// it worth a sync, which would otherwise come between its turn and its sending.
    pub fn confirm(&mut self, sent: Moment, now: Moment) {
        self.total = self.total.saturating_add(1);
        self.batches
            .iter_mut()
            .filter(|(at, _)| *at >= sent)
            .for_each(|(at, _)| *at = now.max(*at));
    }

    /// The load counted at `sent` never left.
    pub fn refund(&mut self, sent: Moment) {
        if let Some((_, count)) =
            self.batches.iter_mut().find(|(at, count)| *at >= sent && *count > 0)
        {
            *count -= 1;
        }
    }

    pub fn is_spent(&self, now: Moment) -> bool {
        self.batches.last().is_none_or(|(at, _)| now - *at >= self.kept_for)
    }

    pub fn moments(&mut self) -> impl Iterator<Item = &mut Moment> {
        self.batches.iter_mut().map(|(at, _)| at)
    }

    pub fn is_ahead_of(&self, other: &Self) -> bool {
        self.total > other.total
    }

    /// Adds the loads that another tally has after `lost.start` and before `lost.end`. Returns the time
    /// of the last.
    pub fn add_lost(&mut self, other: &Self, lost: &Range<Moment>) -> Moment {
        let missing = other.batches.iter().filter(|(at, _)| lost.start < *at && *at < lost.end);
        self.batches.extend(missing.clone());
        self.batches.sort();
        self.kept_for = self.kept_for.max(other.kept_for);
        missing.map(|(at, _)| *at).max().unwrap_or_default()
    }

    /// Whether losing what has been counted since `synced` would cost a hundredth of a budget.
    pub fn is_well_past(&self, synced: Option<&Self>) -> bool {
        self.total.abs_diff(synced.map_or(0, |synced| synced.total))
            >= self.sync_every.max(1).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn budgets_read_as_people_write_them() {
        for (text, shown) in [("40/1h", "40/1h"), (" 200 / day", "200/1d"), ("5/90", "5/1m30s")] {
            assert_eq!(Budget::parse(text).unwrap().to_string(), shown);
        }
        for text in ["200", "0/1d", "-1/1d", "1.5/1d", "200/0", "200/", "/1d", "10,000/1d"] {
            assert!(Budget::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn batches_overdraw_nothing_waste_little_and_stay_few() {
        let limits = ["30/1s", "3000/10m"].map(|text| Budget::parse(text).unwrap());
        let (mut tally, mut now, mut sent) = (Tally::default(), Moment::EPOCH, Vec::new());
        let mut random = fastrand::Rng::with_seed(1);
        while now - Moment::EPOCH < Duration::from_secs(3000) {
            now = now + Duration::from_millis(random.u64(..60));
            now = limits.iter().filter_map(|it| tally.spent_until(*it, now)).max().unwrap_or(now);
            sent.push(tally.count(&limits, now));
            assert!(tally.batches.len() < 250);
        }
        for Budget { loads, window } in limits {
            assert!(
                sent.windows(loads as usize + 1).all(|run| run[loads as usize] - run[0] >= window)
            );
        }
        assert!(sent.len() >= 5 * 3000 * 99 / 100, "{}", sent.len());
    }
}
