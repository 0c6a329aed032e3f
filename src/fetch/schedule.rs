//! Hands work to threads when it is due, so that nothing which waits holds a thread.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::sync::Guarded;

#[derive(Clone, Copy)]
pub enum Urgency {
    /// It holds a place in a queue, so others are waiting for it to move.
    Queued,
    Resting,
}

pub struct Schedule<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    /// One map for each urgency. The number keeps items of one instant apart and in order.
    waiting: [BTreeMap<(Instant, u64), T>; 2],
    added: u64,
    in_hand: usize,
    /// Waking is a system call, which is worth skipping when nobody sleeps.
    sleepers: usize,
    is_open: bool,
    stopped: bool,
}

impl<T> Schedule<T> {
    pub fn new() -> Self {
        let state = State {
            waiting: Default::default(),
            added: 0,
            in_hand: 0,
            sleepers: 0,
            is_open: false,
            stopped: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// From `serve`'s `work`, the thread is about to look for more, so nobody needs waking. Any
    /// other caller follows it with [`Self::wake`].
    pub fn add(&self, item: T, delay: Duration, urgency: Urgency) {
        let mut state = self.state.guard();
        state.added += 1;
        let key = (Instant::now() + delay, state.added);
        state.waiting[urgency as usize].insert(key, item);
    }

    /// Runs `work`, which may add more, on each item as it falls due, until none is left.
    pub fn serve(&self, mut work: impl FnMut(T)) {
        let mut state = self.state.guard();
        while let Some(item) = self.next(state) {
            work(item);
            state = self.state.guard();
            state.in_hand -= 1;
        }
        self.changed.notify_all();
    }

    pub fn wake(&self) {
        self.changed.notify_one();
    }

    /// While it is open, `serve` waits for more when it has nothing left.
    pub fn set_open(&self, is_open: bool) {
        self.state.guard().is_open = is_open;
        self.changed.notify_all();
    }

    pub fn stop(&self) {
        self.state.guard().stopped = true;
        self.changed.notify_all();
    }

    fn next(&self, mut state: MutexGuard<State<T>>) -> Option<T> {
        loop {
            let now = Instant::now();
            let first_due =
                |items: &BTreeMap<(Instant, u64), T>| items.keys().next().map(|key| key.0);
            let soonest = state.waiting.iter().filter_map(first_due).min();
            if state.stopped || (soonest.is_none() && state.in_hand == 0 && !state.is_open) {
                return None;
            }
            let ready = state
                .waiting
                .iter_mut()
                .find(|items| first_due(items).is_some_and(|due| due <= now));
            if let Some((_, item)) = ready.and_then(BTreeMap::pop_first) {
                state.in_hand += 1;
                // This thread may have been the one that was watching the clock.
                if state.sleepers > 0 && state.waiting.iter().any(|items| !items.is_empty()) {
                    self.changed.notify_one();
                }
                return Some(item);
            }
            let nap = soonest.map_or(Duration::from_secs(3600), |due| due - now);
            state.sleepers += 1;
            state = self.changed.wait_timeout(state, nap).unwrap_or_else(PoisonError::into_inner).0;
            state.sleepers -= 1;
        }
    }
}
