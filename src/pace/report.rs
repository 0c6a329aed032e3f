//! What the gate tells its caller. It prints nothing itself.

use std::fmt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use url::Url;

use super::budget::Budget;
use super::signal::{Cause, Trigger};
use super::site::{Origin, Site};
use crate::text::duration::show;

/// Something that a person may want to know while the gate works.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Event {
    /// A request is held. This repeats while the wait lasts.
    Waiting(Wait),
    /// A request that was held may leave.
    Released,
    /// The queue or the rules can't be used as they should. Each warning comes once.
    Warning(String),
}

/// A wait in progress.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wait {
    /// The site of the held request.
    pub site: Site,
    /// Why it is held.
    pub reason: Reason,
    /// Whether this is the first report of the wait, or of a new reason for it.
    pub is_new: bool,
    /// How many requests go first.
    pub ahead: usize,
    /// How much longer it will take: exact for the first in line, and a guess for the others.
    pub remaining: Duration,
    /// When [`Waiter::poll`](super::Waiter::poll) should be called again, at the latest.
    pub poll_in: Duration,
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { site, reason, ahead, .. } = self;
        let length = show(self.remaining);
        match ahead {
            0 => write!(f, "{site}: waiting {length} for {reason}"),
            _ => write!(f, "{site}: waiting about {length} for {reason}, with {ahead} ahead"),
        }
    }
}

/// The brake that holds a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reason {
    /// The gap between loads of a site.
    Gap,
    /// The interval that was learned from earlier blocks.
    Interval(Duration),
    /// The server's deadline.
    Deadline(Pause),
    /// A budget of the settings file.
    Budget(SpentBudget),
}

/// As the end of "waiting for".
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Gap => f.write_str("the gap between loads"),
            Self::Interval(it) => write!(f, "the {} interval learned from blocks", show(*it)),
            Self::Budget(spent) => write!(f, "room in {spent}"),
            Self::Deadline(Pause { origin, cause, .. }) => match cause.trigger {
                Trigger::Refusal | Trigger::SignIn => {
                    write!(f, "the pause of {origin} after {cause}")
                }
                _ => write!(f, "the pause that {origin} asked for ({cause})"),
            },
        }
    }
}

/// A budget that has no room for another load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpentBudget {
    /// The host suffix that has it.
    pub host: String,
    /// How many loads it allows.
    pub loads: u32,
    /// In any window of this length.
    pub window: Duration,
    /// When it has room again.
    pub until: SystemTime,
}

impl SpentBudget {
    pub(super) fn new(
        host: &str,
        Budget { loads, window }: Budget,
        until: impl Into<SystemTime>,
    ) -> Self {
        Self { host: host.into(), loads, window, until: until.into() }
    }
}

impl fmt::Display for SpentBudget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "the budget {} of {}",
            Budget { loads: self.loads, window: self.window },
            self.host
        )
    }
}

/// A pause that an origin asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pause {
    /// Who asked.
    pub origin: Origin,
    /// The response that asked.
    pub cause: Cause,
    /// The deadline. Only an exempt host that stated no time has none.
    pub until: Option<SystemTime>,
}

impl Pause {
    /// The deadline in RFC 3339.
    pub fn retry_at(&self) -> Option<String> {
        self.until.map(rfc3339)
    }
}

impl fmt::Display for Pause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { origin, cause, until } = self;
        match cause.trigger {
            Trigger::Refusal | Trigger::SignIn => write!(f, "{origin} is paused after {cause}")?,
            _ => write!(f, "{origin} asked for a pause ({cause})")?,
        }
        until.map_or(Ok(()), |until| write!(f, ": {}", come_back(until)))?;
        cause.advice(origin).map_or(Ok(()), |advice| write!(f, "; {advice}"))
    }
}

pub(super) fn come_back(time: SystemTime) -> String {
    format!("come back in {}, at {}", show(time_until(time)), rfc3339(time))
}

/// What the gate made of a response.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub url: Url,
    pub status: u16,
    pub redirects: bool,
    /// Redirects have led from a page to a sign-in page or a checkpoint.
    pub sign_in: bool,
    pub pause: Option<Pause>,
}

impl Verdict {
    /// The pause, if the server refused the request with it.
    pub fn block(&self) -> Option<&Pause> {
        self.pause.as_ref().filter(|pause| pause.cause.is_block())
    }
}

/// Zero for a time that has passed.
pub fn time_until(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::now()).unwrap_or_default()
}

/// Rounded up to the second, so that whoever comes back then isn't early.
pub fn rfc3339(time: SystemTime) -> String {
    let rounded_up = jiff::Timestamp::try_from(time + Duration::from_nanos(999_999_999));
    format!("{:.0}", rounded_up.unwrap_or(jiff::Timestamp::MAX))
}
