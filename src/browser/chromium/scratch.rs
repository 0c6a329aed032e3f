//! The folder that holds a browser's throw-away files.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use tempfile::TempDir;

use crate::disk::Lock;

const PREFIX: &str = "harnery-";
/// A file in the folder, which is locked for as long as the folder's owner lives.
const OWNER: &str = "owner.lock";
/// Chromium puts a socket 45 bytes below `TMPDIR`, and a socket's path may have about a hundred.
const LONGEST_TMPDIR: usize = 50;

pub struct Scratch {
    folder: TempDir,
    lock: Lock,
}

/// Where to make the folder, best first. A later one is for a browser that can't see an earlier.
pub fn parents(browser: &Path) -> Vec<PathBuf> {
    // A profile in memory starts faster, and its cookies never touch a disk.
    const MEMORY: &str = "/dev/shm";
    let has_room = rustix::fs::statvfs(MEMORY).is_ok_and(|fs| fs.f_bavail * fs.f_frsize > 2 << 30);
    let is_writable = rustix::fs::access(MEMORY, rustix::fs::Access::WRITE_OK).is_ok();
    let is_in_memory = has_room && is_writable && env::var_os("TMPDIR").is_none();
    let usual = if is_in_memory { MEMORY.into() } else { env::temp_dir() };
    // Ubuntu's Chromium is a snap, with a /dev/shm and a /tmp of its own.
    let snaps = env::home_dir().map(|home| home.join("snap/chromium/common"));
    let is_known_snap = (browser.starts_with("/snap") || browser.ends_with("chromium-browser"))
        && snaps.as_ref().is_some_and(|folder| folder.is_dir());
    let mut parents: Vec<_> = [usual].into_iter().chain(snaps).collect();
    if is_known_snap {
        parents.reverse();
    }
    parents
}

impl Scratch {
    pub fn create(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        let folder = builder
            .prefix(PREFIX)
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir_in(parent)?;
        // It gets its name only once it is locked, so that the folder never looks abandoned.
        let draft = folder.path().join("draft");
        let lock = Lock::on(&draft, Duration::ZERO)?;
        fs::rename(draft, folder.path().join(OWNER))?;
        Ok(Self { folder, lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Has a program keep its temporary files here.
    pub fn lend_to(&self, program: &mut Command) {
        program.env("BREAKPAD_DUMP_LOCATION", self.path()).env("TMPDIR", self.path());
        if self.path().as_os_str().len() > LONGEST_TMPDIR {
            program.current_dir(self.path()).env("TMPDIR", ".");
        }
    }

    pub fn leave_to_watchdog(self) -> Lock {
        let _ = self.folder.keep();
        self.lock
    }
}

/// Removes the folders of this user's browsers that were killed along with their watchdogs.
pub fn clear_abandoned(parent: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && folder.uid() == user);
        let owner = is_ours.then(|| fs::File::open(entry.path().join(OWNER)).ok()).flatten();
        if owner.is_some_and(|owner| fd_lock::RwLock::new(owner).try_write().is_ok()) {
            // What stays is tried again by the next browser.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
