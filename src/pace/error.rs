//! The gate's refusals.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::report::{Pause, SpentBudget, come_back};
use super::site::Origin;

/// Why the gate let nothing through.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// A setting has a bad value. The text names it.
    Setting(String),
    /// The URL can't be read.
    Url(String),
    /// The deadline is further off than the caller will wait.
    PastCeiling(Pause),
    /// A write, or a load under a budget, was refused because the rules can't be read.
    RulesDamaged(String),
    /// The turn can't be recorded, and it isn't safe to go without.
    Unrecorded(String),
    /// A budget has no room until later than the caller will wait.
    BudgetSpent(SpentBudget),
    /// robots.txt forbids the URL or can't be read, or its host is outside what `harnery mcp` allows.
    Forbidden(String),
    /// The origin's robots.txt is asked for, and no command has fetched it today.
    RobotsUnread(Origin),
    /// The request for robots.txt got no response.
    Unreachable(String),
    /// The request for robots.txt was blocked.
    Blocked(Pause),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Setting(problem)
            | Self::Url(problem)
            | Self::Forbidden(problem)
            | Self::Unreachable(problem) => f.write_str(problem),
            Self::PastCeiling(pause) => write!(f, "{pause}; not sent, as that is past --max-wait"),
            Self::BudgetSpent(spent) => {
                write!(
                    f,
                    "{spent} is spent: {}; not sent, as that is past --max-wait",
                    come_back(spent.until)
                )
            }
            Self::RobotsUnread(origin) => {
                write!(
                    f,
                    "the robots.txt of {origin} is not known; `harnery pace wait {origin}` fetches it"
                )
            }
            Self::Blocked(pause) => write!(f, "robots.txt was not served, since {pause}"),
            Self::RulesDamaged(damage) => {
                write!(f, "{damage}; until then, this request is refused")
            }
            Self::Unrecorded(cause) => {
                write!(f, "{cause}; not sent, as other processes would not know of it")
            }
        }
    }
}

impl std::error::Error for Error {}
