//! Seeing and clearing what the gate knows.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow, bail};

use super::gate::Gate;
use super::moment::Moment;
use super::rule::Rule;
use super::signal::Cause;
use super::site::{Origin, Site};

pub struct SiteStatus {
    /// `None` if the next load may leave at once.
    pub next_turn: Option<SystemTime>,
    pub waiters: usize,
    pub rules: Vec<RuleStatus>,
}

pub struct RuleStatus {
    pub origin: Origin,
    pub deadline: Option<SystemTime>,
    pub cause: Cause,
    pub interval: Duration,
}

impl RuleStatus {
    fn of(rule: &Rule, now: Moment) -> Self {
        let (deadline, interval) = (rule.deadline(now).map(Into::into), rule.interval(now));
        Self { origin: rule.origin.clone(), deadline, cause: rule.cause, interval }
    }
}

/// What to forget.
pub enum Scope {
    All,
    Site(Site),
    /// The site's gap, and this origin's rule alone.
    Origin(Site, Origin),
}

#[derive(Default)]
pub struct Forgotten {
    pub gaps: Vec<Site>,
    pub rules: Vec<RuleStatus>,
    pub damaged_rules: bool,
}

impl Gate {
    /// Every site with a queue or a rule.
    pub(crate) fn status(&self) -> BTreeMap<Site, SiteStatus> {
        let (sites, damage) = self.0.store.sites();
        damage.into_iter().for_each(|damage| self.0.warn(damage));
        let status = |site: Site| {
            let (mut state, now) = self.0.store.read(&site);
            state.damage.take().into_iter().for_each(|damage| self.0.warn(damage));
            let is_blank = state.is_spent(now, Duration::MAX);
            let status = SiteStatus {
                next_turn: state.queue.next_turn().filter(|turn| *turn > now).map(Into::into),
                waiters: state.queue.waiters(),
                rules: state.brakes.rules.live(now).map(|rule| RuleStatus::of(rule, now)).collect(),
            };
            (!is_blank).then_some((site, status))
        };
        sites.into_iter().filter_map(status).collect()
    }

    pub(crate) fn forget(&self, scope: &Scope) -> Result<Forgotten> {
        let (store, mut forgotten) = (&self.0.store, Forgotten::default());
        let (sites, origin) = match scope {
            Scope::All => {
                forgotten.damaged_rules = store.discard_damaged(None)?;
                (BTreeSet::from_iter(store.sites().0), None)
            }
            Scope::Site(site) => ([site.clone()].into(), None),
            Scope::Origin(site, origin) => ([site.clone()].into(), Some(origin)),
        };
        let goes = |rule: &Rule| origin.is_none_or(|origin| rule.origin == *origin);
        for site in sites {
            forgotten.damaged_rules |= origin.is_none() && store.discard_damaged(Some(&site))?;
            let (dropped, failure) = self.0.try_update(&site, |state, now| {
                state.damage.clone().map_or(Ok(()), |damage| Err(anyhow!(damage)))?;
                let rules = state.brakes.rules.live(now).filter(|rule| goes(rule));
                let rules: Vec<_> = rules.map(|rule| RuleStatus::of(rule, now)).collect();
                state.brakes.rules.remove(goes);
                anyhow::Ok((state.queue.forget(), rules))
            });
            let (had_gap, rules) = dropped?;
            if let Some(failure) = failure {
                bail!(failure.message);
            }
            forgotten.rules.extend(rules);
            forgotten.gaps.extend(had_gap.then_some(site));
        }
        Ok(forgotten)
    }
}
