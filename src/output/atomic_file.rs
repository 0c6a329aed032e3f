//! An output file that appears whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};

use anyhow::{Context, Result};

use super::interrupt::on_interrupt;
use crate::disk;
use crate::sync::Guarded;

/// Names for files that are already open, whose other writers a rename would cut off.
const OPEN_FILES: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Written under a hidden name beside its target. Dropping it, or Ctrl-C, removes it.
pub struct AtomicFile {
    file: File,
    target: PathBuf,
    /// `None` for a device or a pipe, which is written directly.
    hidden: Option<PathBuf>,
}

impl AtomicFile {
    pub fn create(target: &Path) -> Result<Self> {
        Self::open(target).with_context(|| cannot_write(target))
    }

    /// Writes a file in one go, and returns its name.
    pub fn save(target: &Path, contents: &[u8]) -> Result<String> {
        let mut file = Self::create(target)?;
        file.write(contents)?;
        file.publish()
    }

    /// Makes the target's folder, and checks that it can be written.
    pub fn prepare_folder(target: &Path) -> Result<()> {
        let prepare = |folder: &Path| {
            fs::create_dir_all(folder)?;
            Ok::<_, io::Error>(rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?)
        };
        target.parent().map_or(Ok(()), prepare).with_context(|| cannot_write(target))
    }

    fn open(target: &Path) -> io::Result<Self> {
        let existing = fs::metadata(target).ok();
        if let Some(existing) = &existing {
            let is_stream =
                !existing.is_file() || OPEN_FILES.iter().any(|name| target.starts_with(name));
            // A rename would get round a write protection, so the file must open either way.
            let file = OpenOptions::new().append(true).open(target)?;
            if is_stream {
                return Ok(Self { file, target: target.into(), hidden: None });
            }
        }
        static CLEANUP: Once = Once::new();
        CLEANUP.call_once(|| on_interrupt(remove_unfinished));

        let target = disk::behind_links(target);
        let hidden = target.with_file_name(format!(".harnery-{:016x}.part", fastrand::u64(..)));
        let mut unfinished = UNFINISHED.guard();
        let file = File::create_new(&hidden)?;
        unfinished.insert(hidden.clone());
        drop(unfinished);
        let draft = Self { file, target, hidden: Some(hidden) };
        if let Some(existing) = existing {
            draft.file.set_permissions(existing.permissions())?;
        }
        Ok(draft)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| cannot_write(&self.target))
    }

    /// Returns its name.
    pub fn publish(mut self) -> Result<String> {
        if let Some(hidden) = &self.hidden {
            let mut unfinished = UNFINISHED.guard();
            fs::rename(hidden, &self.target).with_context(|| cannot_write(&self.target))?;
            unfinished.remove(hidden);
            self.hidden = None;
        }
        Ok(self.target.display().to_string())
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        if let Some(hidden) = &self.hidden {
            let _ = fs::remove_file(hidden);
            UNFINISHED.guard().remove(hidden);
        }
    }
}

fn cannot_write(target: &Path) -> String {
    format!("cannot write {}", target.display())
}

fn remove_unfinished() {
    let unfinished = UNFINISHED.guard();
    for hidden in unfinished.iter() {
        let _ = fs::remove_file(hidden);
    }
    // The lock stays taken, so that no other thread starts a draft before the process ends.
    std::mem::forget(unfinished);
}
