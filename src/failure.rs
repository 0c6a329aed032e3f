//! How a command fails: the message and the exit code.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::pace::{self, Pause};

/// In rising order of precedence, for a command that meets several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Exit {
    #[default]
    Done,
    HttpError,
    Failed,
    Usage,
    Paused,
}

impl Exit {
    pub const ALL: [Self; 5] =
        [Self::Done, Self::Failed, Self::Usage, Self::HttpError, Self::Paused];

    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::HttpError => 22,
            Self::Paused => 75,
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Done => "Done.",
            Self::Failed => {
                "Failed: network, TLS, browser, file, or a write refused over damaged rules."
            }
            Self::Usage => "Bad usage: a flag, an operand or a setting.",
            Self::HttpError => "The server answered 400 or more.",
            Self::Paused => {
                "The site asked for a pause: this response was a block, or the deadline is past \
                 the ceiling."
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub exit: Exit,
    pub message: String,
    pub retry_at: Option<String>,
}

impl Failure {
    pub fn usage(problem: impl fmt::Display) -> Self {
        Self { exit: Exit::Usage, message: format!("{problem:#}"), retry_at: None }
    }

    pub fn blocked(pause: &Pause) -> Self {
        Self { exit: Exit::Paused, message: pause.to_string(), retry_at: pause.retry_at() }
    }

    /// The one whose exit code takes precedence, or else the first.
    pub fn worst(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        second.into_iter().chain(first).max_by_key(|failure| failure.exit)
    }

    /// The failure that a response is, if it is one.
    pub fn of_response(url: &url::Url, status: u16, pause: Option<&Pause>) -> Option<Self> {
        if let Some(block) = pause.filter(|pause| pause.cause.is_block()) {
            return Some(Self::blocked(block));
        }
        (status >= 400).then(|| Self {
            exit: Exit::HttpError,
            message: format!("{} answered HTTP {status}", crate::text::address::brief(url)),
            retry_at: None,
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl From<&anyhow::Error> for Failure {
    fn from(error: &anyhow::Error) -> Self {
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        let (exit, retry_at) = match error.downcast_ref() {
            Some(pace::Error::PastCeiling(pause)) => (Exit::Paused, pause.retry_at()),
            Some(pace::Error::Setting(_) | pace::Error::Url(_)) => (Exit::Usage, None),
            _ => (Exit::Failed, None),
        };
        Self { exit, message: format!("{error:#}"), retry_at }
    }
}

/// Nobody reads standard output any more, which ends a command quietly.
#[derive(Debug)]
pub struct ClosedPipe;

impl ClosedPipe {
    /// For an error from writing to standard output.
    pub fn or_other(error: io::Error) -> anyhow::Error {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self.into(),
            _ => anyhow::Error::from(error).context("cannot write to standard output"),
        }
    }
}

impl fmt::Display for ClosedPipe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("standard output was closed")
    }
}

impl std::error::Error for ClosedPipe {}
