//! Files and folders that are their owner's alone.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, lchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::text::input;

/// Creates a folder and its parents, if they are missing.
pub fn create_folder(path: &Path) -> io::Result<()> {
    path.parent().filter(|parent| parent.file_name().is_some()).map_or(Ok(()), create_folder)?;
    match DirBuilder::new().mode(0o700).create(path) {
        Ok(()) => leave_to_folders_owner(path),
        Err(_) if path.is_dir() => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Opens a file to read and write. It and its folder are created if they are missing.
pub fn open(path: &Path) -> io::Result<File> {
    open_with(OpenOptions::new().read(true).write(true), path)
}

/// As [`open`], to add to its end.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    open_with(OpenOptions::new().append(true), path)
}

fn open_with(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    match options.open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        opened => return opened,
    }
    path.parent().filter(|folder| !folder.is_dir()).map_or(Ok(()), create_folder)?;
    options.create(true).mode(0o600).open(path).inspect(|_| leave_to_folders_owner(path))
}

/// Under `sudo -E`, root works in a user's folder, and the user must be able to go on there.
fn leave_to_folders_owner(path: &Path) {
    let folder = path.parent().and_then(|folder| folder.metadata().ok());
    if let Some(folder) = folder.filter(|it| it.uid() != 0 && rustix::process::geteuid().is_root())
    {
        // A file system without owners refuses, and has no need of it.
        let _ = lchown(path, Some(folder.uid()), Some(folder.gid()));
    }
}

/// A file's bytes, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = match File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        opened => opened.map_err(Into::into).and_then(|file| input::whole(&file)),
    };
    bytes.map(Some).with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces a file whole, or not at all. The caller holds its lock, so one name will do for the
/// draft, and the drafts of killed writers can't pile up.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let draft = beside(path, "tmp");
    let publish = || {
        let mut file = open(&draft)?;
        file.set_len(0)?;
        file.write_all(contents)?;
        file.sync_data()?;
        fs::rename(&draft, path)
    };
    publish().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// The file that a path names, whether or not it exists. Renaming over a symbolic link would cut
/// the link loose from it.
pub fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.into()), follow).take(40).last().unwrap_or_default()
}

/// `cookies.json` and `lock` give `cookies.json.lock`.
pub fn beside(path: &Path, extension: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.extend([".", extension].map(std::ffi::OsStr::new));
    name.into()
}
