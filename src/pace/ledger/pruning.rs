//! When a queue leaves the ledger, and when the ledger is next searched for those that can.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Queues;
use crate::pace::moment::Moment;
use crate::pace::queue::Queue;

const IDLE: Duration = Duration::from_secs(3600);
/// In a file of more bytes than this, a queue goes as soon as its gap has passed.
pub const CROWDED: u64 = 16 << 10;
/// Pruning is slow in a large file. It also finds damage, so it isn't put off for long.
const SOONEST: Duration = Duration::from_secs(1);
const LATEST: Duration = Duration::from_secs(60);

/// Drops what has lapsed from the queue, and says whether the rest is worth its line.
pub fn keeps(queue: &mut Queue, now: Moment, file_size: u64) -> bool {
    queue.expire(now);
    !queue.is_spent(now, idle(file_size))
}

fn idle(file_size: u64) -> Duration {
    if file_size > CROWDED { Duration::ZERO } else { IDLE }
}

/// The default is due at once.
#[derive(Default, Serialize, Deserialize)]
pub struct NextPruning {
    at: Moment,
    or_above_bytes: u64,
}

impl NextPruning {
    pub fn after(kept: &Queues, now: Moment, old_size: u64, new_size: u64) -> Self {
        let first_to_go = kept.values().map(|queue| queue.matters_until(idle(old_size))).min();
        Self {
            at: first_to_go.unwrap_or(now).clamp(now + SOONEST, now + LATEST),
            or_above_bytes: CROWDED + 2 * new_size,
        }
    }

    pub fn is_due(&self, now: Moment, file_size: u64) -> bool {
        // Too far ahead means that the clock has stepped back.
        !(now..=now + LATEST).contains(&self.at) || file_size > self.or_above_bytes
    }
}
