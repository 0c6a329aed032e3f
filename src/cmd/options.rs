//! Options that several commands share.

use std::env;
use std::num::NonZero;
use std::path::{self, Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::cli::flags::*;
use crate::cli::{Args, CommandId};
use crate::disk::Home;
use crate::failure::Failure;
use crate::markdown::Scope;
use crate::mcp;
use crate::net::{Network, Pin, Proxies};
use crate::output::Console;
use crate::pace::{Fence, Gate, Policy, parse_host};
use crate::text::{Portion, duration, excerpt};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub fn policy(args: &Args) -> Result<Policy> {
    let mut policy = Policy::from_env()?;
    policy.command = args.route.names().into_iter().nth(1).unwrap_or_default().into();
    policy.fence = fence(args)?;
    if args.has(&ROBOTS) {
        policy = policy.with_robots();
    }
    if args.has(&NO_PACE) {
        policy = policy.with_gap(false);
    }
    if let Some(max_wait) = args.parse_last(&MAX_WAIT, duration::parse)? {
        policy = policy.with_max_wait(max_wait);
    }
    if policy.fence.is_some() {
        // No call of a tool could sit out a longer pause.
        policy.max_wait = policy.max_wait.min(mcp::LAST_START);
    }
    Ok(policy)
}

/// The user's gate, which shows its waits on the console.
pub fn gate(policy: Policy, console: &Console) -> Result<Gate> {
    let console = console.clone();
    Ok(Gate::at(Home::from_env()?.state, policy).on_event(move |event| console.event(event)))
}

pub fn timeout(args: &Args) -> Result<Duration> {
    let positive = |text: &str| {
        let timeout = duration::parse(text)?;
        ensure!(!timeout.is_zero(), "it must be more than zero");
        Ok(timeout)
    };
    Ok(args.parse_last(&TIMEOUT, positive)?.unwrap_or(DEFAULT_TIMEOUT))
}

pub fn network(args: &Args) -> Result<Network> {
    let variable = |name: &str| Some(env::var_os(name)?.to_string_lossy().into_owned());
    let user_agent = |text: &str| {
        ensure!(!text.contains(char::is_control), "it holds a control character");
        Ok(text.to_owned())
    };
    Ok(Network {
        pins: args.parse_all(&RESOLVE, Pin::parse)?,
        proxies: Proxies::choose(args.text(&PROXY)?.as_deref(), variable)
            .map_err(Failure::usage)?,
        user_agent: args.parse_last(&USER_AGENT, user_agent)?,
        insecure: args.has(&INSECURE),
        fence: fence(args)?,
    })
}

/// Only `mcp` has one.
fn fence(args: &Args) -> Result<Option<Fence>> {
    let site = |text: &str| {
        let host = text.split_once("://").map_or(text, |(_, rest)| rest.trim_end_matches('/'));
        parse_host(host).context("it takes sites such as example.com, with no port or path")
    };
    let list = |text: &str| {
        let sites = text.split([',', ' ']).filter(|it| !it.is_empty()).map(site);
        let sites = sites.collect::<Result<Vec<_>>>()?;
        ensure!(!sites.is_empty(), "it names no site");
        Ok(sites)
    };
    let sites = args.parse_all(&ALLOW, list)?.concat();
    let fence = if sites.is_empty() { Fence::Public } else { Fence::Sites(sites) };
    Ok((args.route.command().id == CommandId::Mcp).then_some(fence))
}

pub fn jar_path(args: &Args) -> Result<PathBuf> {
    match args.path(&COOKIE_JAR) {
        Some(path) => COOKIE_JAR.named_in(plain_file(&path)),
        None => Ok(Home::from_env()?.state.join("cookies.json")),
    }
}

/// A jar is replaced by renaming, which would destroy a device such as /dev/null.
fn plain_file(path: &Path) -> Result<PathBuf> {
    let is_special = path == Path::new("-") || path.metadata().is_ok_and(|file| !file.is_file());
    ensure!(!is_special, "{} is not a plain file; --no-cookies goes without a jar", path.display());
    Ok(path::absolute(path)?)
}

/// `None` under `--no-cookies`.
pub fn wanted_jar_path(args: &Args) -> Result<Option<PathBuf>> {
    (!args.has(&NO_COOKIES)).then(|| jar_path(args)).transpose()
}

/// Which part of a page becomes Markdown, if any does.
pub fn markdown_scope(args: &Args) -> Option<Scope> {
    if args.has(&MAIN) { Some(Scope::Main) } else { args.has(&MARKDOWN).then_some(Scope::Whole) }
}

pub fn portion(args: &Args) -> Result<Portion> {
    let max_chars = args.parse_last(&MAX_CHARS, count::<NonZero<usize>>)?.map(NonZero::get);
    Ok(Portion { offset: args.parse_last(&OFFSET, count)?.unwrap_or(0), max_chars })
}

pub fn count<T: FromStr>(text: &str) -> Result<T> {
    text.parse().ok().with_context(|| format!("'{}' is not a whole number", excerpt(text)))
}

/// The operands of a command that takes some, or else `--all`, for which it returns none.
pub fn operands_or_all<T>(args: &Args, parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
    let operands = args.parse_operands(parse)?;
    if operands.is_empty() != args.has(&ALL) {
        return Err(
            Failure::usage(format!("{} needs either a site or --all", args.route.name())).into()
        );
    }
    Ok(operands)
}
