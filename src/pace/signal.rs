//! What a response asks for.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::headers::Headers;
use super::quota;

/// The part of a response that asked for a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Trigger {
    /// A `Retry-After` header.
    RetryAfter,
    /// Quota headers which say that nothing remains.
    Quota,
    /// A 429 or 503 that names no time.
    Status,
    /// `cf-mitigated: challenge`.
    Challenge,
}

/// The response behind a deadline. It holds no text from the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The response's status.
    pub status: u16,
    /// What in the response asked for the pause.
    pub trigger: Trigger,
}

impl Cause {
    /// Whether the server refused the request, rather than answering it and asking for a pause.
    pub fn is_block(self) -> bool {
        match self.trigger {
            Trigger::Challenge => true,
            // A 404 can use up the last of a quota, and is still a 404.
            Trigger::Quota => matches!(self.status, 403 | 420 | 429 | 503),
            Trigger::RetryAfter | Trigger::Status => self.status >= 400,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let detail = match self.trigger {
            Trigger::RetryAfter => " with Retry-After",
            Trigger::Quota => " with a spent quota",
            Trigger::Status => "",
            Trigger::Challenge => " with a challenge",
        };
        write!(f, "HTTP {}{detail}", self.status)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signal {
    pub cause: Cause,
    /// The pause that the server stated, if it did.
    pub stated: Option<Duration>,
    pub raises_interval: bool,
}

impl Signal {
    pub fn read(status: u16, headers: &Headers) -> Option<Self> {
        let challenge = headers.items("cf-mitigated").any(|item| item == "challenge");
        let overloaded = matches!(status, 429 | 503);
        // On a 2xx, Retry-After is a hint for polling that one resource.
        let retry_after = headers.retry_after().filter(|_| status >= 300);
        let reset = quota::spent_until(headers);
        let trigger = match (retry_after, reset) {
            _ if challenge => Trigger::Challenge,
            (Some(_), _) => Trigger::RetryAfter,
            (None, Some(_)) => Trigger::Quota,
            (None, None) if overloaded => Trigger::Status,
            (None, None) => return None,
        };
        Some(Self {
            cause: Cause { status, trigger },
            stated: retry_after.or(reset),
            raises_interval: challenge || overloaded || (status >= 400 && retry_after.is_some()),
        })
    }
}

#[cfg(test)]
mod tests;
