//! A site's brakes as the server and each machine keep them, by the server's clock.
//!
//! A server that has lost them is taught again by the machines, whose copies may be out of date.
//! So the record says when each origin's pause was last set, and when a person last cleared it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::pace::moment::Moment;
use crate::pace::rules::Rules;
use crate::pace::site::Origin;
use crate::pace::state::Brakes;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub brakes: Brakes,
    history: BTreeMap<Origin, History>,
    /// When this server began to count loads. A copy with another time is from before a restart.
    counting_since: Moment,
    /// The latest load that it has been told of from before then.
    counts_learned_until: Moment,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct History {
    set: Moment,
    cleared: Moment,
    /// The latest deadline that any copy may hold.
    matters_until: Moment,
}

impl Record {
    /// Takes in a machine's copy: the pauses that it knows, the clearings, and the loads
    /// that the server has lost.
    pub fn learn(&mut self, copy: &Self, now: Moment) {
        let rules = &mut self.brakes.rules;
        for (origin, theirs) in copy.history.iter().filter(|(_, it)| it.matters_until > now) {
            let own = self.history.entry(origin.clone()).or_default();
            if own.set < theirs.cleared && own.cleared < theirs.cleared {
                rules.remove(|rule| rule.origin == *origin);
            }
            if let Some(rule) = copy.brakes.rules.of(origin).filter(|_| theirs.set >= own.cleared) {
                rules.merge([rule], now);
            }
            own.set = own.set.max(theirs.set);
            own.cleared = own.cleared.max(theirs.cleared);
            own.matters_until = own.matters_until.max(theirs.matters_until);
        }
        self.learn_counts(copy, now);
    }

    /// Replaces the brakes, and notes the pauses that this sets or clears.
    pub fn change_to(&mut self, brakes: Brakes, now: Moment) {
        let deadlines = |rules: &Rules, origin: &Origin| {
            let both = rules.of(origin).map_or([None; 2], |rule| [rule.stated, rule.inferred]);
            both.map(|deadline| deadline.map(|it| it.until).filter(|until| *until > now))
        };
        for rule in self.brakes.rules.live(now).chain(brakes.rules.live(now)) {
            let [old, new] =
                [&self.brakes.rules, &brakes.rules].map(|it| deadlines(it, &rule.origin));
            if old != new {
                let history = self.history.entry(rule.origin.clone()).or_default();
                if old[0] > new[0] || old[1] > new[1] {
                    history.cleared = now;
                }
                if let Some(until) = new[0].max(new[1]) {
                    (history.set, history.matters_until) = (now, history.matters_until.max(until));
                }
            }
        }
        self.brakes = brakes;
        self.begin_counting(now);
        self.history.retain(|_, history| history.matters_until > now);
    }

    fn learn_counts(&mut self, copy: &Self, now: Moment) {
        let is_same_count = self.counting_since == copy.counting_since;
        let began = if self.counting_since == Moment::EPOCH { now } else { self.counting_since };
        let lost = self.counts_learned_until..began;
        for (host, theirs) in copy.brakes.tallies.iter().filter(|(_, it)| !it.is_spent(now)) {
            let own = self.brakes.tallies.entry(host.clone()).or_default();
            if !is_same_count {
                self.counts_learned_until =
                    self.counts_learned_until.max(own.add_lost(theirs, &lost));
            } else if theirs.is_ahead_of(own) {
                own.clone_from(theirs);
            }
        }
        self.begin_counting(now);
    }

    fn begin_counting(&mut self, now: Moment) {
        if self.counting_since == Moment::EPOCH && !self.brakes.tallies.is_empty() {
            self.counting_since = now;
        }
    }

    pub fn was_cleared(&self, origin: &Origin) -> bool {
        self.history.get(origin).is_some_and(|history| history.cleared >= history.set)
    }

    pub fn is_empty(&self) -> bool {
        self.history.is_empty() && self.brakes.tallies.is_empty()
    }

    /// Until when some copy may need to hear what this knows of pauses.
    pub fn matters_until(&self) -> Moment {
        self.history.values().map(|history| history.matters_until).max().unwrap_or_default()
    }

    /// Whether a machine's copy is worth replacing with this.
    pub fn outdates(&self, copy: &Self) -> bool {
        self.history != copy.history
            || self.counting_since != copy.counting_since
            || self.brakes.has_counted_well_past(&copy.brakes)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::pace::rule::Deadline;
    use crate::pace::{Cause, Trigger, parse_url};

    fn at(second: u64) -> Moment {
        Moment::EPOCH + Duration::from_secs(second)
    }

    fn origin() -> Origin {
        Origin::of(&parse_url("example.com").unwrap())
    }

    /// The record after its origin is paused `until` then, or else cleared.
    fn changed(record: &Record, now: u64, until: Option<u64>) -> Record {
        let (mut record, mut brakes) = (record.clone(), Brakes::default());
        let cause = Cause { status: 429, trigger: Trigger::RetryAfter };
        brakes.rules.entry(&origin(), at(now)).stated =
            until.map(|it| Deadline { until: at(it), cause });
        record.change_to(brakes, at(now));
        record
    }

    #[test]
    fn an_empty_server_learns_the_same_from_copies_in_any_order() {
        let paused = changed(&Record::default(), 1, Some(900));
        let forgotten = changed(&paused, 2, None);
        let paused_anew = changed(&forgotten, 3, Some(100));
        let unaware = changed(&Record::default(), 4, Some(50));
        for (copies, until) in [
            ([&paused, &Record::default()], Some(900)),
            ([&paused, &forgotten], None),
            ([&paused, &paused_anew], Some(100)),
            ([&paused, &unaware], Some(900)),
            ([&forgotten, &unaware], Some(50)),
        ] {
            for order in [[0, 1, 0], [1, 0, 1]] {
                let mut server = Record::default();
                order.into_iter().for_each(|index| server.learn(copies[index], at(10)));
                assert_eq!(
                    server.brakes.rules.deadline(&origin(), at(10)),
                    until.map(at),
                    "{copies:?}"
                );
            }
        }
    }
}
