//! The lines of a file or a pipe, each as soon as it is whole.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use encoding_rs::{Decoder, UTF_8};

use crate::text::input::{self, within_limit};

const MOST: usize = 2_000_000;

pub type Line = (usize, String);

pub struct Lines {
    source: File,
    pub is_pipe: bool,
    /// `None` at the end.
    decoder: Option<Decoder>,
    /// Lines that have been read, with their numbers.
    pub ready: VecDeque<Line>,
    unfinished: String,
    is_after_return: bool,
    count: usize,
    size: u64,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        let source = input::open(path)?;
        let about = source.metadata()?;
        within_limit(about.len())?;
        Ok(Self {
            source,
            is_pipe: !about.is_file(),
            decoder: Some(UTF_8.new_decoder()),
            ready: VecDeque::new(),
            unfinished: String::new(),
            is_after_return: false,
            count: 0,
            size: 0,
        })
    }

    pub fn next(&mut self) -> Result<Option<Line>> {
        while self.ready.is_empty() && self.read_more()? {}
        Ok(self.ready.pop_front())
    }

    /// Adds what the source has now to `ready`. False if it had ended.
    pub fn read_more(&mut self) -> Result<bool> {
        let Some(decoder) = &mut self.decoder else { return Ok(false) };
        let mut bytes = vec![0; 64 << 10];
        let length = self.source.read(&mut bytes)?;
        self.size += length as u64;
        within_limit(self.size)?;
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(length).unwrap_or(0));
        let _ = decoder.decode_to_string(&bytes[..length], &mut text, length == 0);
        for c in text.chars() {
            match c {
                '\n' if self.is_after_return => {}
                '\n' | '\r' => self.end_line(),
                // Files that were joined with `cat` have a byte order mark in the middle.
                '\u{feff}' => {}
                c => self.unfinished.push(c),
            }
            self.is_after_return = c == '\r';
        }
        ensure!(self.count <= MOST, "it has more than {MOST} lines");
        if length == 0 {
            self.decoder = None;
            self.end_line();
        }
        Ok(true)
    }

    fn end_line(&mut self) {
        self.count += 1;
        self.ready.push_back((self.count, std::mem::take(&mut self.unfinished)));
    }
}
