//! Sharing the state between threads.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::State;
use crate::sync::Guarded;

/// The state, with a way to sleep until it changes.
#[derive(Clone)]
pub struct Monitor(Arc<(Mutex<State>, Condvar)>);

impl Monitor {
    pub fn new(state: State) -> Self {
        Self(Arc::new((Mutex::new(state), Condvar::new())))
    }

    pub fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.0.0.guard())
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.0.0.guard());
        self.0.1.notify_all();
        result
    }

    /// Sleeps until `holds`, or for `limit`. Says whether it holds.
    pub fn wait_for(&self, limit: Duration, mut holds: impl FnMut(&State) -> bool) -> bool {
        let (state, changed) = &*self.0;
        let waited = changed.wait_timeout_while(state.guard(), limit, |state| !holds(state));
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }
}
