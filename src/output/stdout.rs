//! Standard output.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use anyhow::Result;
use rustix::fs::{FlockOperation, fcntl_lock};
use serde::Serialize;

use crate::failure::Failure;
use crate::text::printable;

/// Standard output without its line buffer, which would search every body for line feeds.
pub fn raw_stdout() -> Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned().map_err(Failure::of_stdout)?.into())
}

/// Prints bytes as they are.
pub fn print_raw(bytes: &[u8]) -> Result<()> {
    raw_stdout()?.write_all(bytes).map_err(Failure::of_stdout)
}

/// Prints a result, and ends its last line. On a terminal, a site's text can't steer it.
pub fn print(mut text: String) -> Result<()> {
    let mut out = io::stdout().lock();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let text = if out.is_terminal() { printable(&text) } else { text.into() };
    // A pipe mixes the long writes of parallel processes. They share one open file, which `flock`
    // would take for one holder. Where there are no locks, one write is the best that can be done.
    let _ = fcntl_lock(&out, FlockOperation::LockExclusive);
    let written = out.write_all(text.as_bytes());
    let _ = fcntl_lock(&out, FlockOperation::Unlock);
    written.map_err(Failure::of_stdout)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(value)?)
}
