//! What went wrong on the network, in the user's terms.

use std::time::{Duration, Instant};
use std::{error, fmt, io};

use anyhow::anyhow;
use ureq::{Error, Timeout};

use crate::text::duration::show;

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub connect: Duration,
    pub silence: Duration,
    /// `-m`: for one try with its redirects and its body, less its waits at the gate.
    pub whole: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TroubleKind {
    TimedOut,
    Refused,
    Other,
}

/// A failure that another try might not meet.
#[derive(Debug)]
pub struct Trouble {
    pub kind: TroubleKind,
    message: String,
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl error::Error for Trouble {}

impl Timeouts {
    pub fn of(timeout: Duration) -> Self {
        Self { connect: timeout, silence: timeout, whole: None }
    }

    /// What is left of `-m` for a try that began then.
    pub(super) fn left_since(&self, began: Instant) -> Option<Duration> {
        self.whole.map(|whole| whole.saturating_sub(began.elapsed()))
    }

    pub(super) fn explain(&self, error: Error) -> anyhow::Error {
        use TroubleKind::*;
        let (kind, message) = match error {
            Error::Timeout(Timeout::Global) => {
                let whole = show(self.whole.unwrap_or_default());
                (TimedOut, format!("timed out: not done after {whole} (--max-time)"))
            }
            Error::Timeout(Timeout::Resolve | Timeout::Connect) => {
                (TimedOut, format!("timed out: no connection after {}", show(self.connect)))
            }
            Error::Timeout(_) => {
                (TimedOut, format!("timed out: the server was silent for {}", show(self.silence)))
            }
            Error::Io(error) => match error.kind() {
                io::ErrorKind::UnexpectedEof => (Other, "the response was cut short".into()),
                io::ErrorKind::ConnectionRefused => (Refused, error.to_string()),
                _ => (Other, error.to_string()),
            },
            Error::Other(error) => (Other, error.to_string()),
            other => (Other, other.to_string()),
        };
        anyhow!(Trouble { kind, message })
    }
}
