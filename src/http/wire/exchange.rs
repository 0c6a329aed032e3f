//! Rewrites a response in the form that ureq takes, as its bytes come.
//!
//! Its head is read here and left in the trace. ureq gets a tidy one in its place, which says only
//! where the body ends.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ureq::http::StatusCode;

use super::chunks::Chunks;
use crate::http::head::{self, Framing, Head};
use crate::http::trace;

const NOT_HTTP: &str = "the answer is not HTTP: it has no status line";

#[derive(Debug, Default)]
pub struct Exchange {
    pub phase: Phase,
    /// Rewritten bytes for which ureq's buffer has had no room yet.
    pub ready: Vec<u8>,
}

#[derive(Debug, Default)]
pub enum Phase {
    RequestHead,
    /// With what has come of the response's head. The request's body may still be going out.
    Head(Vec<u8>),
    Chunks(Chunks),
    /// The bytes pass as they are.
    #[default]
    Body,
}

impl Exchange {
    pub fn rewrite(&mut self, mut input: &[u8]) -> Result<()> {
        // A little at a time, so that the body isn't copied along with its head.
        while let Phase::Head(bytes) = &mut self.phase
            && !input.is_empty()
        {
            trace::note(|trace| *trace.answered.get_or_insert_with(Instant::now));
            let searched = bytes.len();
            bytes.extend(&input[..input.len().min(1024)]);
            ensure!(head::may_be_http(bytes), NOT_HTTP);
            let length = head::length(bytes, searched);
            bytes.truncate(length.unwrap_or(bytes.len()));
            ensure!(
                bytes.len() <= head::LARGEST,
                "the response headers are larger than the limit of {} KiB",
                head::LARGEST >> 10
            );
            input = &input[bytes.len() - searched..];
            if length.is_some() {
                let head = Head::parse(bytes).context(NOT_HTTP)?;
                self.end_head(head)?;
            }
        }
        match &mut self.phase {
            Phase::Chunks(chunks) => chunks.rewrite(input, &mut self.ready)?,
            _ => self.ready.extend(input),
        }
        Ok(())
    }

    fn end_head(&mut self, head: Head) -> Result<()> {
        if head.status.is_informational() && head.status != StatusCode::SWITCHING_PROTOCOLS {
            self.phase = Phase::Head(Vec::new());
            return Ok(());
        }
        let (phase, end) = match head.framing()? {
            Framing::Length(length) => (Phase::Body, format!("content-length: {length}\r\n")),
            Framing::Chunks => {
                (Phase::Chunks(Chunks::default()), "transfer-encoding: chunked\r\n".into())
            }
            Framing::Close => (Phase::Body, String::new()),
        };
        let close = if head.keeps_connection() { "" } else { "connection: close\r\n" };
        let status = head.status.as_str();
        self.ready.extend(format!("HTTP/1.1 {status} \r\n{end}{close}\r\n").as_bytes());
        self.phase = phase;
        trace::note(|trace| trace.head = Some(head));
        Ok(())
    }
}
