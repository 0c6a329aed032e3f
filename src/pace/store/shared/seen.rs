//! This machine's copy of what the server has told it of a site.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::disk::{self, Lock};
use crate::pace::moment::{Moment, Skew};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Seen {
    pub record: Record,
    /// How far the server's clock was ahead of this machine's.
    pub skew: Skew,
}

impl Seen {
    /// The server has the original, so a damaged copy counts as none.
    pub fn read(path: &Path) -> Self {
        fs::read(path).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
    }

    /// Adds to the file, which another process may have changed since it was read.
    pub fn write(mut self, path: &Path) -> std::io::Result<()> {
        let _lock = Lock::beside(path, Duration::from_secs(2))?;
        self.record.learn(&Self::read(path).record, Moment::now().shifted(self.skew));
        if self.record.matters_until() == Moment::EPOCH && self.record.brakes.tallies.is_empty() {
            let _ = [path, &disk::beside(path, "lock")].map(fs::remove_file);
            return Ok(());
        }
        disk::replace(path, &serde_json::to_vec(&self)?)
    }
}
