//! A response body as a stream of decoded bytes.

use std::cell::Cell;
use std::io::{self, Cursor, Read, Write};

use anyhow::{Result, ensure};
use url::Url;

use super::codings::Codings;
use super::head::Head;
use super::trouble::Timeouts;

/// A body that decodes to more than this, and to more than `BOMB_RATIO` times its size, is a bomb.
const BOMB_SIZE: u64 = 1 << 30;
const BOMB_RATIO: u64 = 500;
const CHUNK: u64 = 64 << 10;

pub struct Body {
    wire: Box<dyn Read>,
    codings: Codings,
    timeouts: Timeouts,
    /// How many bytes the server said that it would send. Any other number is an error.
    pub length: Option<u64>,
    /// How many it has sent.
    pub received: u64,
    watcher: Option<Box<dyn FnMut(u64)>>,
}

impl Body {
    pub(super) fn new(wire: ureq::Body, head: &Head, url: &Url, timeouts: Timeouts) -> Self {
        let (length, codings) = (wire.content_length(), Codings::of(head, url));
        Self { wire: Box::new(wire.into_reader()), codings, timeouts, length, ..Self::empty() }
    }

    pub(super) fn empty() -> Self {
        Self {
            wire: Box::new(io::empty()),
            codings: Codings::default(),
            timeouts: Timeouts::of(Default::default()),
            length: None,
            received: 0,
            watcher: None,
        }
    }

    /// Whether its bytes come out as the server has them, so that a range can continue them.
    pub fn is_verbatim(&self) -> bool {
        self.codings.is_empty()
    }

    /// Tells `watcher` how much has been received, after each piece.
    pub fn watch(&mut self, watcher: impl FnMut(u64) + 'static) {
        self.watcher = Some(Box::new(watcher));
    }

    /// Hands the body to `take` piece by piece.
    pub fn stream(&mut self, take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.stream_start(u64::MAX, take)
    }

    fn stream_start(&mut self, most: u64, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let received = Cell::new(0);
        let read_error =
            |error: io::Error| self.timeouts.explain(error.into()).context("cannot read the body");
        let mut wire = Counted { inner: &mut self.wire, count: &received };
        let mut reader = self.codings.undo(Box::new(&mut wire)).map_err(read_error)?.take(most);
        let stated = self.length.filter(|_| self.codings.is_empty());
        let mut chunk = vec![0; stated.unwrap_or(CHUNK).clamp(1024, CHUNK) as usize];
        let mut total = 0;
        while let length @ 1.. = reader.read(&mut chunk).map_err(read_error)? {
            total += length as u64;
            self.received = self.received.max(received.get());
            ensure!(
                total <= BOMB_SIZE.max(received.get().saturating_mul(BOMB_RATIO)),
                "the body is a compression bomb: over 1 GiB, and {BOMB_RATIO} times what was sent"
            );
            take(&chunk[..length])?;
            self.watcher.iter_mut().for_each(|watcher| watcher(received.get()));
        }
        drop(reader);
        let is_whole = self.length.is_none_or(|length| length == self.received);
        ensure!(
            is_whole || total == most || !self.codings.is_empty(),
            "the body is not of the stated size"
        );
        if total < most && !self.codings.is_empty() {
            // Stray bytes may follow a packed stream, and the connection is free only after them.
            io::copy(&mut wire.take(1 << 20), &mut io::sink()).map_err(read_error)?;
        }
        Ok(())
    }

    /// The body's first bytes, or all if it has no more than `most`.
    pub fn read_start(&mut self, most: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream_start(most as u64, |piece| Ok(bytes.write_all(piece)?)).map(|()| bytes)
    }

    /// Makes what was read the body again.
    pub fn put_back(&mut self, bytes: Vec<u8>) {
        (self.codings, self.length) = (Codings::default(), None);
        self.wire = Box::new(Cursor::new(bytes));
    }

    /// Reads off a short body, so that its connection can be used again. Nothing depends on it.
    pub fn discard(mut self) {
        if self.length.is_some_and(|length| length <= 4096) {
            let _ = io::copy(&mut self.wire, &mut io::sink());
        }
    }
}

struct Counted<'a, R> {
    inner: R,
    count: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.count.set(self.count.get() + length as u64);
        Ok(length)
    }
}
