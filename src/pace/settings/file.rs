//! `config.toml`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use url::Url;

use crate::pace::budget::Budget;
use crate::pace::policy::{HostPolicy, Policy, SignInPaths};
use crate::pace::store::shared::ServerAddress;
use crate::pace::window::Window;
use crate::pace::{parse_host, public_suffix};
use crate::text::{duration, excerpt, input};

pub fn apply(text: &str, policy: &mut Policy) -> Result<()> {
    let text = input::numbered_lines(text).map(|(_, line)| line).collect::<Vec<_>>().join("\n");
    let file = File(&text);
    let table = DeTable::parse(&text).map_err(|error| {
        anyhow!("{}", error.message()).context(file.line_at(error.span().unwrap_or_default().start))
    })?;
    let mut hosts = BTreeMap::new();
    for (key, value) in table.get_ref() {
        match (key.get_ref().as_ref(), value.get_ref()) {
            ("site", DeValue::Table(sites)) => {
                for (name, table) in sites {
                    let (host, table) =
                        file.at(name, |name| site_table(name, table.get_ref(), &hosts))?;
                    let mut own = HostPolicy::default();
                    for (key, value) in table {
                        file.at(key, |key| set_for_host(key, value.get_ref(), &mut own))?;
                    }
                    let spans_sites =
                        public_suffix(&host).is_some_and(|it| it.is_known() && it == &*host);
                    file.at(name, |_| {
                        ensure!(
                            !spans_sites || own.budgets.is_none(),
                            "it is many sites, and a budget is for one"
                        );
                        Ok(())
                    })?;
                    hosts.insert(host, own);
                }
            }
            (_, value) => file.at(key, |key| set(key, value, policy))?,
        }
    }
    policy.hosts = hosts;
    Ok(())
}

struct File<'a>(&'a str);

impl File<'_> {
    fn line_at(&self, offset: usize) -> String {
        format!("line {}", self.0.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1)
    }

    /// Has an error name the key and its line.
    fn at<T>(
        &self,
        key: &Spanned<impl AsRef<str>>,
        read: impl FnOnce(&str) -> Result<T>,
    ) -> Result<T> {
        let name = key.get_ref().as_ref();
        read(name).with_context(|| format!("{}: {}", self.line_at(key.span().start), excerpt(name)))
    }
}

fn set(key: &str, value: &DeValue, policy: &mut Policy) -> Result<()> {
    match key {
        "gap" => policy.window = Window::parse(text(value)?)?,
        "max_wait" => policy.max_wait = duration::parse(text(value)?)?,
        "exempt" => policy.exempt = list(value, parse_host)?,
        "store" => policy.store = Some(ServerAddress::parse(text(value)?)?),
        "log" => policy.logs = switch(value)?,
        "robots" => policy.robots = switch(value)?,
        "site" | "budget" | "sign_in" => {
            bail!("it belongs in a table such as [site.\"example.com\"]")
        }
        _ => bail!("unknown key; the keys are gap, max_wait, exempt, log, robots, store and site"),
    }
    Ok(())
}

fn site_table<'a, 'b>(
    name: &str,
    value: &'a DeValue<'b>,
    known: &BTreeMap<String, HostPolicy>,
) -> Result<(String, &'a DeTable<'b>)> {
    // Without quotes, each dot starts another table.
    let table = value.as_table().filter(|table| !table.values().any(|it| it.get_ref().is_table()));
    let table =
        table.context("a site's table is written [site.\"example.com\"], with the quotes")?;
    let host = parse_host(name)?;
    ensure!(!known.contains_key(&host), "{host} has two tables");
    Ok((host, table))
}

fn set_for_host(key: &str, value: &DeValue, own: &mut HostPolicy) -> Result<()> {
    match (key, value.as_bool()) {
        ("gap", _) => own.window = Some(Window::parse(text(value)?)?),
        ("budget", _) => own.budgets = Some(list(value, Budget::parse)?),
        ("robots", _) => own.robots = Some(switch(value)?),
        ("sign_in", Some(false)) => own.sign_in = Some(SignInPaths::None),
        ("sign_in", Some(true)) => own.sign_in = Some(SignInPaths::UsualAnd(Vec::new())),
        ("sign_in", None) => own.sign_in = Some(SignInPaths::UsualAnd(list(value, sign_in_path)?)),
        ("max_wait" | "exempt" | "log" | "store", _) => {
            bail!("it belongs above the first [site] table")
        }
        _ => bail!("unknown key; a site's keys are gap, budget, robots and sign_in"),
    }
    Ok(())
}

/// As a URL spells it.
fn sign_in_path(path: &str) -> Result<String> {
    let is_path = path.starts_with('/') && path != "/" && !path.contains(['?', '#']);
    ensure!(is_path, "'{}' is not a path such as /members/gate, without a query", excerpt(path));
    Ok(Url::parse(&format!("https://example.com{path}"))?.path().into())
}

/// A string, or a number of seconds without its quotes.
fn text<'a>(value: &'a DeValue) -> Result<&'a str> {
    match value {
        DeValue::String(text) => Ok(text),
        DeValue::Integer(number) if number.radix() == 10 => Ok(number.as_str()),
        DeValue::Float(number) => Ok(number.as_str()),
        other => bail!("it should be text in quotes, and is of the type {}", other.type_str()),
    }
}

fn switch(value: &DeValue) -> Result<bool> {
    value.as_bool().context("it should be true or false, without quotes")
}

/// One item needs no brackets.
fn list<T>(value: &DeValue, parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
    match value.as_array() {
        Some(items) => items.iter().map(|item| parse(text(item.get_ref())?)).collect(),
        None => Ok(vec![parse(text(value)?)?]),
    }
}
