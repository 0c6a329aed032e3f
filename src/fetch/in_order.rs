//! Whole bodies on standard output, in the order of their list.
//!
//! Bodies have no labels, so their order is all that tells them apart.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use tempfile::{SpooledData, SpooledTempFile};

use crate::failure::Failure;
use crate::output;

/// Room for bytes, in memory while they are few.
pub fn spool() -> SpooledTempFile {
    tempfile::spooled_tempfile(1 << 20)
}

pub struct InOrder {
    /// Flushed at once, so it only joins the bodies that go out together.
    stdout: BufWriter<File>,
    next: usize,
    /// Where each body is in `held` that arrived before its turn, by its index.
    early: BTreeMap<usize, Range<u64>>,
    held: SpooledTempFile,
}

impl InOrder {
    pub fn new() -> Result<Self> {
        let stdout = BufWriter::with_capacity(64 << 10, output::raw_stdout()?);
        Ok(Self { stdout, next: 0, early: BTreeMap::new(), held: spool() })
    }

    /// Every index must be put once, with an empty body if it has none.
    pub fn put(&mut self, index: usize, mut body: SpooledTempFile) -> Result<()> {
        body.rewind()?;
        if index == self.next {
            return self.print_from(body).map_err(Failure::of_stdout);
        }
        let start = self.held.seek(SeekFrom::End(0))?;
        let length = pour(body, &mut self.held).context("cannot hold a body back")?;
        self.early.insert(index, start..start + length);
        Ok(())
    }

    /// Prints the bodies that are still waiting for an earlier one.
    pub fn flush(&mut self) -> Result<()> {
        let mut early = std::mem::take(&mut self.early).into_values();
        let printed = early.try_for_each(|place| self.print_held(place));
        printed.and_then(|()| self.stdout.flush()).map_err(Failure::of_stdout)
    }

    /// Prints the body that is next, and those that were waiting for it.
    fn print_from(&mut self, body: SpooledTempFile) -> io::Result<()> {
        pour(body, &mut self.stdout)?;
        self.next += 1;
        while let Some(place) = self.early.remove(&self.next) {
            self.print_held(place)?;
            self.next += 1;
        }
        if self.early.is_empty() {
            self.held = spool();
        }
        self.stdout.flush()
    }

    fn print_held(&mut self, place: Range<u64>) -> io::Result<()> {
        self.held.seek(SeekFrom::Start(place.start))?;
        io::copy(&mut (&mut self.held).take(place.end - place.start), &mut self.stdout).map(drop)
    }
}

fn pour(body: SpooledTempFile, to: &mut impl Write) -> io::Result<u64> {
    match body.into_inner() {
        SpooledData::InMemory(bytes) => io::copy(&mut bytes.get_ref().as_slice(), to),
        SpooledData::OnDisk(file) => io::copy(&mut BufReader::with_capacity(256 << 10, file), to),
    }
}
