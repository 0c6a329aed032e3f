//! How a command fails: the message and the exit code.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::pace::{self, Origin, Pause, Verdict};
use crate::text::address;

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
    #[serde(default)]
    pub reach: Reach,
}

/// Which URLs of a list would fail in the same way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Reach {
    #[default]
    ThisOne,
    Origin(Origin),
    /// Each would cost its site a load for nothing, so the list ends.
    All,
}

impl Failure {
    fn new(exit: Exit, problem: impl fmt::Display) -> Self {
        Self { exit, message: format!("{problem:#}"), retry_at: None, reach: Reach::ThisOne }
    }

    pub fn usage(problem: impl fmt::Display) -> Self {
        Self::new(Exit::Usage, problem)
    }

    pub fn fatal(problem: impl fmt::Display) -> Self {
        Self { reach: Reach::All, ..Self::new(Exit::Failed, problem) }
    }

    pub fn blocked(pause: &Pause) -> Self {
        Self { retry_at: pause.retry_at(), ..Self::new(Exit::Paused, pause) }
    }

    /// For an error from writing to standard output. If nobody reads it, the command ends quietly.
    pub fn of_stdout(error: io::Error) -> anyhow::Error {
        let exit =
            if error.kind() == io::ErrorKind::BrokenPipe { Exit::Done } else { Exit::Failed };
        Self { exit, ..Self::fatal(format!("cannot write to standard output: {error}")) }.into()
    }

    /// The one whose exit code takes precedence, or else the first.
    pub fn worst(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        second.into_iter().chain(first).max_by_key(|failure| failure.exit)
    }

    /// The failure that a response is, if it is one.
    pub fn of_response(verdict: &Verdict) -> Option<Self> {
        let Verdict { url, status, .. } = verdict;
        let error = || format!("{} answered HTTP {status}", address::brief(url));
        let error = || (*status >= 400).then(|| Self::new(Exit::HttpError, error()));
        verdict.block().map(Self::blocked).or_else(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// The one place where an error's type decides what happens next.
impl From<&anyhow::Error> for Failure {
    fn from(error: &anyhow::Error) -> Self {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        match (error.downcast_ref(), error.downcast_ref().map(io::Error::kind)) {
            (Some(pace::Error::PastCeiling(pause)), _) => Self {
                message: format!("{error:#}"),
                reach: Reach::Origin(pause.origin.clone()),
                ..Self::blocked(pause)
            },
            (Some(pace::Error::Setting(_) | pace::Error::Url(_)), _) => Self::usage(error),
            (_, Some(StorageFull | QuotaExceeded)) => Self::fatal(error),
            _ => Self::new(Exit::Failed, error),
        }
    }
}
