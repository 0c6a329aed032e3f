//! Everything that the gate knows about one site.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::queue::Queue;
use super::rule::Rules;

#[derive(Clone, Debug, Default)]
pub struct SiteState {
    /// It can be lost at the cost of one gap.
    pub queue: Queue,
    pub brakes: Brakes,
    /// Why there may be more brakes than these, and what to do about it.
    pub damage: Option<String>,
}

/// The part of a site's state that must last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Brakes {
    pub rules: Rules,
}

impl SiteState {
    /// Whether it can no longer hold anyone, and has seen no load for `idle`.
    pub fn is_spent(&mut self, now: Moment, idle: Duration) -> bool {
        self.queue.is_spent(now, idle) && self.brakes.rules.live(now).next().is_none()
    }
}
