//! Removes the files of spent sites, apart from any turn: when a process has done its work, and
//! on a thread of its own in one that runs for long.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use super::site_files::{LockedQueue, SiteFiles};
use crate::disk;
use crate::pace::moment::Moment;
use crate::sync::Guarded;

const EVERY: Duration = Duration::from_secs(10);
/// Among few sites, one stays this long, in case the next process keeps a longer gap than the last.
const IDLE: Duration = Duration::from_secs(3600);
const FEW_SITES: usize = 128;

#[derive(Debug)]
pub struct Sweeper {
    folder: PathBuf,
    /// `None` until this process has changed something.
    next: Mutex<Option<Instant>>,
}

impl Sweeper {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, next: Mutex::default() }
    }

    pub fn note_use(&self) {
        let (mut next, now) = (self.next.guard(), Instant::now());
        if next.take_if(|next| *next <= now).is_some() {
            let folder = self.folder.clone();
            let _ = thread::Builder::new().spawn(move || sweep_if_due(&folder));
        }
        next.get_or_insert(now + EVERY);
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        if self.next.guard().is_some() {
            sweep_if_due(&self.folder);
        }
    }
}

fn sweep_if_due(folder: &Path) {
    let marker = folder.join("swept");
    let age = fs::metadata(&marker).and_then(|file| file.modified()).map(|at| at.elapsed());
    let is_due = !matches!(age, Ok(Ok(age)) if age < EVERY);
    if is_due && disk::open(&marker).and_then(|file| file.set_modified(SystemTime::now())).is_ok() {
        sweep(folder);
    }
}

/// Looks at sites in random order, for as long as enough of them turn out to be spent.
fn sweep(folder: &Path) {
    let mut sites = SiteFiles::sites_in(folder);
    let idle = if sites.len() > FEW_SITES { Duration::ZERO } else { IDLE };
    fastrand::shuffle(&mut sites);
    let mut misses_left = FEW_SITES;
    for files in sites.iter().map(|site| SiteFiles::of(folder, site)) {
        misses_left = if remove_if_spent(&files, idle) { misses_left + 4 } else { misses_left - 1 };
        if misses_left == 0 {
            return;
        }
    }
}

fn remove_if_spent(files: &SiteFiles, idle: Duration) -> bool {
    let Ok(locked) = LockedQueue::open(files, Duration::ZERO) else { return false };
    let Ok(lasting) = files.read_rules() else { return false };
    let (mut state, _) = locked.read().into_state([lasting, None]);
    state.is_spent(Moment::now(), idle) && files.remove().is_ok()
}
