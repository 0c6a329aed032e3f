//! What a response asks for.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::headers::Headers;
use super::quota;
use super::site::Origin;

/// The part of a response that asked for a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Trigger {
    /// A `Retry-After` header.
    RetryAfter,
    /// Quota headers which say that nothing remains.
    Quota,
    /// A 429, 430, 503 or 999 that names no time.
    Status,
    /// A challenge that its vendor marks with a header.
    Challenge,
    /// The third 401 or 403 in a row, or a later one.
    Refusal,
    /// The same, where the load landed on a sign-in page.
    SignIn,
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
            Trigger::Quota => matches!(self.status, 403 | 420) || is_overload(self.status),
            Trigger::RetryAfter | Trigger::Status => !(300..400).contains(&self.status),
            Trigger::Refusal | Trigger::SignIn => false,
        }
    }

    pub(super) fn needs_a_person(self) -> bool {
        matches!(self.trigger, Trigger::Challenge | Trigger::Refusal | Trigger::SignIn)
    }

    /// What to do about it, where waiting won't help.
    pub(crate) fn advice(self, origin: &Origin) -> Option<String> {
        let login = format!("`harnery browse --login {origin}`");
        self.needs_a_person().then(|| match self.trigger {
            Trigger::Challenge => format!("a person must open the page, with {login}"),
            Trigger::Refusal => format!("check the credentials, or sign in with {login}"),
            _ => format!("sign in with {login} or `harnery cookies import FILE`"),
        })
    }
}

/// 430 is Shopify's refusal of a client, and 999 LinkedIn's.
fn is_overload(status: u16) -> bool {
    matches!(status, 429 | 430 | 503 | 999)
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let detail = match self.trigger {
            Trigger::RetryAfter => " with Retry-After",
            Trigger::Quota => " with a spent quota",
            Trigger::Status => "",
            Trigger::Challenge => " with a challenge",
            Trigger::Refusal => return write!(f, "repeated HTTP {}", self.status),
            Trigger::SignIn => return f.write_str("redirects to its sign-in page"),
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
        let mut marks = headers.items("cf-mitigated").chain(headers.items("amzn-waf-action"));
        let challenge = marks.any(|mark| matches!(mark, "challenge" | "captcha"));
        let overloaded = is_overload(status);
        // On a 2xx, Retry-After is a hint for polling that one resource, unless it is MediaWiki's
        // refusal of a request while its database lags.
        let is_polling_hint = status < 300 && headers.items("database-lag").next().is_none();
        let retry_after = headers.retry_after("retry-after").filter(|_| !is_polling_hint);
        let retry_after =
            retry_after.or_else(|| headers.retry_after("ratelimit-after").filter(|_| overloaded));
        // A cached page tells of the quota as it was then.
        let age = if status < 400 { headers.age() } else { Duration::ZERO };
        let reset =
            quota::spent_until(headers, overloaded).and_then(|reset| reset.checked_sub(age));
        let reset = reset.filter(|reset| !reset.is_zero());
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
