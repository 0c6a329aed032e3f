//! The hidden file in which an output grows until it is whole.
//!
//! Its writer holds a lock on it, so a draft that can be locked was left by a killed process.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use crate::disk::try_lock;
use crate::text::fingerprint;

const PREFIX: &str = ".harnery-";
const SUFFIX: &str = ".part";

pub struct Draft {
    pub file: File,
    pub path: PathBuf,
    pub is_new: bool,
}

impl Draft {
    /// The target's own draft, new or as an earlier run left it. If that is in use, any other.
    pub fn claim(target: &Path) -> io::Result<Self> {
        let named = |id: String| target.with_file_name(format!("{PREFIX}{id}{SUFFIX}"));
        let mut path =
            named(fingerprint(&target.file_name().unwrap_or_default().to_string_lossy()));
        let is_taken = |error: io::Error| error.kind() == ErrorKind::WouldBlock;
        loop {
            let claimed = match File::create_new(&path) {
                // A file system without locks has no sweeper to fear either.
                Ok(file) if try_lock(&file).is_err_and(is_taken) => None,
                Ok(file) => Some(Self { file, path, is_new: true }).filter(Self::is_in_place),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => Self::abandoned(path),
                Err(error) => return Err(error),
            };
            match claimed {
                Some(draft) => return Ok(draft),
                None => path = named(format!("{:016x}", fastrand::u64(..))),
            }
        }
    }

    /// The name can be foreseen, so in a shared folder it may be someone else's link or pipe.
    fn abandoned(path: PathBuf) -> Option<Self> {
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
        let file = OpenOptions::new().write(true).custom_flags(flags).open(&path).ok()?;
        let about = file.metadata().ok()?;
        let is_ours = about.uid() == rustix::process::geteuid().as_raw() && about.nlink() == 1;
        (about.is_file() && is_ours && try_lock(&file).is_ok())
            .then_some(Self { file, path, is_new: false })
            .filter(Self::is_in_place)
    }

    /// Until it was locked, another process could publish or remove it.
    fn is_in_place(&self) -> bool {
        matches!((self.file.metadata(), self.path.symlink_metadata()), (Ok(a), Ok(b)) if a.ino() == b.ino())
    }

    /// Where a draft that can be resumed says what it is a part of.
    pub fn label_path(&self) -> PathBuf {
        self.path.with_extension("resume")
    }
}

/// Removes the drafts that killed processes left in a folder, but for those that can be resumed.
pub fn clear_abandoned_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_draft = |name: &str| name.starts_with(PREFIX) && name.ends_with(SUFFIX);
        if entry.file_name().to_str().is_some_and(is_draft)
            && let Some(draft) = Draft::abandoned(entry.path())
            && !draft.label_path().exists()
        {
            let _ = fs::remove_file(&draft.path);
        }
    }
}
