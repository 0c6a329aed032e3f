//! Notices when a server has hung up on a kept connection.
//!
//! Servers drop idle connections after about as long as a gap, so a request can cross the server's
//! goodbye on the wire. That request was never answered, and may be sent again.

use std::time::{Duration, Instant};
use std::{error, fmt, io};

use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

/// A connection that spoke this recently isn't worth the system calls of asking whether it's open.
const FRESH: Duration = Duration::from_millis(2);

#[derive(Debug)]
pub struct StaleConnection;

impl fmt::Display for StaleConnection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the server closed the connection without answering")
    }
}

impl error::Error for StaleConnection {}

#[derive(Debug)]
pub struct WatchReuse;

impl<In: Transport> Connector<In> for WatchReuse {
    type Out = Watched<In>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        below: Option<In>,
    ) -> Result<Option<Self::Out>, Error> {
        Ok(below.map(|inner| Watched { inner, last_heard: Instant::now(), is_unproven: false }))
    }
}

#[derive(Debug)]
pub struct Watched<T> {
    inner: T,
    last_heard: Instant,
    /// It has been in the pool, and nothing has come over it since.
    is_unproven: bool,
}

impl<T> Watched<T> {
    fn blame(&self, error: Error) -> Error {
        match error {
            Error::Io(_) if self.is_unproven => Error::Other(Box::new(StaleConnection)),
            other => other,
        }
    }
}

impl<T: Transport> Transport for Watched<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, length: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.inner.transmit_output(length, timeout).map_err(|error| self.blame(error))
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let heard = self.inner.await_input(timeout).map_err(|error| self.blame(error))?;
        if !heard && self.is_unproven {
            return Err(self.blame(Error::Io(io::ErrorKind::UnexpectedEof.into())));
        }
        (self.last_heard, self.is_unproven) = (Instant::now(), false);
        Ok(heard)
    }

    /// Only the pool asks this.
    fn is_open(&mut self) -> bool {
        self.is_unproven = true;
        self.last_heard.elapsed() < FRESH || self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}
