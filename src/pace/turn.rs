//! A request that the gate has let through.

use std::time::Duration;

use url::Url;

use super::moment::Moment;
use super::report::Error;
use super::site::{Origin, Site};
use super::waiter::{Access, Pass, Waiter};

/// Permission to send one request now.
///
/// Drop it when the response headers arrive: the site's gap runs from then. Until then, and for
/// 5 s at most, no other load of the site leaves.
#[derive(Debug)]
#[must_use = "dropping a turn starts the gap, so keep it until the response headers arrive"]
pub struct Turn {
    /// `None` once the turn has ended.
    pass: Option<Pass>,
    site: Option<Site>,
    waited: Duration,
}

/// How a redirect hop gets through the gate.
pub(crate) enum Hop {
    /// It shares its first request's turn.
    Now(Turn),
    /// It has met a brake, so the turn has ended, and it must wait for another.
    Later(Waiter),
}

impl Turn {
    pub(super) fn new(pass: Pass, waited: Duration) -> Self {
        Self { site: (!pass.exempt).then(|| pass.site.clone()), pass: Some(pass), waited }
    }

    /// The site whose turn this is, or `None` for an exempt host.
    pub fn site(&self) -> Option<&Site> {
        self.site.as_ref()
    }

    /// How long the request was held.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// Ends the turn, and returns the time until this caller's next load of the site could leave.
    pub fn finish(mut self) -> Duration {
        self.end()
    }

    /// Carries the turn on to the next request of a redirect.
    pub(crate) fn hop(mut self, url: &Url, access: Access) -> Result<Hop, Error> {
        let Some(pass) = self.pass.clone() else {
            unreachable!("only ending a turn takes its pass")
        };
        let writes = access != Access::Read;
        let (origin, now) = (Origin::of(url), Moment::now());
        let rules = pass.gate.rules(&Site::of(url), writes)?;
        let paused = pass.gate.pause_in(&rules, &origin, now)?.is_some();
        if paused || (writes && !rules.interval(&origin, now).is_zero()) {
            self.end();
            return Ok(Hop::Later(pass.gate.enter(url, access).resuming(&pass)));
        }
        Ok(Hop::Now(self))
    }

    fn end(&mut self) -> Duration {
        let Some(mut pass) = self.pass.take().filter(|pass| !pass.exempt) else {
            return Duration::ZERO;
        };
        let gap = pass.window.map(|_| pass.draw_gap());
        pass.update(|queue, claim, now| queue.finish(claim, now, gap));
        pass.claim.window.and(gap).unwrap_or_default()
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.end();
    }
}
