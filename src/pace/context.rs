//! What a gate shares with its waiters and turns.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::budget::Budgets;
use super::error::Error;
use super::log::Log;
use super::moment::Moment;
use super::policy::Policy;
use super::report::{Event, Reason, SpentBudget};
use super::request::{Access, Request};
use super::robots::RobotsCache;
use super::rule::MARGIN;
use super::rules::Rules;
use super::site::Site;
use super::state::SiteState;
use super::store::{Store, StoreError, StoreErrorKind};
use crate::sync::Guarded;

#[derive(Clone)]
pub struct Context {
    pub store: Arc<dyn Store>,
    pub policy: Arc<Policy>,
    pub log: Arc<Log>,
    pub robots: Arc<RobotsCache>,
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

    /// Changes a site's rules, without taking its lock where that would change nothing.
    pub fn amend_rules(&self, site: &Site, change: impl Fn(&mut Rules)) {
        let before = self.store.read(site).0.brakes.rules;
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            self.update(site, |state, _| change(&mut state.brakes.rules));
        }
    }

    /// The rules that hold this caller.
    pub fn rules<'a>(&self, state: &'a SiteState) -> Cow<'a, Rules> {
        let rules = &state.brakes.rules;
        if self.policy.is_for_person {
            Cow::Owned(rules.stated_only())
        } else {
            Cow::Borrowed(rules)
        }
    }

    /// Refuses a request to a host outside the fence, if there is one.
    pub fn admit(&self, request: &Request) -> Result<(), Error> {
        let admitted = self.policy.fence.as_ref().map_or(Ok(()), |it| it.admit(&request.url));
        match &admitted {
            // The page loads all the same, so nothing else would say what it lacks.
            Err(refusal) if request.access == Access::Part => {
                self.warn(format!("a request of the page was {refusal}"));
            }
            _ => {}
        }
        admitted
    }

    /// The deadline that holds a request and its reason, or why the request is refused. `budgets`
    /// are those that have yet to count it.
    pub fn check(
        &self,
        request: &Request,
        budgets: Option<&Budgets>,
        state: &SiteState,
        now: Moment,
    ) -> Result<Option<(Moment, Reason)>, Error> {
        match &state.damage {
            Some(damage) if request.writes() || budgets.is_some() => {
                return Err(Error::RulesDamaged(damage.clone()));
            }
            Some(damage) => self.warn(format!(
                "{damage}; reading on meanwhile, with the rules that this machine knows"
            )),
            None => {}
        }
        let rules = self.rules(state);
        let pause = rules.deadline(&request.origin, now).zip(rules.pause(&request.origin, now));
        let spent = budgets.and_then(|budgets| {
            let (budget, until) = state.brakes.spent_budget(budgets, now)?;
            Some((until, SpentBudget::new(&budgets.host, budget, until)))
        });
        let is_past_ceiling = |until: Moment| until - now > self.policy.max_wait + MARGIN;
        let paused_until = pause.as_ref().map(|(until, _)| *until);
        match (pause, spent.filter(|(until, _)| Some(*until) > paused_until)) {
            (_, Some((until, spent))) if is_past_ceiling(until) => Err(Error::BudgetSpent(spent)),
            (_, Some((until, spent))) => Ok(Some((until, Reason::Budget(spent)))),
            (Some((until, pause)), None) if is_past_ceiling(until) => {
                Err(Error::PastCeiling(pause))
            }
            (pause, None) => Ok(pause.map(|(until, pause)| (until, Reason::Deadline(pause)))),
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
