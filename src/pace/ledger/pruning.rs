//! When a queue leaves the ledger, and when the ledger is next searched for those that can.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Queues;
use crate::pace::moment::Moment;
use crate::pace::queue::Queue;

const IDLE: Duration = Duration::from_secs(3600);
/// With more sites than this, a queue goes as soon as its gap has passed.
const CROWD: usize = 128;
/// Pruning is slow in a large file. It also clears out damaged lines, so it isn't put off for long.
const SOONEST: Duration = Duration::from_secs(1);
const LATEST: Duration = Duration::from_secs(60);
const SPARE_BYTES: u64 = 16 << 10;

/// What the last pruning left for the changes after it. The default has the next due at once.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pruning {
    is_crowded: bool,
    next_at: Moment,
    or_above_bytes: u64,
}

impl Pruning {
    pub fn run(queues: &mut Queues, now: Moment) -> Self {
        let mut pruning = Self { is_crowded: queues.len() > CROWD, ..Self::default() };
        queues.retain(|_, queue| pruning.keeps(queue, now));
        let first_to_go = queues.values().map(|queue| queue.matters_until(pruning.idle())).min();
        pruning.next_at = first_to_go.unwrap_or(now).clamp(now + SOONEST, now + LATEST);
        pruning
    }

    /// Has the next one come sooner if the file doubles from this size.
    pub fn leaving(self, bytes: usize) -> Self {
        Self { or_above_bytes: SPARE_BYTES + 2 * bytes as u64, ..self }
    }

    pub fn is_due(self, now: Moment, file_size: u64) -> bool {
        // Too far ahead means that the clock has stepped back.
        !(now..=now + LATEST).contains(&self.next_at) || file_size > self.or_above_bytes
    }

    /// Drops what has lapsed from the queue, and says whether the rest is worth its line.
    pub fn keeps(self, queue: &mut Queue, now: Moment) -> bool {
        queue.expire(now);
        !queue.is_spent(now, self.idle())
    }

    fn idle(self) -> Duration {
        if self.is_crowded { Duration::ZERO } else { IDLE }
    }
}
