//! What a gate shares with its waiters and turns: the store, the policy and the listener.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::moment::Moment;
use super::policy::Policy;
use super::report::{Error, Event, Pause};
use super::request::Request;
use super::rule::MARGIN;
use super::site::Site;
use super::state::SiteState;
use super::store::{Store, StoreError, StoreErrorKind};
use crate::sync::Guarded;

#[derive(Clone)]
pub struct Context {
    pub store: Arc<dyn Store>,
    pub policy: Arc<Policy>,
    pub listener: Arc<dyn Fn(&Event) + Send + Sync>,
    pub warned: Arc<Mutex<HashSet<String>>>,
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Context").field("store", &self.store).field("policy", &self.policy).finish()
    }
}

impl Context {
    /// Changes a site's state. With the result comes any reason why others can't see the change.
    pub fn try_update<T>(
        &self,
        site: &Site,
        change: impl Fn(&mut SiteState, Moment) -> T,
    ) -> (T, Option<StoreError>) {
        let mut result = None;
        let stored = self.store.update(site, &mut |state, now| result = Some(change(state, now)));
        (result.expect("a store runs the change even when it fails"), stored.err())
    }

    /// As [`Self::try_update`], where a failure is a warning.
    pub fn update<T>(&self, site: &Site, change: impl Fn(&mut SiteState, Moment) -> T) -> T {
        let (result, error) = self.try_update(site, change);
        error.inspect(|error| self.warn_of(error));
        result
    }

    /// The pause that holds a request, or the reason why it is refused.
    pub fn check(
        &self,
        request: &Request,
        state: &SiteState,
        now: Moment,
    ) -> Result<Option<Pause>, Error> {
        match &state.damage {
            Some(damage) if request.writes() => return Err(Error::RulesDamaged(damage.clone())),
            Some(damage) => self.warn(format!("{damage}; reading on without its rules")),
            None => {}
        }
        let rules = &state.brakes.rules;
        match rules.pause(&request.origin, now).zip(rules.deadline(&request.origin, now)) {
            Some((pause, deadline)) if deadline - now > self.policy.max_wait() + MARGIN => {
                Err(Error::PastCeiling(pause))
            }
            held => Ok(held.map(|(pause, _)| pause)),
        }
    }

    pub fn warn_of(&self, error: &StoreError) {
        let effect = match error.kind {
            StoreErrorKind::Unsynced => "a power cut could lose this site's rules",
            _ => "pacing this site without the other processes",
        };
        self.warn(format!("{}; {effect}", error.message));
    }

    pub fn warn(&self, warning: String) {
        if self.warned.guard().insert(warning.clone()) {
            (self.listener)(&Event::Warning(warning));
        }
    }
}
