//! What one origin has asked for: a deadline and a learned interval.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::moment::{Moment, micros};
use super::policy::Window;
use super::report::Pause;
use super::signal::{Cause, Signal};
use super::site::Origin;

/// Added to every deadline, for the server's rounding and the way there.
pub const MARGIN: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(31 * 24 * 3600);
const UNSTATED_PAUSE: Duration = Duration::from_secs(5);
const LEAST_FIRST_INTERVAL: Duration = Duration::from_secs(1);
pub const LONGEST_INTERVAL: Duration = Duration::from_secs(30);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(250);
const HALF_LIFE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub origin: Origin,
    #[serde(rename = "deadline_us")]
    deadline: Moment,
    pub cause: Cause,
    /// As of `blocked_at`.
    #[serde(rename = "interval_us", with = "micros")]
    interval: Duration,
    #[serde(rename = "blocked_at_us")]
    blocked_at: Moment,
}

impl Rule {
    /// A rule that asks for nothing yet.
    fn new(origin: Origin, cause: Cause) -> Self {
        let (deadline, blocked_at) = (Moment::EPOCH, Moment::EPOCH);
        Self { origin, deadline, cause, interval: Duration::ZERO, blocked_at }
    }

    /// The deadline, while it holds.
    pub fn deadline(&self, now: Moment) -> Option<Moment> {
        (self.deadline > now).then(|| self.deadline.min(now + LONGEST_PAUSE))
    }

    /// The learned interval, after decay.
    pub fn interval(&self, now: Moment) -> Duration {
        let halvings = ((now - self.blocked_at).as_secs() / HALF_LIFE.as_secs()).min(31);
        let interval = self.interval.min(LONGEST_INTERVAL) / (1 << halvings);
        if interval < SHORTEST_INTERVAL { Duration::ZERO } else { interval }
    }

    pub fn is_spent(&self, now: Moment) -> bool {
        self.deadline(now).is_none() && self.interval(now).is_zero()
    }

    /// Takes in a response that arrived at `now`. An exempt host has no `window`.
    pub fn raise(&mut self, signal: Signal, window: Option<Window>, now: Moment) {
        if let Some(window) = window.filter(|_| signal.raises_interval) {
            let current = self.interval(now);
            let first = (window.min * 2).max(LEAST_FIRST_INTERVAL);
            // Requests that were already under way when the first was refused are one offence.
            let factor = if self.deadline(now).is_some() { 1 } else { 2 };
            self.interval = (current * factor).max(first).min(LONGEST_INTERVAL);
            self.blocked_at = now;
        }
        let inferred = window.map(|_| self.interval(now).max(UNSTATED_PAUSE));
        if let Some(pause) = signal.stated.or(inferred) {
            self.extend(now + (pause + MARGIN).min(LONGEST_PAUSE), signal.cause);
        }
    }

    /// A deadline is never shortened.
    fn extend(&mut self, deadline: Moment, cause: Cause) {
        if deadline > self.deadline {
            (self.deadline, self.cause) = (deadline, cause);
        }
    }
}

/// The rules of one site's origins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules(Vec<Rule>);

impl Rules {
    fn of(&self, origin: &Origin) -> Option<&Rule> {
        self.0.iter().find(|rule| rule.origin == *origin)
    }

    pub fn live(&self, now: Moment) -> impl Iterator<Item = &Rule> {
        self.0.iter().filter(move |rule| !rule.is_spent(now))
    }

    pub fn deadline(&self, origin: &Origin, now: Moment) -> Option<Moment> {
        self.of(origin)?.deadline(now)
    }

    pub fn pause(&self, origin: &Origin, now: Moment) -> Option<Pause> {
        let (cause, deadline) = (self.of(origin)?.cause, self.deadline(origin, now)?);
        Some(Pause { origin: origin.clone(), cause, until: Some(deadline.into()) })
    }

    pub fn interval(&self, origin: &Origin, now: Moment) -> Duration {
        self.of(origin).map_or(Duration::ZERO, |rule| rule.interval(now))
    }

    /// The origin's rule, which is added if there is none. Spent rules go.
    pub fn entry(&mut self, origin: &Origin, cause: Cause, now: Moment) -> &mut Rule {
        self.remove(|rule| rule.is_spent(now));
        let index = self.0.iter().position(|rule| rule.origin == *origin).unwrap_or_else(|| {
            self.0.push(Rule::new(origin.clone(), cause));
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    pub fn remove(&mut self, goes: impl Fn(&Rule) -> bool) {
        self.0.retain(|rule| !goes(rule));
    }

    /// Gives an origin's deadline to those that redirect to it, whose loads would only run into it.
    pub fn share_deadline<'a>(
        &mut self,
        from: &Origin,
        to: impl Iterator<Item = &'a Origin>,
        now: Moment,
    ) {
        if let Some((deadline, cause)) =
            self.deadline(from, now).zip(self.of(from).map(|it| it.cause))
        {
            to.for_each(|origin| self.entry(origin, cause, now).extend(deadline, cause));
        }
    }

    /// Keeps the stricter of each brake.
    pub fn merge(&mut self, others: &[Rule], now: Moment) {
        for other in others.iter().filter(|other| !other.is_spent(now)) {
            let rule = self.entry(&other.origin, other.cause, now);
            rule.extend(other.deadline, other.cause);
            if other.interval(now) > rule.interval(now) {
                (rule.interval, rule.blocked_at) = (other.interval, other.blocked_at);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pace::{Trigger, parse_url};

    const CAUSE: Cause = Cause { status: 429, trigger: Trigger::RetryAfter };
    const WINDOW: Option<Window> = Some(Window { min: seconds(3), max: seconds(9) });

    const fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    fn at(second: u64) -> Moment {
        Moment::EPOCH + seconds(1_000_000 + second)
    }

    fn block(stated: Option<u64>) -> Signal {
        Signal { cause: CAUSE, stated: stated.map(seconds), raises_interval: true }
    }

    fn blank() -> Rule {
        Rule::new(Origin::of(&parse_url("example.com").unwrap()), CAUSE)
    }

    #[test]
    fn a_deadline_is_anchored_to_its_response_and_never_shortened() {
        let mut rule = blank();
        rule.raise(block(Some(9)), WINDOW, at(5));
        rule.raise(block(Some(1)), WINDOW, at(6));
        assert_eq!(rule.deadline(at(7)), Some(at(14) + MARGIN));
        assert_eq!(rule.deadline(at(15)), None);
    }

    #[test]
    fn a_deadline_is_at_most_31_days_ahead() {
        let mut rule = blank();
        rule.raise(block(Some(1 << 31)), WINDOW, at(0));
        assert_eq!(rule.deadline(at(9)), Some(at(0) + LONGEST_PAUSE));
    }

    #[test]
    fn the_interval_doubles_once_per_deadline_up_to_30_seconds() {
        let mut rule = blank();
        let intervals = [0, 1, 100, 200, 300].map(|second| {
            rule.raise(block(Some(5)), WINDOW, at(second));
            rule.interval(at(second)).as_secs()
        });
        assert_eq!(intervals, [6, 6, 12, 24, 30]);
    }

    #[test]
    fn a_bare_block_pauses_for_5_seconds_or_the_interval() {
        for (window, pause) in [(Some(Window::default()), 5), (WINDOW, 6)] {
            let mut rule = blank();
            rule.raise(block(None), window, at(0));
            assert_eq!(rule.deadline(at(0)), Some(at(pause) + MARGIN));
        }
    }

    #[test]
    fn the_interval_halves_every_30_minutes_until_the_rule_is_spent() {
        let mut rule = blank();
        rule.raise(block(Some(1)), Some(Window::default()), at(0));
        let millis = [1799, 1800, 3600, 5400].map(|second| rule.interval(at(second)).as_millis());
        assert_eq!(millis, [1000, 500, 250, 0]);
        assert!(!rule.is_spent(at(5399)) && rule.is_spent(at(5400)));
    }

    #[test]
    fn nothing_is_inferred_for_an_exempt_host() {
        let mut rule = blank();
        rule.raise(block(None), None, at(0));
        assert!(rule.is_spent(at(0)));
        rule.raise(block(Some(2)), None, at(0));
        assert_eq!(rule.deadline(at(0)), Some(at(2) + MARGIN));
        assert!(rule.is_spent(at(3)));
    }
}
