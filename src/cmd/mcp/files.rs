//! `--files DIR`: the one folder from which an agent uploads, and to which it downloads.
//!
//! The agent can probably change the folder while we work in it. So no path is checked and then
//! used: each part is opened from the one before, and a symbolic link is never followed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{self, Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{AtFlags, FileType, Mode, OFlags, openat, renameat, statat, unlinkat};

use crate::cli::{Args, flags};
use crate::cmd::options;
use crate::disk::{self, Home};

pub struct Folder {
    root: OwnedFd,
    /// As it was given, and without links.
    paths: [PathBuf; 2],
}

/// Where a download will go.
pub struct DownloadSlot {
    folder: OwnedFd,
    path: PathBuf,
}

impl Folder {
    pub fn open(path: &Path, args: &Args) -> Result<Self> {
        let cannot_use = || format!("cannot use {}", path.display());
        let real = path.canonicalize().with_context(cannot_use)?;
        let Home { state, settings } = Home::from_env()?;
        let ours = [
            Some(state),
            Some(settings),
            options::wanted_jar_path(args)?,
            args.path(&flags::PROFILE),
        ];
        for ours in ours.iter().flatten().map(|path| without_links(path)) {
            ensure!(
                !ours.starts_with(&real) && !real.starts_with(&ours),
                "it takes in {}, so an agent could read your cookies or change a rule; name a folder \
                 of its own",
                ours.display()
            );
        }
        let root = rustix::fs::open(&real, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
        Ok(Self { root: root.with_context(cannot_use)?, paths: [path::absolute(path)?, real] })
    }

    /// Copies a file to a new folder under `scratch`. Chromium reads an upload only when its form
    /// is sent, and by then the path could lead elsewhere.
    pub fn copy_out(&self, path: &Path, scratch: &Path) -> Result<PathBuf> {
        let copy = || {
            let (folder, name) = self.folder_of(path)?;
            // A named pipe would block until someone writes to it.
            let mut file = File::from(open_in(&folder, name, OFlags::NONBLOCK)?);
            ensure!(file.metadata()?.is_file(), "it is not a regular file");
            disk::create_folder(scratch)?;
            let copy = tempfile::tempdir_in(scratch)?.keep().join(name);
            io::copy(&mut file, &mut File::create_new(&copy)?)?;
            Ok(copy)
        };
        copy().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn destination(&self, path: &Path) -> Result<DownloadSlot> {
        let find = || {
            let (folder, name) = self.folder_of(path)?;
            ensure!(
                matches!(kind_in(&folder, name), None | Some(FileType::RegularFile)),
                "it is not a regular file"
            );
            Ok(DownloadSlot { folder, path: self.paths[0].join(path) })
        };
        find().with_context(|| format!("cannot write {}", path.display()))
    }

    /// The open folder that holds a file, and its name there.
    fn folder_of<'a>(&self, path: &'a Path) -> Result<(OwnedFd, &'a OsStr)> {
        let inside =
            self.paths.iter().find_map(|root| path.strip_prefix(root).ok()).unwrap_or(path);
        let mut names = Vec::new();
        for part in inside.components().filter(|part| *part != Component::CurDir) {
            let Component::Normal(name) = part else {
                bail!("it is outside the server's --files {}", self.paths[0].display());
            };
            names.push(name);
        }
        let name = names.pop().context("it names no file")?;
        let descend = |folder, name| open_in(&folder, name, OFlags::DIRECTORY);
        Ok((names.into_iter().try_fold(self.root.try_clone()?, descend)?, name))
    }
}

impl DownloadSlot {
    /// Moves a finished download here, whole or not at all.
    pub fn fill_from(self, download: &Path) -> Result<PathBuf> {
        let Self { folder, path } = self;
        let draft = format!(".harnery-{:016x}", fastrand::u64(..));
        let save = || -> Result<()> {
            let mut source = File::open(download)?;
            fs::remove_file(download)?;
            let create = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
            let mut file = File::from(open_in(&folder, draft.as_ref(), create)?);
            io::copy(&mut source, &mut file)?;
            file.sync_data()?;
            Ok(renameat(&folder, &draft, &folder, path.file_name().unwrap_or_default())?)
        };
        let saved = save().inspect_err(|_| _ = unlinkat(&folder, &draft, AtFlags::empty()));
        saved.with_context(|| format!("cannot write {}", path.display())).map(|()| path)
    }
}

fn open_in(folder: &OwnedFd, name: &OsStr, flags: OFlags) -> Result<OwnedFd> {
    match openat(folder, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::from(0o666)) {
        Err(_) if kind_in(folder, name) == Some(FileType::Symlink) => {
            bail!("{} is a symbolic link, which could lead out of --files", name.display())
        }
        opened => Ok(opened?),
    }
}

fn kind_in(folder: &OwnedFd, name: &OsStr) -> Option<FileType> {
    let found = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
    Some(FileType::from_raw_mode(found.st_mode))
}

/// The real path of something whose last parts may not exist yet.
fn without_links(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.into());
    let resolve =
        |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_default()
}
