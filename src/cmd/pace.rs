//! `harnery pace forget` and `harnery pace wait`.

use anyhow::Result;
use serde_json::json;

use super::options;
use crate::cli::{Args, flags};
use crate::failure::Exit;
use crate::http::RobotsClient;
use crate::output::{self, Console, Printer};
use crate::pace::{Access, ForgetScope, Origin, Policy, RuleStatus, Site, parse_url};
use crate::page::Page;

pub fn forget(args: &Args, console: &Console) -> Result<()> {
    let mut scopes = options::operands_or_all(args, |text| {
        let url = parse_url(text)?;
        let site = Site::of(&url);
        Ok(if text.contains("://") {
            ForgetScope::Origin(site, Origin::of(&url))
        } else {
            ForgetScope::Site(site)
        })
    })?;
    if scopes.is_empty() {
        scopes.push(ForgetScope::All);
    }
    let gate = options::gate(Policy::from_env()?, console)?;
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
            let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
            dropped.push((
                format!("the rule of {origin}{cause}"),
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
    gate.fetch_robots_with(RobotsClient::on(&options::network(args)?, options::timeout(args)?));
    let site = (!gate.policy().is_exempt(&url)).then(|| Site::of(&url));
    let mut page = Page { site: Some(site), ..Page::of(&url) };
    let waited = gate.enter(&url, Access::Read).wait().map(|turn| page.add_wait(turn.waited()));
    page.fail_if(waited.map_err(Into::into));
    printer.print(page)
}
