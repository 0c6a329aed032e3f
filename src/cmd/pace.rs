//! `harnery pace`.

use std::time::SystemTime;

use anyhow::Result;
use serde_json::json;

use super::options;
use crate::cli::{Args, flags};
use crate::failure::Exit;
use crate::output::{self, Console, Printer, table};
use crate::pace::{
    Access, Origin, Policy, RuleStatus, Scope, Site, SiteStatus, parse_url, rfc3339, time_until,
};
use crate::page::Page;
use crate::text::duration::show;

pub fn ls(args: &Args, console: &Console) -> Result<()> {
    let sites = options::gate(Policy::default(), console)?.status();
    if args.has(&flags::SITES) {
        return output::print(sites.keys().map(|site| format!("{site}\n")).collect());
    }
    if args.has(&flags::JSON) {
        return output::print(
            sites.iter().map(|(site, status)| json_lines(site, status)).collect::<String>(),
        );
    }
    if sites.is_empty() {
        console.note("the gate knows of no site");
    }
    let rows: Vec<_> = sites.iter().flat_map(|(site, status)| rows(site, status)).collect();
    output::print(table::render(["SITE", "NEXT", "QUEUE", "INTERVAL", "PAUSE"], &rows))
}

fn from_now(time: SystemTime) -> String {
    show(time_until(time))
}

fn rows(site: &Site, status: &SiteStatus) -> Vec<[String; 5]> {
    let next = status.next_turn.map_or("now".into(), from_now);
    let site_row =
        [site.to_string(), next, status.waiters.to_string(), String::new(), String::new()];
    let rule_row = |rule: &RuleStatus| {
        let interval = if rule.interval.is_zero() { "-".into() } else { show(rule.interval) };
        let pause = rule.deadline.map_or("ended".into(), from_now);
        let cause =
            rule.cause.to_string().replace("HTTP ", "").replace(" with a", "").replace(" with", "");
        [
            format!("  {}", rule.origin),
            String::new(),
            String::new(),
            interval,
            format!("{pause} ({cause})"),
        ]
    };
    [site_row].into_iter().chain(status.rules.iter().map(rule_row)).collect()
}

/// A line for each origin with a rule, or one for a site that has none.
fn json_lines(site: &Site, status: &SiteStatus) -> String {
    let line = |rule: Option<&RuleStatus>| {
        let line = json!({
            "site": site,
            "next_turn_ms": status.next_turn.map_or(0, |turn| time_until(turn).as_millis() as u64),
            "waiters": status.waiters,
            "origin": rule.map(|rule| &rule.origin),
            "retry_at": rule.and_then(|rule| rule.deadline).map(rfc3339),
            "status": rule.map(|rule| rule.cause.status),
            "trigger": rule.map(|rule| rule.cause.trigger),
            "interval_ms": rule.map_or(0, |rule| rule.interval.as_millis() as u64),
        });
        format!("{line}\n")
    };
    if status.rules.is_empty() {
        line(None)
    } else {
        status.rules.iter().map(Some).map(line).collect()
    }
}

pub fn forget(args: &Args, console: &Console) -> Result<()> {
    let mut scopes = options::operands_or_all(args, |text| {
        let url = parse_url(text)?;
        let site = Site::of(&url);
        Ok(if text.contains("://") {
            Scope::Origin(site, Origin::of(&url))
        } else {
            Scope::Site(site)
        })
    })?;
    if scopes.is_empty() {
        scopes.push(Scope::All);
    }
    let gate = options::gate(Policy::default(), console)?;
    let mut dropped = Vec::new();
    for scope in &scopes {
        let forgotten = gate.forget(scope)?;
        if forgotten.damaged_rules {
            dropped.push(("the damaged rules".to_owned(), json!({"dropped": "damaged rules"})));
        }
        for site in forgotten.gaps {
            dropped.push((format!("the gap of {site}"), json!({"dropped": "gap", "site": site})));
        }
        for RuleStatus { origin, cause, .. } in forgotten.rules {
            dropped.push((
                format!("the rule of {origin} ({cause})"),
                json!({"dropped": "rule", "origin": origin}),
            ));
        }
    }
    if dropped.is_empty() {
        console.note("there was nothing to forget");
    }
    let line = |(words, json)| {
        if args.has(&flags::JSON) { format!("{json}\n") } else { format!("forgot {words}\n") }
    };
    output::print(dropped.into_iter().map(line).collect())
}

pub fn wait(args: &Args, printer: &Printer) -> Result<Exit> {
    let url = args.parse_operand(parse_url)?;
    let gate = options::gate(options::policy(args)?, &printer.console)?;
    let site = (!gate.policy().is_exempt(&url)).then(|| Site::of(&url));
    let mut page = Page { site: Some(site), ..Page::of(&url) };
    let waited = gate.enter(&url, Access::Read).wait().map(|turn| page.add_wait(turn.waited()));
    page.fail_if(waited.map_err(Into::into));
    printer.print(page)
}
