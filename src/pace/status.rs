//! Seeing and clearing what the gate knows.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow, bail};

use super::budget::{Budget, Budgets};
use super::gate::Gate;
use super::moment::Moment;
use super::rule::Rule;
use super::signal::Cause;
use super::site::{Origin, Site, site_name};
use super::state::SiteState;

pub struct SiteStatus {
    /// `None` if the next load may leave at once.
    pub next_turn: Option<SystemTime>,
    pub waiters: usize,
    pub rules: Vec<RuleStatus>,
    pub budgets: Vec<BudgetStatus>,
}

pub struct BudgetStatus {
    pub host: String,
    pub budget: Budget,
    pub used: u32,
    pub spent_until: Option<SystemTime>,
}

impl BudgetStatus {
    fn of(Budgets { host, limits }: Budgets, state: &SiteState, now: Moment) -> Vec<Self> {
        let tally = state.brakes.tallies.get(&host).cloned().unwrap_or_default();
        let status = |budget| {
            let (used, spent_until) =
                (tally.used(budget, now), tally.spent_until(budget, now).map(Into::into));
            Self { host: host.clone(), budget, used, spent_until }
        };
        limits.into_iter().map(status).collect()
    }
}

pub struct RuleStatus {
    pub origin: Origin,
    pub deadline: Option<SystemTime>,
    /// Of the last deadline, if there has been one.
    pub cause: Option<Cause>,
    pub interval: Duration,
    pub refusals: u32,
}

impl RuleStatus {
    fn of(rule: &Rule, now: Moment) -> Self {
        Self {
            origin: rule.origin.clone(),
            deadline: rule.deadline(now).map(|deadline| deadline.until.into()),
            cause: rule.last_deadline().map(|deadline| deadline.cause),
            interval: rule.interval(now),
            refusals: rule.run(now).map_or(0, |run| run.refusals),
        }
    }
}

/// What to forget.
pub enum ForgetScope {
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
    /// Every site with a queue, a rule or a budget.
    pub(crate) fn status(&self) -> BTreeMap<Site, SiteStatus> {
        let (mut sites, damage) = self.0.store.sites();
        let budgeted = self.policy().hosts.iter().filter(|(_, own)| own.budgets.is_some());
        sites.extend(budgeted.map(|(host, _)| Site::named(site_name(host))));
        damage.into_iter().for_each(|damage| self.0.warn(damage));
        let status = |site: Site| {
            let (mut state, now) = self.0.store.read(&site);
            state.damage.take().into_iter().for_each(|damage| self.0.warn(damage));
            let is_blank = state.is_spent(now, Duration::MAX);
            let status = SiteStatus {
                next_turn: state.queue.next_turn().filter(|turn| *turn > now).map(Into::into),
                waiters: state.queue.waiters(),
                rules: state.brakes.rules.live(now).map(|rule| RuleStatus::of(rule, now)).collect(),
                budgets: self
                    .policy()
                    .budgets_of(&site)
                    .flat_map(|it| BudgetStatus::of(it, &state, now))
                    .collect(),
            };
            (!is_blank || !status.budgets.is_empty()).then_some((site, status))
        };
        BTreeSet::from_iter(sites).into_iter().filter_map(status).collect()
    }

    pub(crate) fn forget(&self, scope: &ForgetScope) -> Result<Forgotten> {
        let (store, mut forgotten) = (&self.0.store, Forgotten::default());
        let (sites, origin) = match scope {
            ForgetScope::All => {
                forgotten.damaged_rules = store.discard_damaged(None)?;
                let (sites, damage) = store.sites();
                damage.map_or(Ok(()), |damage| Err(anyhow!(damage)))?;
                (BTreeSet::from_iter(sites), None)
            }
            ForgetScope::Site(site) => ([site.clone()].into(), None),
            ForgetScope::Origin(site, origin) => ([site.clone()].into(), Some(origin)),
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
