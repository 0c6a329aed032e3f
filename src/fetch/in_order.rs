//! Whole bodies on standard output, in the order of their list.
//!
//! Bodies have no labels, so their order is all that tells them apart.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;

use crate::failure::ClosedPipe;
use crate::output;

/// How much of one body, and of all the early ones, stays in memory before it goes to a file.
const BODY_IN_MEMORY: usize = 512 << 10;
const EARLY_IN_MEMORY: usize = 8 << 20;

pub fn spool() -> SpooledTempFile {
    tempfile::spooled_tempfile(BODY_IN_MEMORY)
}

pub struct InOrder {
    stdout: File,
    next: usize,
    /// Bodies that arrived before their turn, by their index, as ranges of `store`.
    early: BTreeMap<usize, Range<u64>>,
    store: SpooledTempFile,
}

impl InOrder {
    pub fn new() -> Result<Self> {
        let store = tempfile::spooled_tempfile(EARLY_IN_MEMORY);
        Ok(Self { stdout: output::raw_stdout()?, next: 0, early: BTreeMap::new(), store })
    }

    /// Every index must be put once, with an empty body if it has none.
    pub fn put(&mut self, index: usize, mut body: SpooledTempFile) -> Result<()> {
        body.rewind()?;
        if index != self.next {
            let start = self.store.seek(SeekFrom::End(0))?;
            let length = io::copy(&mut body, &mut self.store).context("cannot hold a body back")?;
            self.early.insert(index, start..start + length);
            return Ok(());
        }
        io::copy(&mut body, &mut self.stdout).map_err(ClosedPipe::or_other)?;
        self.next += 1;
        while let Some(range) = self.early.remove(&self.next) {
            self.print_early(range)?;
            self.next += 1;
        }
        if self.early.is_empty() {
            self.store.set_len(0)?;
        }
        Ok(())
    }

    /// Prints the bodies that are still waiting for an earlier one.
    pub fn flush(&mut self) -> Result<()> {
        std::mem::take(&mut self.early).into_values().try_for_each(|range| self.print_early(range))
    }

    fn print_early(&mut self, range: Range<u64>) -> Result<()> {
        self.store.seek(SeekFrom::Start(range.start))?;
        let mut body = (&mut self.store).take(range.end - range.start);
        io::copy(&mut body, &mut self.stdout).map(drop).map_err(ClosedPipe::or_other)
    }
}
