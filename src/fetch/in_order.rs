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

/// The memory for bodies that have arrived before their turn.
const MOST_MEMORY: usize = 16 << 20;

/// Room for bytes, in memory while they are few.
pub fn spool() -> SpooledTempFile {
    tempfile::spooled_tempfile(1 << 20)
}

pub struct InOrder {
    /// Flushed at once, so it only joins the bodies that go out together.
    stdout: BufWriter<File>,
    next: usize,
    /// The bodies that arrived before their turn, by their index.
    early: BTreeMap<usize, Early>,
    /// What is left for those that stay where they arrived.
    memory_left: usize,
    files_left: usize,
    /// One file for all the others.
    overflow: SpooledTempFile,
}

enum Early {
    InPlace(SpooledData),
    InOverflow(Range<u64>),
}

impl InOrder {
    /// It keeps at most so many bodies' files open.
    pub fn new(most_files: usize) -> Result<Self> {
        Ok(Self {
            stdout: BufWriter::with_capacity(64 << 10, output::raw_stdout()?),
            next: 0,
            early: BTreeMap::new(),
            memory_left: MOST_MEMORY,
            files_left: most_files,
            overflow: spool(),
        })
    }

    /// Every index must be put once, with an empty body if it has none.
    pub fn put(&mut self, index: usize, body: SpooledTempFile) -> Result<()> {
        if index == self.next {
            return self.print_from(body.into_inner()).map_err(Failure::of_stdout);
        }
        let early = self.hold(body.into_inner()).context("cannot hold a body back")?;
        self.early.insert(index, early);
        Ok(())
    }

    /// Prints the bodies that are still waiting for an earlier one.
    pub fn flush(&mut self) -> Result<()> {
        let mut early = std::mem::take(&mut self.early).into_values();
        let printed = early.try_for_each(|body| self.print_early(body));
        printed.and_then(|()| self.stdout.flush()).map_err(Failure::of_stdout)
    }

    fn hold(&mut self, body: SpooledData) -> io::Result<Early> {
        let (left, needed) = self.room_for(&body);
        if needed <= *left {
            *left -= needed;
            return Ok(Early::InPlace(body));
        }
        let start = self.overflow.seek(SeekFrom::End(0))?;
        Ok(Early::InOverflow(start..start + pour(body, &mut self.overflow)?))
    }

    /// The allowance that a body draws on, and how much of it.
    fn room_for(&mut self, body: &SpooledData) -> (&mut usize, usize) {
        match body {
            SpooledData::InMemory(bytes) => (&mut self.memory_left, bytes.get_ref().capacity()),
            SpooledData::OnDisk(_) => (&mut self.files_left, 1),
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
        if self.early.is_empty() {
            self.overflow = spool();
        }
        self.stdout.flush()
    }

    fn print_early(&mut self, body: Early) -> io::Result<()> {
        match body {
            Early::InPlace(body) => {
                let (left, freed) = self.room_for(&body);
                *left += freed;
                pour(body, &mut self.stdout).map(drop)
            }
            Early::InOverflow(Range { start, end }) => {
                self.overflow.seek(SeekFrom::Start(start))?;
                io::copy(&mut (&mut self.overflow).take(end - start), &mut self.stdout).map(drop)
            }
        }
    }
}

fn pour(body: SpooledData, to: &mut impl Write) -> io::Result<u64> {
    match body {
        SpooledData::InMemory(bytes) => io::copy(&mut bytes.get_ref().as_slice(), to),
        SpooledData::OnDisk(mut file) => {
            file.rewind()?;
            io::copy(&mut BufReader::with_capacity(256 << 10, file), to)
        }
    }
}
