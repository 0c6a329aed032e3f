//! Stands between ureq, which is strict, and servers, which are not.
//!
//! A response reaches ureq rewritten. A request's header names get back the capitals that ureq drops.

use std::io::{self, Read};
use std::mem;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use ureq::Error;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, NextTimeout, Transport,
};

use super::exchange::{Exchange, Phase};
use crate::http::head::Head;
use crate::http::trace;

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
        let (spellings, exchange) = (Arc::clone(&self.spellings), Exchange::default());
        let interpreter = |inner| Interpreter { inner, spellings, peer, exchange, fault: None };
        Ok(below.map(interpreter).map(Either::B))
    }
}

#[derive(Debug)]
pub struct Interpreter<T> {
    inner: T,
    spellings: Arc<[String]>,
    peer: Option<SocketAddr>,
    exchange: Exchange,
    /// What is wrong with the bytes that follow those that are ready.
    fault: Option<anyhow::Error>,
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
            self.exchange.phase = Phase::Head(Vec::new());
        }
    }

    fn await_rewritten(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let unread = self.inner.buffers().input().to_vec();
        self.inner.buffers().input_consume(unread.len());
        while self.exchange.ready.is_empty() {
            if let Some(fault) = self.fault.take() {
                return Err(Error::Other(fault.into()));
            }
            if !self.inner.await_input(timeout)? {
                break;
            }
            let buffers = self.inner.buffers();
            self.fault = self.exchange.rewrite(buffers.input()).err();
            buffers.input_consume(buffers.input().len());
        }
        let (ready, buffers) = (&mut self.exchange.ready, self.inner.buffers());
        let has_more = !ready.is_empty();
        ready.splice(..0, unread);
        let length = ready.as_slice().read(buffers.input_append_buf())?;
        buffers.input_appended(length);
        ready.drain(..length);
        Ok(has_more)
    }
}

impl<T: Transport> Transport for Interpreter<T> {
    fn transmit_output(&mut self, length: usize, timeout: NextTimeout) -> Result<(), Error> {
        if matches!(self.exchange.phase, Phase::Body | Phase::Chunks(_)) {
            self.exchange.phase = Phase::RequestHead;
            trace::note(|trace| (trace.asked, trace.peer) = (Some(Instant::now()), self.peer));
        }
        if matches!(self.exchange.phase, Phase::RequestHead) {
            self.respell(length);
        }
        self.inner.transmit_output(length, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let heard = match self.exchange.phase {
            Phase::Body if self.exchange.ready.is_empty() => self.inner.await_input(timeout),
            _ => self.await_rewritten(timeout),
        };
        if let (Phase::Head(bytes), false) = (&mut self.exchange.phase, matches!(heard, Ok(true))) {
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
        self.exchange.ready.is_empty() && self.fault.is_none() && self.inner.is_open()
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
