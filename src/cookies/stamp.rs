//! What the jar's files share.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

/// How long one holder may keep a lock. Nothing is ever written without it.
pub const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// Tells one version of a file from the next.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp([i128; 4]);

impl Stamp {
    /// `None` if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self([
            file.ino().into(),
            file.size().into(),
            file.ctime().into(),
            file.ctime_nsec().into(),
        ]))
    }
}
