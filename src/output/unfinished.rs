//! The drafts to remove if the process is interrupted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once, PoisonError, RwLock, RwLockReadGuard};
use std::{fs, mem};

use super::interrupt::on_interrupt;
use crate::sync::Guarded;

static DRAFTS: RwLock<Mutex<BTreeSet<PathBuf>>> = RwLock::new(Mutex::new(BTreeSet::new()));

/// An interrupt waits for it, so that a draft and the list change together. Threads don't.
pub struct Unfinished(RwLockReadGuard<'static, Mutex<BTreeSet<PathBuf>>>);

impl Unfinished {
    pub fn hold() -> Self {
        static CLEANUP: Once = Once::new();
        CLEANUP.call_once(|| on_interrupt(remove_all));
        Self(DRAFTS.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn add(&self, draft: &Path) {
        self.0.guard().insert(draft.into());
    }

    pub fn forget(&self, draft: &Path) {
        self.0.guard().remove(draft);
    }
}

fn remove_all() {
    let drafts = DRAFTS.write().unwrap_or_else(PoisonError::into_inner);
    for draft in drafts.guard().iter() {
        let _ = fs::remove_file(draft);
    }
    // The lock stays taken, so that no other thread starts a draft before the process ends.
    mem::forget(drafts);
}
