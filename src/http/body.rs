//! A response body as a stream of decoded bytes.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use ureq::http::{HeaderMap, header};

use super::client::explain;

const CODINGS: [&str; 4] = ["gzip", "x-gzip", "deflate", "br"];

/// A body that decodes to more than this, and to more than `BOMB_RATIO` times its size, is a bomb.
const BOMB_SIZE: u64 = 1 << 30;
const BOMB_RATIO: u64 = 500;

pub struct Body {
    wire: ureq::Body,
    codings: Vec<String>,
    timeout: Duration,
}

impl Body {
    pub(super) fn new(wire: ureq::Body, headers: &HeaderMap, timeout: Duration) -> Self {
        let values = headers.get_all(header::CONTENT_ENCODING).iter();
        let items = values.flat_map(|value| value.to_str().unwrap_or_default().split(','));
        let codings = items.map(|coding| coding.trim().to_ascii_lowercase()).collect();
        Self { wire, codings, timeout }
    }

    /// Hands the body to `take` piece by piece.
    pub fn stream(self, take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.stream_start(u64::MAX, take)
    }

    fn stream_start(self, most: u64, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let received = Rc::new(Cell::new(0));
        let timeout = self.timeout;
        let read_error =
            |error: io::Error| explain(error.into(), timeout).context("cannot read the body");
        let wire = Counted { inner: self.wire.into_reader(), count: Rc::clone(&received) };
        let mut reader = decoded(Box::new(wire), &self.codings).map_err(read_error)?.take(most);
        let mut chunk = vec![0; 64 << 10];
        let mut total = 0;
        loop {
            let length = reader.read(&mut chunk).map_err(read_error)?;
            if length == 0 {
                return Ok(());
            }
            total += length as u64;
            ensure!(
                total <= BOMB_SIZE.max(received.get().saturating_mul(BOMB_RATIO)),
                "the body is a compression bomb: over 1 GiB, and {BOMB_RATIO} times what was sent"
            );
            take(&chunk[..length])?;
        }
    }

    /// The body's first bytes, or all if it has no more than `most`.
    pub fn into_start(self, most: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream_start(most as u64, |piece| Ok(bytes.write_all(piece)?)).map(|()| bytes)
    }

    /// Reads off a short body, so that its connection can be used again. Nothing depends on it.
    pub fn discard(self) {
        if self.wire.content_length().is_some_and(|length| length <= 4096) {
            let _ = io::copy(&mut self.wire.into_reader(), &mut io::sink());
        }
    }
}

fn decoded(mut reader: Box<dyn Read>, codings: &[String]) -> io::Result<Box<dyn Read>> {
    if codings.len() > 3 {
        return Err(io::Error::other("it has more than 3 content codings"));
    }
    for coding in codings.iter().rev().filter(|coding| CODINGS.contains(&coding.as_str())) {
        let mut encoded = BufReader::with_capacity(32 << 10, reader);
        // A HEAD or a 304 names the coding of a body that it doesn't have.
        if encoded.fill_buf()?.is_empty() {
            return Ok(Box::new(io::empty()));
        }
        reader = match coding.as_str() {
            "deflate" => Box::new(ZlibDecoder::new(encoded)),
            "br" => Box::new(brotli_decompressor::Decompressor::new(encoded, 32 << 10)),
            _ => Box::new(MultiGzDecoder::new(encoded)),
        };
    }
    Ok(reader)
}

struct Counted<R> {
    inner: R,
    count: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.count.set(self.count.get() + length as u64);
        Ok(length)
    }
}
