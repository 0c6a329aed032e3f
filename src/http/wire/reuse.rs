//! Notices when a server has hung up on a kept connection.
//!
//! Servers drop idle connections after about as long as a gap, so a request can cross the server's
//! goodbye on the wire. That request was never answered, and may be sent again.

use std::{error, fmt, io};

use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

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
    type Out = ReusedConnection<In>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        below: Option<In>,
    ) -> Result<Option<Self::Out>, Error> {
        Ok(below.map(|inner| ReusedConnection { inner, is_unproven: false }))
    }
}

#[derive(Debug)]
pub struct ReusedConnection<T> {
    inner: T,
    /// It has been in the pool, and nothing has come over it since.
    is_unproven: bool,
}

impl<T> ReusedConnection<T> {
    fn as_stale(&self, error: Error) -> Error {
        match error {
            Error::Io(_) if self.is_unproven => Error::Other(Box::new(StaleConnection)),
            other => other,
        }
    }
}

impl<T: Transport> Transport for ReusedConnection<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, length: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.inner.transmit_output(length, timeout).map_err(|error| self.as_stale(error))
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let heard = self.inner.await_input(timeout).map_err(|error| self.as_stale(error))?;
        if !heard && self.is_unproven {
            return Err(self.as_stale(Error::Io(io::ErrorKind::UnexpectedEof.into())));
        }
        self.is_unproven = false;
        Ok(heard)
    }

    /// Only the pool asks this.
    fn is_open(&mut self) -> bool {
        self.is_unproven = true;
        self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}
