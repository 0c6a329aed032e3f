//! Seeing and clearing what the gate knows.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::gate::Gate;
use super::moment::Moment;
use super::rule::Rule;
use super::signal::Cause;
use super::site::{Origin, Site};

#[derive(Default)]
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
    fn of(rule: Rule, now: Moment) -> Option<Self> {
        let (deadline, interval) = (rule.deadline(now).map(Into::into), rule.interval(now));
        (!rule.is_spent(now)).then_some(Self {
            origin: rule.origin,
            deadline,
            cause: rule.cause,
            interval,
        })
    }
}

/// What to forget.
pub enum Scope {
    All,
    Site(Site),
    /// The site's gap, and this origin's rule alone.
    Origin(Site, Origin),
}

impl Scope {
    fn covers(&self, site: &Site, origin: Option<&Origin>) -> bool {
        match self {
            Self::All => true,
            Self::Site(wanted) => wanted == site,
            Self::Origin(of, wanted) => of == site && origin.is_none_or(|origin| origin == wanted),
        }
    }
}

pub struct Forgotten {
    pub gaps: Vec<Site>,
    pub rules: Vec<RuleStatus>,
    pub damaged_rules: bool,
}

impl Gate {
    /// Every site with a queue or a rule. Nothing is written.
    pub(crate) fn status(&self) -> BTreeMap<Site, SiteStatus> {
        let now = Moment::now();
        let mut sites = BTreeMap::new();
        for (site, mut queue) in self.files.ledger.peek() {
            queue.expire(now);
            let next_turn = queue.next_turn().filter(|turn| *turn > now).map(Into::into);
            sites.insert(
                site,
                SiteStatus { next_turn, waiters: queue.waiters(), rules: Vec::new() },
            );
        }
        let rules =
            self.files.rulebook.all().inspect_err(|damage| self.warn(format!("{damage:#}")));
        for rule in rules.unwrap_or_default() {
            let site = rule.site.clone();
            if let Some(status) = RuleStatus::of(rule, now) {
                sites.entry(site).or_insert_with(SiteStatus::default).rules.push(status);
            }
        }
        sites
    }

    pub(crate) fn forget(&self, scope: &Scope) -> Result<Forgotten> {
        let (ledger, rulebook) = (&self.files.ledger, &self.files.rulebook);
        let damaged_rules = matches!(scope, Scope::All) && rulebook.remove_if_damaged()?;
        let rules = rulebook.remove(|rule| scope.covers(&rule.site, Some(&rule.origin)))?;
        let rules =
            rules.into_iter().filter_map(|rule| RuleStatus::of(rule, Moment::now())).collect();
        let gaps = ledger.update_all(|queues| {
            let covered = queues.iter_mut().filter(|(site, _)| scope.covers(site, None));
            covered.filter_map(|(site, queue)| queue.forget().then(|| site.clone())).collect()
        });
        let gaps = gaps.with_context(|| format!("cannot write {}", ledger.path().display()))?;
        Ok(Forgotten { gaps, rules, damaged_rules })
    }
}
