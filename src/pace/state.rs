//! Everything that the gate knows about one site.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::budget::{Budget, Budgets, Tally};
use super::moment::{Moment, Skew};
use super::queue::Queue;
use super::rule::Rule;
use super::rules::Rules;

#[derive(Clone, Debug, Default)]
pub struct SiteState {
    /// It can be lost at the cost of one gap.
    pub queue: Queue,
    pub brakes: Brakes,
    /// Why there may be more brakes than these, and what to do about it.
    pub damage: Option<String>,
    /// It was read without its lock, so others may be acting on the same state.
    pub is_snapshot: bool,
}

impl SiteState {
    /// Whether it can no longer hold anyone, and has seen no load for `idle`.
    pub fn is_spent(&mut self, now: Moment, idle: Duration) -> bool {
        self.queue.is_spent(now, idle)
            && self.brakes.rules.live(now).next().is_none()
            && self.brakes.tallies.values().all(|tally| tally.is_spent(now))
    }

    /// Moves every time in it to another clock.
    pub fn shift(&mut self, skew: Skew) {
        let Brakes { rules, tallies } = &mut self.brakes;
        let moments = self.queue.moments().chain(rules.iter_mut().flat_map(Rule::moments));
        moments
            .chain(tallies.values_mut().flat_map(Tally::moments))
            .for_each(|at| *at = at.shifted(skew));
    }

    /// Takes in another store's rules and last load.
    pub fn absorb(&mut self, other: &Self, now: Moment) {
        self.queue.absorb(&other.queue);
        self.brakes.rules.merge(other.brakes.rules.live(now), now);
    }
}

/// The part of a site's state that must last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Brakes {
    pub rules: Rules,
    /// By the host suffix that has the budgets.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tallies: BTreeMap<String, Tally>,
}

impl Brakes {
    pub fn tally(&mut self, budgets: &Budgets) -> &mut Tally {
        self.tallies.entry(budgets.host.clone()).or_default()
    }

    /// The budget that will be the last to have room again, and when.
    pub fn spent_budget(&self, budgets: &Budgets, now: Moment) -> Option<(Budget, Moment)> {
        let tally = self.tallies.get(&budgets.host)?;
        let spent =
            budgets.limits.iter().filter_map(|it| Some((*it, tally.spent_until(*it, now)?)));
        spent.max_by_key(|(_, until)| *until)
    }

    /// Whether they have moved on from their lasting copy by enough to replace it.
    pub fn outdate(&self, lasting: &Self) -> bool {
        self.rules != lasting.rules || self.has_counted_well_past(lasting)
    }

    pub fn has_counted_well_past(&self, copy: &Self) -> bool {
        self.tallies.iter().any(|(host, tally)| tally.is_well_past(copy.tallies.get(host)))
    }
}
