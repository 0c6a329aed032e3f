//! Stands between ureq, which is strict, and servers, which are not.
//!
//! A response's head is read here and left in the trace. ureq gets a tidy one in its place, which
//! says only where the body ends. A request's header names get back the capitals that ureq drops.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;
use std::{io, mem};

use anyhow::{Context, Result, ensure};
use ureq::Error;
use ureq::http::StatusCode;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, NextTimeout, Transport,
};

use super::chunks::Chunks;
use crate::http::head::{self, Framing, Head};
use crate::http::trace;

const NOT_HTTP: &str = "the answer is not HTTP: it has no status line";

#[derive(Debug)]
pub struct Interpret {
    /// Header names as the user typed them.
    pub spellings: Arc<[String]>,
}

impl<In: Transport> Connector<In> for Interpret {
    type Out = Either<In, Interpreter<In>>;

    fn connect(
        &self,
        details: &ConnectionDetails,
        below: Option<In>,
    ) -> Result<Option<Self::Out>, Error> {
        let (has_proxy, peer) = trace::note(|trace| (trace.has_proxy, trace.peer));
        // ureq runs the whole chain to reach a proxy too, and may then speak TLS through it.
        if has_proxy && details.config.proxy().is_none() {
            return Ok(below.map(Either::A));
        }
        let (spellings, phase) = (Arc::clone(&self.spellings), Phase::Body);
        let interpreter =
            |inner| Interpreter { inner, spellings, peer, phase, ready: Vec::new(), fault: None };
        Ok(below.map(interpreter).map(Either::B))
    }
}

#[derive(Debug)]
pub struct Interpreter<T> {
    inner: T,
    spellings: Arc<[String]>,
    peer: Option<SocketAddr>,
    phase: Phase,
    /// Rewritten bytes for which ureq's buffer has had no room yet.
    ready: Vec<u8>,
    /// What is wrong with the bytes that follow those.
    fault: Option<anyhow::Error>,
}

#[derive(Debug)]
enum Phase {
    RequestHead,
    /// With what has come of the response's head. The request's body may still be going out.
    Head(Vec<u8>),
    Chunks(Chunks),
    /// The bytes pass as they are.
    Body,
}

impl<T: Transport> Interpreter<T> {
    /// ureq writes a head in whole lines.
    fn respell(&mut self, length: usize) {
        let lines = &mut self.inner.buffers().output()[..length];
        for line in lines.split_mut(|byte| *byte == b'\n') {
            let Some(colon) = memchr::memchr(b':', line) else { continue };
            let name = &mut line[..colon];
            match self.spellings.iter().find(|it| it.as_bytes().eq_ignore_ascii_case(name)) {
                Some(typed) => name.copy_from_slice(typed.as_bytes()),
                // The request line of a proxied request.
                None if name.contains(&b' ') => {}
                None => (name.split_mut(|byte| *byte == b'-').filter_map(<[u8]>::first_mut))
                    .for_each(u8::make_ascii_uppercase),
            }
        }
        if lines.ends_with(b"\r\n\r\n") {
            self.phase = Phase::Head(Vec::new());
        }
    }

    /// Empties ureq's buffer.
    fn take_input(&mut self) -> Vec<u8> {
        let input = self.inner.buffers().input().to_vec();
        self.inner.buffers().input_consume(input.len());
        input
    }

    fn interpret(&mut self, mut input: Vec<u8>) -> Result<()> {
        while let Phase::Head(bytes) = &mut self.phase {
            trace::note(|trace| *trace.answered.get_or_insert_with(Instant::now));
            let searched = bytes.len();
            bytes.append(&mut input);
            ensure!(head::may_be_http(bytes), NOT_HTTP);
            let length = head::length(bytes, searched);
            ensure!(
                length.unwrap_or(bytes.len()) <= head::LARGEST,
                "the response headers are larger than the limit of {} KiB",
                head::LARGEST >> 10
            );
            let Some(length) = length else { return Ok(()) };
            input = bytes.split_off(length);
            let head = Head::parse(bytes).context(NOT_HTTP)?;
            if head.status.is_informational() && head.status != StatusCode::SWITCHING_PROTOCOLS {
                bytes.clear();
            } else {
                self.begin_body(head)?;
            }
        }
        match &mut self.phase {
            Phase::Chunks(chunks) => chunks.rewrite(&input, &mut self.ready)?,
            _ => self.ready.append(&mut input),
        }
        Ok(())
    }

    fn begin_body(&mut self, head: Head) -> Result<()> {
        let (phase, end) = match head.framing()? {
            Framing::Length(length) => (Phase::Body, format!("content-length: {length}\r\n")),
            Framing::Chunks => {
                (Phase::Chunks(Chunks::default()), "transfer-encoding: chunked\r\n".into())
            }
            Framing::Close => (Phase::Body, String::new()),
        };
        let close = if head.keeps_connection() { "" } else { "connection: close\r\n" };
        self.ready
            .extend(format!("HTTP/1.1 {} \r\n{end}{close}\r\n", head.status.as_str()).bytes());
        self.phase = phase;
        trace::note(|trace| trace.head = Some(head));
        Ok(())
    }

    fn await_rewritten(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let unread = self.take_input();
        while self.ready.is_empty() {
            if let Some(fault) = self.fault.take() {
                return Err(Error::Other(fault.into()));
            }
            if !self.inner.await_input(timeout)? {
                break;
            }
            let input = self.take_input();
            self.fault = self.interpret(input).err();
        }
        let has_more = !self.ready.is_empty();
        self.ready.splice(..0, unread);
        let room = self.inner.buffers().input_append_buf();
        let length = room.len().min(self.ready.len());
        room[..length].copy_from_slice(&self.ready[..length]);
        self.inner.buffers().input_appended(length);
        self.ready.drain(..length);
        Ok(has_more)
    }
}

impl<T: Transport> Transport for Interpreter<T> {
    fn transmit_output(&mut self, length: usize, timeout: NextTimeout) -> Result<(), Error> {
        if matches!(self.phase, Phase::Body | Phase::Chunks(_)) {
            self.phase = Phase::RequestHead;
            trace::note(|trace| (trace.asked, trace.peer) = (Some(Instant::now()), self.peer));
        }
        if matches!(self.phase, Phase::RequestHead) {
            self.respell(length);
        }
        self.inner.transmit_output(length, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let heard = match self.phase {
            Phase::Body if self.ready.is_empty() => self.inner.await_input(timeout),
            _ => self.await_rewritten(timeout),
        };
        if let (Phase::Head(bytes), false) = (&mut self.phase, matches!(heard, Ok(true))) {
            // It may be a block, however it ended.
            trace::note(|trace| trace.head = Head::parse(&mem::take(bytes)));
        }
        heard.map_err(|error| match error {
            // ureq would take a reset for the end of a body that has no length.
            Error::Io(error) if is_reset(&error) => {
                Error::Other("the response was cut short: the connection was reset".into())
            }
            other => other,
        })
    }

    fn is_open(&mut self) -> bool {
        self.ready.is_empty() && self.fault.is_none() && self.inner.is_open()
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}

fn is_reset(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::ConnectionReset | io::ErrorKind::ConnectionAborted)
}
