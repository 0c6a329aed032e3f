//! Whole bodies on standard output, in the order of their list.
//!
//! Bodies have no labels, so their order is all that tells them apart.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use tempfile::{SpooledData, SpooledTempFile};

use crate::failure::ClosedPipe;
use crate::output;

/// How much of one body, and of all the early ones, stays in memory before it goes to a file.
const BODY_IN_MEMORY: usize = 512 << 10;
const EARLY_IN_MEMORY: usize = 8 << 20;
/// How many early bodies may stay in files of their own, of which a process can open only so many.
const EARLY_FILES: usize = 32;

pub fn spool() -> SpooledTempFile {
    tempfile::spooled_tempfile(BODY_IN_MEMORY)
}

pub struct InOrder {
    /// Flushed at once, so it only joins the bodies that go out together.
    stdout: BufWriter<File>,
    next: usize,
    /// Bodies that arrived before their turn, by their index.
    early: BTreeMap<usize, Early>,
    in_memory: usize,
    in_files: usize,
    /// One file for the early bodies that are past those limits.
    store: SpooledTempFile,
}

enum Early {
    InMemory(Vec<u8>),
    InFile(File),
    Stored(Range<u64>),
}

impl InOrder {
    pub fn new() -> Result<Self> {
        let stdout = BufWriter::with_capacity(32 << 10, output::raw_stdout()?);
        let store = tempfile::spooled_tempfile(0);
        Ok(Self { stdout, next: 0, early: BTreeMap::new(), in_memory: 0, in_files: 0, store })
    }

    /// Every index must be put once, with an empty body if it has none.
    pub fn put(&mut self, index: usize, body: SpooledTempFile) -> Result<()> {
        if index != self.next {
            let held = self.hold(body.into_inner()).context("cannot hold a body back")?;
            self.early.insert(index, held);
            return Ok(());
        }
        self.print_from(body.into_inner()).map_err(ClosedPipe::or_other)?;
        if self.early.is_empty() && self.store.is_rolled() {
            self.store = tempfile::spooled_tempfile(0);
        }
        Ok(())
    }

    /// Prints the bodies that are still waiting for an earlier one.
    pub fn flush(&mut self) -> Result<()> {
        let mut early = std::mem::take(&mut self.early).into_values();
        let printed = early.try_for_each(|body| self.print_early(body));
        printed.and_then(|()| self.stdout.flush()).map_err(ClosedPipe::or_other)
    }

    fn hold(&mut self, body: SpooledData) -> io::Result<Early> {
        match body {
            SpooledData::InMemory(bytes) if self.in_memory < EARLY_IN_MEMORY => {
                self.in_memory += bytes.get_ref().len();
                Ok(Early::InMemory(bytes.into_inner()))
            }
            SpooledData::OnDisk(file) if self.in_files < EARLY_FILES => {
                self.in_files += 1;
                Ok(Early::InFile(file))
            }
            body => {
                let start = self.store.seek(SeekFrom::End(0))?;
                pour(body, &mut self.store)?;
                Ok(Early::Stored(start..self.store.stream_position()?))
            }
        }
    }

    /// Prints the body that is next, and those that were waiting for it.
    fn print_from(&mut self, body: SpooledData) -> io::Result<()> {
        pour(body, &mut self.stdout)?;
        self.next += 1;
        while let Some(body) = self.early.remove(&self.next) {
            self.print_early(body)?;
            self.next += 1;
        }
        self.stdout.flush()
    }

    fn print_early(&mut self, body: Early) -> io::Result<()> {
        match body {
            Early::InMemory(bytes) => {
                self.in_memory -= bytes.len();
                self.stdout.write_all(&bytes)
            }
            Early::InFile(file) => {
                self.in_files -= 1;
                pour(SpooledData::OnDisk(file), &mut self.stdout)
            }
            Early::Stored(range) => {
                self.store.seek(SeekFrom::Start(range.start))?;
                let mut body = (&mut self.store).take(range.end - range.start);
                io::copy(&mut body, &mut self.stdout).map(drop)
            }
        }
    }
}

fn pour(body: SpooledData, to: &mut impl Write) -> io::Result<()> {
    match body {
        SpooledData::InMemory(bytes) => to.write_all(bytes.get_ref()),
        SpooledData::OnDisk(mut file) => {
            file.rewind()?;
            io::copy(&mut file, to).map(drop)
        }
    }
}
