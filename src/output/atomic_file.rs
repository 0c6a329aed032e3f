//! An output file that appears whole or not at all.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{Access, CWD, RenameFlags, access, renameat_with};

use super::draft::Draft;
use super::unfinished::Unfinished;
use crate::disk;

/// Names for files that are already open, whose other writers a rename would cut off.
const OPEN_FILES: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

/// Written under a hidden name beside its target. Dropping it, or Ctrl-C, removes that, unless it
/// has a label by which to resume it.
pub struct AtomicFile {
    sink: Sink,
    target: PathBuf,
    may_replace: bool,
    /// Until then, the draft holds what an earlier run left.
    has_begun: bool,
    label: Option<String>,
    is_published: bool,
}

enum Sink {
    Draft(Draft),
    /// A device or a pipe, which is written directly.
    Stream(File),
}

impl AtomicFile {
    pub fn create(target: &Path) -> Result<Self> {
        Self::open(target).with_context(|| cannot_write(target))
    }

    /// One that never takes the place of a file or follows a link. [`Self::rename`] names it.
    pub fn create_new_in(folder: &Path) -> Result<Self> {
        Self::draft(folder.join("download"), false).with_context(|| cannot_write(folder))
    }

    /// Writes a file in one go, and returns its name.
    pub fn save(target: &Path, contents: &[u8]) -> Result<String> {
        let mut file = Self::create(target)?;
        file.write(contents)?;
        file.publish()
    }

    /// Makes the target's folder, and checks that it can be written.
    pub fn prepare_folder(target: &Path) -> Result<()> {
        // The dot fails for anything but a folder.
        let check = |folder: &Path| Ok(access(folder.join("."), Access::WRITE_OK)?);
        let prepare = |it| check(it).or_else(|_| fs::create_dir_all(it).and_then(|()| check(it)));
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
        folder.map_or(Ok(()), prepare).with_context(|| cannot_write(target))
    }

    fn open(target: &Path) -> io::Result<Self> {
        let existing = fs::metadata(target).ok();
        if let Some(existing) = &existing {
            let is_stream =
                !existing.is_file() || OPEN_FILES.iter().any(|name| target.starts_with(name));
            // A rename would get round a write protection, so the file must open either way.
            let file = OpenOptions::new().append(true).open(target)?;
            if is_stream {
                let (sink, target, label) = (Sink::Stream(file), target.into(), None);
                let (may_replace, has_begun) = (true, true);
                return Ok(Self {
                    sink,
                    target,
                    may_replace,
                    has_begun,
                    label,
                    is_published: false,
                });
            }
        }
        let file = Self::draft(disk::behind_links(target), true)?;
        existing.map_or(Ok(()), |existing| file.set_permissions(existing.permissions()))?;
        Ok(file)
    }

    fn draft(target: PathBuf, may_replace: bool) -> io::Result<Self> {
        let unfinished = Unfinished::hold();
        let draft = Draft::claim(&target)?;
        let label = (!draft.is_new).then(|| fs::read_to_string(draft.label_path()).ok()).flatten();
        if label.is_none() {
            unfinished.add(&draft.path);
        }
        drop(unfinished);
        // A label may have outlived its part, and must not come to describe this one.
        let has_begun = draft.is_new && !draft.label_path().exists();
        let sink = Sink::Draft(draft);
        Ok(Self { sink, target, may_replace, has_begun, label, is_published: false })
    }

    fn set_permissions(&self, permissions: Permissions) -> io::Result<()> {
        self.as_draft().map_or(Ok(()), |draft| draft.file.set_permissions(permissions))
    }

    pub fn make_private(&self) -> Result<()> {
        self.set_permissions(Permissions::from_mode(0o600)).with_context(|| self.cannot_write())
    }

    /// Gives it another name in the same folder.
    pub fn rename(&mut self, name: &str) -> &Path {
        self.target.set_file_name(name);
        &self.target
    }

    fn as_draft(&self) -> Option<&Draft> {
        if let Sink::Draft(draft) = &self.sink { Some(draft) } else { None }
    }

    /// Where it is growing. `None` for a device or a pipe.
    pub fn draft_path(&self) -> Option<&Path> {
        self.as_draft().map(|draft| &*draft.path)
    }

    /// The label and the length of what an earlier run left to be resumed.
    pub fn earlier_part(&self) -> Option<(&str, u64)> {
        Some((self.label.as_deref()?, self.as_draft()?.file.metadata().ok()?.len()))
    }

    /// Keeps this many bytes of the earlier part, and writes on from there.
    pub fn resume_at(&mut self, offset: u64) -> Result<()> {
        self.has_begun = true;
        let Some(Draft { file, .. }) = self.as_draft() else { return Ok(()) };
        let moved = file.set_len(offset).and_then(|()| (&*file).seek(SeekFrom::Start(offset)));
        moved.map(drop).with_context(|| self.cannot_write())
    }

    /// Drops any earlier part. With a label, what is written from now on outlives a failure.
    pub fn begin(&mut self, label: Option<String>) -> Result<()> {
        // In this order, no label ever describes another version's bytes.
        self.resume_at(0)?;
        let Sink::Draft(draft) = &self.sink else { return Ok(()) };
        let unfinished = Unfinished::hold();
        let _ = fs::remove_file(draft.label_path());
        unfinished.add(&draft.path);
        self.label = None;
        if let Some(label) = label {
            let file = File::create_new(draft.label_path());
            file.and_then(|mut file| file.write_all(label.as_bytes()))
                .with_context(|| self.cannot_write())?;
            unfinished.forget(&draft.path);
            self.label = Some(label);
        }
        Ok(())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if !self.has_begun {
            self.begin(None)?;
        }
        let (Sink::Draft(Draft { file, .. }) | Sink::Stream(file)) = &mut self.sink;
        file.write_all(bytes).with_context(|| self.cannot_write())
    }

    /// Returns its name.
    pub fn publish(mut self) -> Result<String> {
        self.write(&[])?;
        if let Some(draft) = self.as_draft() {
            let unfinished = Unfinished::hold();
            if self.label.is_some() {
                let _ = fs::remove_file(draft.label_path());
            }
            // As soon as it has moved, its name may be another draft's.
            unfinished.forget(&draft.path);
            let (from, to) = (&draft.path, &self.target);
            let moved =
                if self.may_replace { fs::rename(from, to) } else { rename_to_new(from, to) };
            moved.with_context(|| self.cannot_write())?;
        }
        self.is_published = true;
        Ok(self.target.display().to_string())
    }

    fn cannot_write(&self) -> String {
        cannot_write(&self.target)
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        let is_useless = !self.is_published && self.label.is_none();
        if let Some(path) = self.draft_path().filter(|_| is_useless) {
            let unfinished = Unfinished::hold();
            unfinished.forget(path);
            let _ = fs::remove_file(path);
        }
    }
}

fn rename_to_new(from: &Path, to: &Path) -> io::Result<()> {
    // Some file systems have only one of the two ways.
    renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE)
        .or_else(|_| fs::hard_link(from, to).and_then(|()| fs::remove_file(from)))
}

fn cannot_write(target: &Path) -> String {
    format!("cannot write {}", target.display())
}
