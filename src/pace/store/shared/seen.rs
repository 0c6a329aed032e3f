//! This machine's copy of what the server has told it of a site.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::disk::{self, Lock};
use crate::pace::moment::{Moment, Skew};
use crate::pace::rules::Rules;
use crate::pace::state::SiteState;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Seen {
    pub record: Record,
    /// How far the server's clock was ahead of this machine's.
    pub skew: Skew,
    pub passed_on: PassedOn,
}

/// What the machine's own gate knew when the server last heard of it. It isn't told again, which
/// would bring back what has been forgotten since.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PassedOn {
    pub rules: Rules,
    pub next_turn: Option<Moment>,
}

impl PassedOn {
    pub fn of(own: &SiteState) -> Self {
        Self { rules: own.brakes.rules.clone(), next_turn: own.queue.next_turn() }
    }

    /// The part of the own gate's state that is new.
    pub fn news_in(&self, own: &SiteState) -> SiteState {
        let mut news = own.clone();
        news.brakes.rules.revert_unchanged(&self.rules, &Rules::default());
        if own.queue.next_turn() == self.next_turn {
            news.queue.forget();
        }
        news
    }
}

impl Seen {
    /// The server has the original, so a damaged copy counts as none.
    pub fn read(path: &Path) -> Self {
        fs::read(path).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
    }

    /// Whether it is worth the place of `old` on the disk.
    pub fn outdates(&self, old: &Self) -> bool {
        self.record.outdates(&old.record)
            || self.passed_on != old.passed_on
            || (self.skew.is_far_from(old.skew) && !old.record.is_empty())
    }

    /// Adds to the file, which another process may have changed since it was read.
    pub fn write(mut self, path: &Path) -> std::io::Result<()> {
        let _lock = Lock::beside(path, Duration::from_secs(2))?;
        self.record.learn(&Self::read(path).record, Moment::now().shifted(self.skew));
        if self.record.is_empty() && self.passed_on == PassedOn::default() {
            let _ = [path, &disk::beside(path, "lock")].map(fs::remove_file);
            return Ok(());
        }
        disk::replace(path, &serde_json::to_vec(&self)?)
    }
}
