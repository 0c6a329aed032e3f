//! Mutexes without the ceremony of poisoning: a panic ends the process.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub trait Guarded<T> {
    fn guard(&self) -> MutexGuard<'_, T>;
}

impl<T> Guarded<T> for Mutex<T> {
    fn guard(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
