//! The store of one machine: a folder in which each site has files and locks of its own.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};

use super::first_release::{FirstReleaseRules, RulesBySite};
use super::site_files::{LockedQueue, QueueFile, SavedBrakes, SiteFiles};
use super::sweep::Sweeper;
use super::{Change, Store, StoreError, StoreErrorKind};
use crate::pace::moment::Moment;
use crate::pace::rule::Rule;
use crate::pace::site::Site;
use crate::pace::state::SiteState;
use crate::sync::Guarded;

/// How long the holder of a queue's lock may make no progress before it counts as stuck.
const QUEUE_PATIENCE: Duration = Duration::from_millis(500);
/// The holder of the rules' lock is syncing, which can take seconds.
const SYNC_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct FileStore {
    folder: PathBuf,
    first_release: FirstReleaseRules,
    sweeper: Sweeper,
    /// Brakes that a queue's file wouldn't take.
    unshared: Mutex<HashMap<Site, SavedBrakes>>,
}

impl FileStore {
    pub fn new(folder: PathBuf) -> Self {
        let first_release = FirstReleaseRules::new(folder.join("rules.json"));
        let sweeper = Sweeper::new(folder.clone());
        Self { folder, first_release, sweeper, unshared: Mutex::default() }
    }

    /// Migrates the first release's rules, and returns those that it couldn't.
    fn unmigrated(&self) -> Result<RulesBySite, String> {
        let merge = |site: &Site, rules: &[Rule]| {
            self.commit(site, &mut |state, now| state.brakes.rules.merge(rules, now)).is_ok()
        };
        self.first_release.migrate(merge).map_err(|damage| with_advice(&damage, "--all"))
    }

    /// The site's state, when its brakes changed, and their lasting copy.
    fn load(
        &self,
        site: &Site,
        files: &SiteFiles,
        file: QueueFile,
    ) -> (SiteState, Moment, Option<SavedBrakes>) {
        let lasting = files.read_rules();
        let damage = lasting.as_ref().err().map(|damage| with_advice(damage, site.as_str()));
        let (lasting, unshared) =
            (lasting.unwrap_or_default(), self.unshared.guard().get(site).cloned());
        let (state, changed_at) = file.into_state([unshared, lasting.clone()]);
        (SiteState { damage, ..state }, changed_at, lasting)
    }

    fn commit(&self, site: &Site, change: Change) -> Result<(), StoreError> {
        let files = SiteFiles::of(&self.folder, site);
        let locked = LockedQueue::open(&files, QUEUE_PATIENCE);
        let file = locked.as_ref().map_or_else(|_| files.peek_queue(), LockedQueue::read);
        let (mut state, mut changed_at, lasting) = self.load(site, &files, file);
        let (before, now) = (state.brakes.clone(), Moment::now());
        state.is_snapshot = locked.is_err();
        change(&mut state, now);
        let has_changed = state.brakes != before;
        if has_changed {
            changed_at = now.max(changed_at + Duration::from_micros(1));
        }
        let lasting = lasting.map(|copy| copy.brakes).unwrap_or_default();
        let is_due = state.brakes.outdate(&lasting);
        let is_own_to_sync = state.brakes.rules != before.rules || !before.outdate(&lasting);
        let saved = SavedBrakes::new(state.brakes, changed_at);

        let file = QueueFile { queue: state.queue, saved: Some(saved.clone()) };
        let shared = locked.and_then(|locked| write_in_place(&locked, file));
        if shared.is_err() && has_changed {
            self.unshared.guard().insert(site.clone(), saved.clone());
        }
        // The lock is free by now, so a slow sync holds nobody. A copy that an earlier process
        // failed to make is made too, if nobody else is at it.
        let patience = if is_own_to_sync { SYNC_PATIENCE } else { Duration::ZERO };
        let synced = if is_due { files.write_rules(&saved, patience) } else { Ok(()) };

        shared.map_err(|error| {
            let is_full = matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
            let kind = if is_full { StoreErrorKind::Full } else { StoreErrorKind::Unshared };
            StoreError { kind, message: format!("cannot write {}: {error}", files.queue.display()) }
        })?;
        synced.or_else(|error| if is_own_to_sync { Err(error) } else { Ok(()) }).map_err(|error| {
            StoreError { kind: StoreErrorKind::Unsynced, message: format!("{error:#}") }
        })
    }
}

/// On a full disk the tickets make room for the brakes. Their holders bring them back.
fn write_in_place(locked: &LockedQueue, mut file: QueueFile) -> io::Result<()> {
    locked.write(&file).or_else(|_| {
        file.queue.tickets.clear();
        locked.write(&file)
    })
}

fn with_advice(damage: &anyhow::Error, operand: &str) -> String {
    format!("{damage:#}; mend it, or discard it with `harnery pace forget {operand}`")
}

/// Adds what the first release's file holds for a site, while that file is still there.
fn overlay(old: &Result<RulesBySite, String>, site: &Site, state: &mut SiteState, now: Moment) {
    match old {
        Ok(old) => old.get(site).into_iter().for_each(|rules| state.brakes.rules.merge(rules, now)),
        Err(damage) => state.damage = Some(damage.clone()),
    }
}

impl Store for FileStore {
    fn read(&self, site: &Site) -> (SiteState, Moment) {
        let (old, files) = (self.unmigrated(), SiteFiles::of(&self.folder, site));
        let ((mut state, ..), now) = (self.load(site, &files, files.peek_queue()), Moment::now());
        overlay(&old, site, &mut state, now);
        (state, now)
    }

    fn update(&self, site: &Site, change: Change) -> Result<(), StoreError> {
        let old = self.unmigrated();
        self.sweeper.note_use();
        self.commit(site, &mut |state, now| {
            overlay(&old, site, state, now);
            change(state, now);
        })
    }

    fn sites(&self) -> (Vec<Site>, Option<String>) {
        let old = self.unmigrated();
        let mut sites = SiteFiles::sites_in(&self.folder);
        sites.extend(old.iter().flat_map(HashMap::keys).cloned());
        (sites, old.err())
    }

    fn discard_damaged(&self, site: Option<&Site>) -> Result<bool> {
        let path = match site.map(|site| SiteFiles::of(&self.folder, site)) {
            Some(files) if files.read_rules().is_err() => files.rules,
            None if self.unmigrated().is_err() => self.first_release.path().into(),
            _ => return Ok(false),
        };
        std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        Ok(true)
    }
}
