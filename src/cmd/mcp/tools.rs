//! The server's start and end, and the way from a tool's name to its work.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::read::ReadTool;
use super::steps::BrowserTool;
use crate::browser::Viewport;
use crate::cli::{Args, flags};
use crate::cmd::{options, pace_ls};
use crate::mcp::{self, Job, ToolCall, Tools};
use crate::output::{Console, interrupt};

struct Toolbox {
    args: Args,
    console: Console,
    reader: ReadTool,
    session: BrowserTool,
}

pub fn run(args: &Args, console: &Console) -> Result<()> {
    // A mistake in these should stop the server, rather than fail each call.
    options::policy(args)?;
    options::network(args)?;
    options::timeout(args)?;
    args.parse_last(&flags::VIEWPORT, Viewport::parse)?;
    options::wanted_jar_path(args)?;
    let (reader, session) = (ReadTool::new(args, console), BrowserTool::new(args)?);
    let toolbox =
        Arc::new(Toolbox { args: args.clone(), console: console.clone(), reader, session });
    let interrupted = Arc::clone(&toolbox);
    interrupt::on_interrupt(move || drop(interrupted.close()));
    if io::stdin().is_terminal() {
        console.note("this server is for an agent's client to start; Ctrl-D ends it");
    }
    mcp::serve(Arc::clone(&toolbox)).and(toolbox.close())
}

impl Toolbox {
    fn close(&self) -> Result<()> {
        self.session.close().and(self.reader.close())
    }

    fn pace(&self, call: &Arc<ToolCall>) -> Result<()> {
        let gate = options::gate(options::policy(&self.args)?, &self.console)?;
        let sites = gate.on_event(super::answer::warner(call)).status();
        call.say(if sites.is_empty() {
            pace_ls::NO_SITE.into()
        } else {
            pace_ls::in_words(&sites)
        });
        Ok(())
    }
}

impl Tools for Arc<Toolbox> {
    fn list(&self) -> Value {
        serde_json::from_str(include_str!("tools.json")).expect("a test lists the tools")
    }

    fn job(&self, name: &str, arguments: Value) -> Option<Job> {
        let toolbox = Arc::clone(self);
        Some(match name {
            "read" => Box::new(move |call| toolbox.reader.read(typed(arguments)?, call)),
            "browser" => {
                let place = self.session.join_queue();
                Box::new(move |call| toolbox.session.run(place, typed(arguments)?, call))
            }
            "pace" => Box::new(move |call| {
                typed::<NoArguments>(arguments)?;
                toolbox.pace(call)
            }),
            _ => return None,
        })
    }
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct NoArguments {}

fn typed<T: DeserializeOwned>(mut arguments: Value) -> Result<T> {
    // To JSON Schema, 100.0 is an integer.
    for value in arguments.as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
        if let Some(whole) = value.as_f64().filter(|number| number.fract() == 0.0) {
            *value = (whole as i64).into();
        }
    }
    serde_json::from_value(arguments).context("bad arguments")
}
