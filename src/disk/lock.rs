//! A lock between processes.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{mem, thread};

use super::private;

const FIRST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(20);

/// Locks a file until it is closed, or fails with `WouldBlock`.
pub fn try_lock(file: &File) -> io::Result<()> {
    fd_lock::RwLock::new(file).try_write().map(mem::forget)
}

/// Held until dropped. The kernel frees the lock of a process that dies.
pub struct Lock(File);

impl Lock {
    /// Locks the file itself, or fails with `TimedOut` once it has gone unchanged for `patience`.
    /// Giving up on a lock that is merely busy would let a crowd of waiters past each other.
    pub fn on(path: &Path, patience: Duration) -> io::Result<Self> {
        let mut file = private::open(path)?;
        let (mut nap, mut stalled, mut last_change) = (FIRST_NAP, Duration::ZERO, None);
        loop {
            let locked = try_lock(&file);
            let metadata = file.metadata()?;
            match locked {
                // Its last holder removed it, so the others are now locking a new one.
                _ if metadata.nlink() == 0 => file = private::open(path)?,
                Ok(()) => return Ok(Self(file)),
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                Err(_) if stalled >= patience => {
                    return Err(io::Error::new(ErrorKind::TimedOut, "its lock is stuck"));
                }
                Err(_) => {
                    thread::sleep(nap);
                    // Naps are counted, not the clock, which also runs while this process can't.
                    let before = mem::replace(&mut last_change, metadata.modified().ok());
                    stalled = if before == last_change { stalled + nap } else { Duration::ZERO };
                    nap = LONGEST_NAP.min(nap * 3 / 2);
                }
            }
        }
    }

    /// Locks `PATH.lock`, for a file that is replaced by rename.
    pub fn beside(path: &Path, patience: Duration) -> io::Result<Self> {
        let lock = Self::on(&private::beside(path, "lock"), patience)?;
        // It shows those who wait that the lock is changing hands.
        let _ = lock.0.set_modified(SystemTime::now());
        Ok(lock)
    }

    pub fn file(&self) -> &File {
        &self.0
    }
}
