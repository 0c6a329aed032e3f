//! The lock beside a shared file.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// How long one holder may keep a lock before it counts as stuck.
const PATIENCE: Duration = Duration::from_millis(500);
const FIRST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(20);

/// Held until dropped. The kernel frees the lock of a process that dies.
pub struct Lock(pub(super) File);

impl Lock {
    /// Takes `PATH.lock`, or fails with `TimedOut` if its holder is stuck.
    ///
    /// A lock is not stuck while the file that it guards keeps changing. Giving up on one that is
    /// merely busy would let a crowd of waiters past each other.
    pub fn beside(path: &Path) -> io::Result<Self> {
        let file = super::open_private(&super::beside(path, "lock"))?;
        let mut nap = FIRST_NAP;
        let mut last_change = None;
        let mut give_up_at = Instant::now() + PATIENCE;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => {}
            }
            let change = fs::metadata(path).and_then(|file| file.modified()).ok();
            if change != last_change {
                last_change = change;
                give_up_at = Instant::now() + PATIENCE;
            } else if Instant::now() >= give_up_at {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "its lock is stuck"));
            }
            thread::sleep(nap);
            nap = LONGEST_NAP.min(nap * 3 / 2);
        }
    }
}
