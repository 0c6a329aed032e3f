//! How a command fails: the message and the exit code.

use std::time::SystemTime;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::pace::{self, Cause, Origin, Pause, Trigger, Url, Verdict, rfc3339};
use crate::text::address;

/// In rising order of precedence, for a command that meets several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Exit {
    #[default]
    Done,
    HttpError,
    Failed,
    Denied,
    Usage,
    Paused,
}

impl Exit {
    pub const ALL: [Self; 6] =
        [Self::Done, Self::Failed, Self::Usage, Self::HttpError, Self::Paused, Self::Denied];

    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::HttpError => 22,
            Self::Paused => 75,
            Self::Denied => 77,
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
                "Come back later: this response was a block, or a pause or a spent budget lasts \
                 longer than --max-wait."
            }
            Self::Denied => "The site sent the load to its sign-in page, or robots.txt forbids it.",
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
    /// Those of this origin, or of the host that has a budget.
    Host(String),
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

    pub fn postponed(problem: impl fmt::Display, until: SystemTime) -> Self {
        Self { retry_at: Some(rfc3339(until)), ..Self::new(Exit::Paused, problem) }
    }

    /// The same failure, with its place in a longer job in front.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub fn signed_out(asked: &Url, landed: &Url) -> Self {
        let advice = Cause { status: 200, trigger: Trigger::SignIn }.advice(&Origin::of(asked));
        let problem = format!("signed out: the site sent this load to {}", address::brief(landed));
        Self::new(Exit::Denied, format!("{problem}; {}", advice.unwrap_or_default()))
    }

    pub fn unsent_when_signed_out(origin: &Origin) -> Self {
        let problem =
            format!("the list's other URLs of {origin} are not sent; sign in, and run it again");
        Self { reach: Reach::Host(origin.to_string()), ..Self::new(Exit::Denied, problem) }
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
        let Verdict { url, status, pause, .. } = verdict;
        let error = || {
            let refusal = Cause { status: *status, trigger: Trigger::Refusal };
            let next_step = match pause.as_ref().filter(|pause| pause.cause == refusal) {
                Some(pause) => Some(pause.to_string()),
                None => refusal.advice(&Origin::of(url)).filter(|_| matches!(status, 401 | 403)),
            };
            let next_step = next_step.map(|step| format!("; {step}")).unwrap_or_default();
            Self::new(
                Exit::HttpError,
                format!("{} answered HTTP {status}{next_step}", address::brief(url)),
            )
        };
        verdict.block().map(Self::blocked).or_else(|| (*status >= 400).then(error))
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
                reach: Reach::Host(pause.origin.to_string()),
                ..Self::blocked(pause)
            },
            (Some(pace::Error::BudgetSpent(spent)), _) => Self {
                reach: Reach::Host(spent.host.clone()),
                ..Self::postponed(error, spent.until)
            },
            (Some(pace::Error::Blocked(pause)), _) => {
                Self { message: format!("{error:#}"), ..Self::blocked(pause) }
            }
            (Some(pace::Error::Forbidden(_)), _) => Self::new(Exit::Denied, error),
            (Some(pace::Error::Setting(_) | pace::Error::Url(_)), _) => Self::usage(error),
            (_, Some(StorageFull | QuotaExceeded)) => Self::fatal(error),
            _ => Self::new(Exit::Failed, error),
        }
    }
}
