//! Where results and messages go: results to standard output or files, all else to standard error.

mod console;
mod draft;
pub mod interrupt;
mod summary;
pub mod table;

pub use console::Console;
pub use draft::Draft;
pub use summary::Summary;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use anyhow::Result;
use serde::Serialize;

use crate::failure::ClosedPipe;
use crate::text::printable;

/// Standard output without its line buffer, which would search every body for line feeds.
pub fn raw_stdout() -> Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned().map_err(ClosedPipe::or_other)?.into())
}

/// Prints a result, and ends its last line. On a terminal, a site's text can't steer it.
pub fn print(mut text: String) -> Result<()> {
    let mut out = io::stdout().lock();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let text = if out.is_terminal() { printable(&text) } else { text.into() };
    // One write, so that the lines of parallel processes stay whole.
    out.write_all(text.as_bytes()).map_err(ClosedPipe::or_other)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(value)?)
}
