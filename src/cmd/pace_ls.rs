//! `harnery pace ls`.

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::Result;
use serde_json::json;

use super::options;
use crate::cli::{Args, flags};
use crate::output::{self, Console, table};
use crate::pace::{BudgetStatus, Policy, RuleStatus, Site, SiteStatus, rfc3339, time_until};
use crate::text::duration::show;
use crate::text::{counted, wrapped};

pub const NO_SITE: &str = "the gate knows of no site";

pub fn run(args: &Args, console: &Console) -> Result<()> {
    let sites = options::gate(Policy::from_env()?, console)?.status();
    if args.has(&flags::SITES) {
        return output::print(sites.keys().map(|site| format!("{site}\n")).collect());
    }
    if args.has(&flags::JSON) {
        return output::print(
            sites.iter().map(|(site, status)| json_lines(site, status)).collect(),
        );
    }
    if sites.is_empty() {
        console.note(NO_SITE);
    }
    output::print(in_words(&sites))
}

pub fn in_words(sites: &BTreeMap<Site, SiteStatus>) -> String {
    let row = |(site, status): (&Site, &SiteStatus)| {
        [
            site.to_string(),
            status.next_turn.map_or("none".into(), from_now),
            status.waiters.to_string(),
        ]
    };
    let rows =
        table::render(["SITE", "GAP LEFT", "QUEUE"], &sites.iter().map(row).collect::<Vec<_>>());
    let below = [String::new()].into_iter().chain(sites.values().map(details));
    rows.lines().zip(below).map(|(row, below)| format!("{row}\n{below}")).collect()
}

fn from_now(time: SystemTime) -> String {
    show(time_until(time))
}

/// What holds the site besides its gap, in words.
fn details(status: &SiteStatus) -> String {
    let lines =
        status.rules.iter().map(rule_in_words).chain(status.budgets.iter().map(budget_in_words));
    lines.map(|line| wrapped(&line, "  ", "    ")).collect()
}

fn rule_in_words(rule: &RuleStatus) -> String {
    let mut facts = Vec::new();
    if let Some((deadline, cause)) = rule.deadline.zip(rule.cause) {
        facts.push(format!("paused for {} after {cause}", from_now(deadline)));
    }
    if rule.refusals > 0 {
        facts.push(format!("{} in a row", counted(rule.refusals as usize, "refusal")));
    }
    if !rule.interval.is_zero() {
        facts.push(format!("loads go at least {} apart since a block", show(rule.interval)));
    }
    if facts.is_empty() {
        facts.push("free, but its next block will pause it for longer".into());
    }
    facts.extend(rule.deadline.and(rule.cause).and_then(|cause| cause.advice(&rule.origin)));
    format!("{}: {}", rule.origin, facts.join("; "))
}

fn budget_in_words(BudgetStatus { host, budget, used, spent_until }: &BudgetStatus) -> String {
    let spent =
        spent_until.map(|until| format!("; spent, so the next load is in {}", from_now(until)));
    format!("budget {budget} of {host}: {used} used{}", spent.unwrap_or_default())
}

/// A line for each origin with a rule, or one for a site that has none.
fn json_lines(site: &Site, status: &SiteStatus) -> String {
    let budget = |BudgetStatus { host, budget, used, spent_until }: &BudgetStatus| {
        let (window_ms, retry_at) = (budget.window.as_millis() as u64, spent_until.map(rfc3339));
        json!({"host": host, "loads": budget.loads, "window_ms": window_ms, "used": used, "retry_at": retry_at})
    };
    let line = |rule: Option<&RuleStatus>| {
        let cause = rule.and_then(|rule| rule.cause);
        let line = json!({
            "site": site,
            "next_turn_ms": status.next_turn.map_or(0, |turn| time_until(turn).as_millis() as u64),
            "waiters": status.waiters,
            "origin": rule.map(|rule| &rule.origin),
            "retry_at": rule.and_then(|rule| rule.deadline).map(rfc3339),
            "status": cause.map(|cause| cause.status),
            "trigger": cause.map(|cause| cause.trigger),
            "interval_ms": rule.map_or(0, |rule| rule.interval.as_millis() as u64),
            "refusals": rule.map_or(0, |rule| rule.refusals),
            "budgets": status.budgets.iter().map(budget).collect::<Vec<_>>(),
        });
        format!("{line}\n")
    };
    if status.rules.is_empty() {
        line(None)
    } else {
        status.rules.iter().map(Some).map(line).collect()
    }
}
