//! `harnery pace log`.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::options;
use crate::cli::{Args, flags};
use crate::output::{self, Console, table};
use crate::pace::{LogLine, Policy, Site, parse_url};
use crate::text::{duration, one_line};

pub fn run(args: &Args, console: &Console) -> Result<()> {
    let site = args.parse_operands(|text| Ok(Site::of(&parse_url(text)?)))?.pop();
    let span = args.parse_last(&flags::SINCE, duration::parse)?.unwrap_or(Duration::MAX);
    let mut lines = options::gate(Policy::default(), console)?.log(span);
    lines.retain(|line| site.as_ref().is_none_or(|site| line.site == *site));
    if args.has(&flags::JSON) {
        let json = lines.iter().map(|line| Ok(serde_json::to_string(line)? + "\n"));
        return output::print(json.collect::<Result<_>>()?);
    }
    if lines.is_empty() {
        console.note("the log has nothing from that time");
        return Ok(());
    }
    output::print(lines.iter().map(in_words).collect::<String>() + "\n" + &counts(&lines))
}

fn in_words(LogLine { at, method, url, status, waited_ms, command, .. }: &LogLine) -> String {
    let status = status.map_or("-".into(), |status| status.to_string());
    let waited = duration::show(Duration::from_millis(*waited_ms));
    format!(
        "{}\n",
        one_line(&format!("{at:.19}Z {status:>3} {waited:>6} {command:<7} {method} {url}"))
    )
}

fn counts(lines: &[LogLine]) -> String {
    let mut sites: BTreeMap<&Site, (usize, usize)> = BTreeMap::new();
    for line in lines {
        let (sent, errors) = sites.entry(&line.site).or_default();
        (*sent, *errors) = (*sent + 1, *errors + usize::from(line.status >= Some(400)));
    }
    let row = |(site, (sent, errors)): (&&Site, &(usize, usize))| {
        [site.to_string(), sent.to_string(), errors.to_string()]
    };
    table::render(["SITE", "SENT", "400 OR MORE"], &sites.iter().map(row).collect::<Vec<_>>())
}
