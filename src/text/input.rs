//! Files and standard input that users hand over.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The most that is read into memory from any one source.
pub const LIMIT: u64 = 256 << 20;

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> io::Result<File> {
    if is_stdin(path) {
        Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
    } else {
        File::open(path)
    }
}

/// Reads a file whole, or standard input for `-`.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || whole(&open(path)?);
    read().with_context(|| format!("cannot read {}", name(path)))
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What to call the source in a message.
pub fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

/// Reads an open file whole. One that is too large is refused before any of it is read.
pub fn whole(file: &File) -> Result<Vec<u8>> {
    let size = file.metadata()?.len();
    within_limit(size)?;
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(LIMIT + 1).read_to_end(&mut bytes)?;
    within_limit(bytes.len() as u64).map(|()| bytes)
}

/// As [`bytes`], for text.
pub fn text(path: &Path) -> Result<String> {
    Ok(decode(&bytes(path)?).into_owned())
}

/// UTF-8, or what a byte order mark says.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The lines of a text with their numbers, whichever of LF, CRLF and CR ends them.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    // Files that were joined with `cat` have a byte order mark in the middle.
    (1..).zip(lines.map(|line| line.trim_start_matches('\u{feff}')))
}

pub fn within_limit(size: u64) -> Result<()> {
    ensure!(size <= LIMIT, "it is larger than the limit of {} MiB", LIMIT >> 20);
    Ok(())
}
