//! The rules of one site's origins.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::report::Pause;
use super::rule::Rule;
use super::site::Origin;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules(Vec<Rule>);

impl Rules {
    pub fn of(&self, origin: &Origin) -> Option<&Rule> {
        self.0.iter().find(|rule| rule.origin == *origin)
    }

    pub fn live(&self, now: Moment) -> impl Iterator<Item = &Rule> {
        self.0.iter().filter(move |rule| !rule.is_spent(now))
    }

    pub fn deadline(&self, origin: &Origin, now: Moment) -> Option<Moment> {
        Some(self.of(origin)?.deadline(now)?.until)
    }

    pub fn pause(&self, origin: &Origin, now: Moment) -> Option<Pause> {
        let deadline = self.of(origin)?.deadline(now)?;
        Some(Pause {
            origin: origin.clone(),
            cause: deadline.cause,
            until: Some(deadline.until.into()),
        })
    }

    pub fn interval(&self, origin: &Origin, now: Moment) -> Duration {
        self.of(origin).map_or(Duration::ZERO, |rule| rule.interval(now))
    }

    /// The same rules without anything that harnery inferred.
    pub fn stated_only(&self) -> Self {
        let stated = |rule: &Rule| Rule { stated: rule.stated, ..Rule::new(rule.origin.clone()) };
        Self(self.0.iter().map(stated).collect())
    }

    /// The origin's rule, which is added if there is none. Spent rules go.
    pub fn entry(&mut self, origin: &Origin, now: Moment) -> &mut Rule {
        self.remove(|rule| rule.is_spent(now));
        let index = self.0.iter().position(|rule| rule.origin == *origin).unwrap_or_else(|| {
            self.0.push(Rule::new(origin.clone()));
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Rule> {
        self.0.iter_mut()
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
        if let Some(paused) = self.of(from).filter(|rule| rule.deadline(now).is_some()).cloned() {
            to.for_each(|origin| self.entry(origin, now).adopt_deadlines(&paused));
        }
    }

    /// Puts back `original`'s version of each rule that is still as it is in `before`.
    pub fn revert_unchanged(&mut self, before: &Self, original: &Self) {
        let revert = |rule: Rule| {
            if before.0.contains(&rule) { original.of(&rule.origin).cloned() } else { Some(rule) }
        };
        self.0 = self.0.drain(..).filter_map(revert).collect();
    }

    /// Keeps the stricter of each brake.
    pub fn merge<'a>(&mut self, others: impl IntoIterator<Item = &'a Rule>, now: Moment) {
        for other in others.into_iter().filter(|other| !other.is_spent(now)) {
            let rule = self.entry(&other.origin, now);
            rule.adopt_deadlines(other);
            if other.interval(now) > rule.interval(now) {
                (rule.interval, rule.blocked_at) = (other.interval, other.blocked_at);
            }
        }
    }
}
