//! `harnery session`.

use std::env;

use anyhow::{Context, Result};
use serde_json::json;

use super::step::Step;
use super::{browser_options, step_io};
use crate::browser::{Navigation, Verb};
use crate::cli::Args;
use crate::cli::flags::*;
use crate::disk::Home;
use crate::failure::{Exit, Failure};
use crate::output::{self, Console, Printer, table};
use crate::session::{Launch, Name, PROTOCOL_VERSION, Request, Sessions};
use crate::text::address;

fn name(args: &Args) -> Result<Name> {
    if let Some(name) = args.parse_last(&NAME, Name::parse)? {
        return Ok(name);
    }
    let name =
        env::var_os("HARNERY_SESSION").filter(|name| !name.is_empty()).unwrap_or("default".into());
    Ok(Name::parse(&name.to_string_lossy()).context("HARNERY_SESSION").map_err(Failure::usage)?)
}

pub fn verb(args: &Args, printer: &Printer) -> Result<Exit> {
    let (name, Step { verb, output }) = (name(args)?, step_io::prepare(Step::parse(args)?)?);
    let settings = Box::new(browser_options::settings(args)?);
    let sessions = Sessions::of(&settings.home);

    let (connection, launch) = if let Verb::Navigate(Navigation::Open(url), _) = &verb {
        if let Some(refusal) = settings.refusal_of(url) {
            return printer.print(refusal);
        }
        let given = BROWSER.iter().chain(CONNECTION).filter(|flag| args.has(flag));
        let launch = Launch {
            options: browser_options::launch(args)?,
            flags: given.map(|flag| flag.long.into()).collect(),
        };
        (sessions.connect_or_start(&name)?, Some(Box::new(launch)))
    } else {
        let advice = "it was never opened, was closed, or has crashed; start it with `harnery session open URL`";
        (
            sessions
                .connect(&name)?
                .with_context(|| format!("the session '{name}' is not running: {advice}"))?,
            None,
        )
    };
    let request = Request::Run { version: PROTOCOL_VERSION, verb, settings, launch };
    let page =
        connection.run(&request, |notice| browser_options::show(&printer.console, notice))?;
    step_io::print(page, &output, printer)
}

pub fn ls(args: &Args, console: &Console) -> Result<()> {
    let sessions = Sessions::of(&Home::from_env()?);
    let mut rows = Vec::new();
    for name in sessions.names() {
        let Some(status) = sessions.connect(&name)?.and_then(|connection| connection.status())
        else {
            continue;
        };
        if args.has(&JSON) {
            let mut line = json!(status);
            line["name"] = name.to_string().into();
            output::print_json(&line)?;
            continue;
        }
        let state = [
            if status.busy { "busy" } else { "idle" },
            if status.headed { ", headed" } else { "" },
        ];
        let page = status.urls.last().and_then(|url| url.parse().ok());
        let page = page.map(|url| address::brief(&url)).unwrap_or_default();
        rows.push([
            name.to_string(),
            status.pid.to_string(),
            state.concat(),
            status.urls.len().to_string(),
            page,
        ]);
    }
    if rows.is_empty() && !args.has(&JSON) {
        console.note("no session is running");
    }
    output::print(table::render(["NAME", "PID", "STATE", "TABS", "NEWEST TAB"], &rows))
}

pub fn close(args: &Args, console: &Console) -> Result<()> {
    let name = name(args)?;
    let connection = Sessions::of(&Home::from_env()?).connect(&name)?;
    let was_running = connection.is_some();
    match connection {
        Some(connection) => connection.run(&Request::Close, drop)?.failure.map_or(Ok(()), Err)?,
        None => console.note(&format!("the session '{name}' is not running")),
    }
    if args.has(&JSON) {
        output::print_json(&json!({"name": name.to_string(), "closed": was_running}))?;
    }
    Ok(())
}
