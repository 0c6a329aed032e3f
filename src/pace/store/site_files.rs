//! The two files of one site.
//!
//! `queues/SITE.json` holds all of its state. It is its own lock, and is written in place, which
//! needs neither a sync nor new space. `rules/SITE.json` is a lasting copy of the brakes, replaced
//! by rename. Of the two copies, the newer counts.

use std::collections::BTreeSet;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::disk::{self, Lock};
use crate::pace::moment::Moment;
use crate::pace::queue::Queue;
use crate::pace::site::Site;
use crate::pace::state::{Brakes, SiteState};
use crate::text::input;

const FOLDERS: [&str; 2] = ["queues", "rules"];
const VERSION: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedBrakes {
    version: u32,
    #[serde(rename = "changed_at_us")]
    pub changed_at: Moment,
    pub brakes: Brakes,
}

impl SavedBrakes {
    pub fn new(brakes: Brakes, changed_at: Moment) -> Self {
        Self { version: VERSION, changed_at, brakes }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct QueueFile {
    pub queue: Queue,
    pub saved: Option<SavedBrakes>,
}

impl QueueFile {
    /// The state that it holds, with the newest of its own brakes and the other copies, and when
    /// those changed.
    pub fn into_state(self, others: [Option<SavedBrakes>; 2]) -> (SiteState, Moment) {
        let newest = self.saved.into_iter().chain(others.into_iter().flatten());
        let newest = newest.max_by_key(|copy| copy.changed_at);
        let (brakes, changed_at) = newest.map(|it| (it.brakes, it.changed_at)).unwrap_or_default();
        (SiteState { queue: self.queue, brakes, ..SiteState::default() }, changed_at)
    }
}

pub fn file_name(site: &Site) -> String {
    // No real site has a name that this changes.
    format!("{:.200}.json", site.as_str().replace(['/', '\0'], "_"))
}

/// The sites that have a file in the folder.
pub fn sites_in(folder: &Path) -> impl Iterator<Item = Site> + use<> {
    let site =
        |file: fs::DirEntry| Some(Site::named(file.file_name().to_str()?.strip_suffix(".json")?));
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(site)
}

pub struct SiteFiles {
    pub queue: PathBuf,
    pub rules: PathBuf,
}

impl SiteFiles {
    pub fn of(folder: &Path, site: &Site) -> Self {
        let name = file_name(site);
        let [queue, rules] = FOLDERS.map(|kind| folder.join(kind).join(&name));
        Self { queue, rules }
    }

    pub fn sites_in(folder: &Path) -> Vec<Site> {
        BTreeSet::from_iter(FOLDERS.iter().flat_map(|kind| sites_in(&folder.join(kind))))
            .into_iter()
            .collect()
    }

    /// The queue's file, without its lock. A damaged one counts as empty.
    pub fn peek_queue(&self) -> QueueFile {
        let read = || fs::read(&self.queue).map_or(Ok(None), |json| serde_json::from_slice(&json));
        // A second look gets past a writer that was caught in the act.
        read().or_else(|_| read()).ok().flatten().unwrap_or_default()
    }

    pub fn read_rules(&self) -> Result<Option<SavedBrakes>> {
        let parse = |json: Vec<u8>| {
            let saved: SavedBrakes = serde_json::from_str(&input::decode(&json))?;
            ensure!(saved.version == VERSION, "its format version is not {VERSION}");
            Ok(saved)
        };
        let saved = disk::read(&self.rules)?.map(parse).transpose();
        saved.with_context(|| format!("{} is damaged", self.rules.display()))
    }

    /// A damaged copy stays untouched, and so does a newer one.
    pub fn write_rules(&self, saved: &SavedBrakes, patience: Duration) -> Result<()> {
        let write = || {
            let _lock = Lock::beside(&self.rules, patience)?;
            if self.read_rules()?.is_none_or(|old| old.changed_at < saved.changed_at) {
                disk::replace(&self.rules, &serde_json::to_vec(saved)?)?;
            }
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.rules.display()))
    }

    /// The caller holds the queue's lock. Whoever waits for either lock finds its file gone.
    pub fn remove(&self) -> io::Result<()> {
        let lock_file = disk::beside(&self.rules, "lock");
        if lock_file.exists() || self.rules.exists() {
            let _lock = Lock::beside(&self.rules, Duration::ZERO)?;
            for file in [&self.rules, &disk::beside(&self.rules, "tmp"), &lock_file] {
                let _ = fs::remove_file(file);
            }
        }
        fs::remove_file(&self.queue)
    }
}

/// A queue's file under its lock.
pub struct LockedQueue {
    lock: Lock,
    json: Vec<u8>,
}

impl LockedQueue {
    pub fn open(files: &SiteFiles, patience: Duration) -> io::Result<Self> {
        let lock = Lock::on(&files.queue, patience)?;
        // One that is too large to read is damaged like any other.
        let json = input::whole(lock.file()).unwrap_or_default();
        Ok(Self { lock, json })
    }

    pub fn read(&self) -> QueueFile {
        serde_json::from_slice(&self.json).unwrap_or_default()
    }

    /// Spaces cover what is left of the old text, so that one write does it all.
    pub fn write(&self, contents: &QueueFile) -> io::Result<()> {
        let mut json = serde_json::to_vec(contents)?;
        json.resize(json.len().max(self.json.len()), b' ');
        if json == self.json { Ok(()) } else { self.lock.file().write_all_at(&json, 0) }
    }
}
