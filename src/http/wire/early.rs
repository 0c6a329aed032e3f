//! Hears out a server that answers before it has read the whole request.
//!
//! A server that refuses an upload stops reading it. ureq would give up at the failed write, and
//! never see the 429 that is waiting to be read.

use ureq::Error;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, NextTimeout, Transport, time,
};

#[derive(Debug)]
pub struct HearEarlyAnswers;

impl<In: Transport> Connector<In> for HearEarlyAnswers {
    type Out = EarlyAnswerReader<In>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        below: Option<In>,
    ) -> Result<Option<Self::Out>, Error> {
        Ok(below.map(|inner| EarlyAnswerReader { inner, can_write: true, write_error: None }))
    }
}

#[derive(Debug)]
pub struct EarlyAnswerReader<T> {
    inner: T,
    can_write: bool,
    /// Kept until it is known whether an answer came.
    write_error: Option<Error>,
}

impl<T: Transport> Transport for EarlyAnswerReader<T> {
    fn transmit_output(&mut self, length: usize, timeout: NextTimeout) -> Result<(), Error> {
        if self.can_write {
            self.write_error = self.inner.transmit_output(length, timeout).err();
            self.can_write = self.write_error.is_none();
        }
        Ok(())
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let Some(write_error) = self.write_error.take() else {
            return self.inner.await_input(timeout);
        };
        let briefly = NextTimeout { after: time::Duration::from_millis(100), ..timeout };
        if matches!(self.inner.await_input(briefly), Ok(true)) {
            Ok(true)
        } else {
            Err(write_error)
        }
    }

    fn is_open(&mut self) -> bool {
        self.can_write && self.inner.is_open()
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}
