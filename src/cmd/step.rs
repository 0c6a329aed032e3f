//! A verb from its words, and its outcome as output. `browse` and `session` share both.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use base64::Engine;
use serde_json::Value;
use url::Url;

use super::options;
use crate::browser::{Action, Key, Navigation, Outcome, Picture, Target, Verb, View};
use crate::cli::Args;
use crate::cli::flags::*;
use crate::failure::{Exit, Failure};
use crate::output::{self, Console, Draft};
use crate::pace::parse_url;
use crate::text::{input, one_line};

pub struct Step {
    pub verb: Verb,
    /// Where its picture goes.
    pub file: Option<PathBuf>,
}

impl From<Verb> for Step {
    fn from(verb: Verb) -> Self {
        Self { verb, file: None }
    }
}

pub fn page_url(text: &str) -> Result<Url> {
    let url = parse_url(text)?;
    // `javascript:` would be an action that skips the gate.
    ensure!(
        ["http", "https", "file", "about", "data"].contains(&url.scheme()),
        "a {}: URL can't be opened",
        url.scheme()
    );
    Ok(url)
}

pub fn views(args: &Args) -> Vec<View> {
    let controls_only = args.has(&INTERACTIVE);
    let asked = [
        (args.has(&TEXT), View::Text(None)),
        (args.has(&HTML), View::Html(None)),
        (args.has(&SNAPSHOT) || controls_only, View::Snapshot { controls_only }),
    ];
    asked.into_iter().filter_map(|(is_asked, view)| is_asked.then_some(view)).collect()
}

impl Step {
    pub fn parse(args: &Args) -> Result<Self> {
        let words = args.parse_operands(|word| Ok(word.to_owned()))?;
        let target =
            || words.first().map(|word| Target::parse(word)).transpose().map_err(Failure::usage);
        let required_target = || Target::parse(&words[0]).map_err(Failure::usage);
        let go = |navigation| Verb::Navigate(navigation, views(args));
        let act = |action| Verb::Act { action, confirms: args.has(&CONFIRM) };
        let verb = match args.route.command().name {
            "open" => go(Navigation::Open(args.parse_operand(page_url)?)),
            "goto" => go(Navigation::Goto(args.parse_operand(page_url)?)),
            "reload" => go(Navigation::Reload),
            "back" => go(Navigation::Back),
            "forward" => go(Navigation::Forward),
            "text" => Verb::Read(View::Text(target()?)),
            "html" => Verb::Read(View::Html(target()?)),
            "snapshot" => Verb::Read(View::Snapshot { controls_only: args.has(&INTERACTIVE) }),
            "click" => act(Action::Click(required_target()?)),
            "fill" => act(Action::Fill(required_target()?, or_stdin(&words[1])?)),
            "select" => act(Action::Select(required_target()?, words[1].clone())),
            "press" => act(Action::Press(args.parse_operand(Key::parse)?)),
            "eval" => act(Action::Eval(or_stdin(&words[0])?)),
            "wait" => Verb::Wait(required_target()?),
            "screenshot" => return Ok(Self::screenshot(args.operand_path(), args)),
            "tabs" => Verb::Tabs,
            "tab" => Verb::SwitchTab(args.parse_operand(options::count)?),
            "close-tab" => Verb::CloseTab(args.parse_operands(options::count)?.pop()),
            name => unreachable!("nothing runs the verb {name}"),
        };
        Ok(verb.into())
    }

    pub fn screenshot(file: PathBuf, args: &Args) -> Self {
        Self {
            verb: Verb::Screenshot(Picture::for_file(&file, args.has(&FULL_PAGE))),
            file: Some(file),
        }
    }
}

/// For `-`, standard input without the line end that `echo` and editors add.
fn or_stdin(word: &str) -> Result<String> {
    if word != "-" {
        return Ok(word.into());
    }
    let text = input::text(Path::new("-"))?;
    let line = text.strip_suffix('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
    Ok(line.unwrap_or(&text).into())
}

pub struct Printer<'a> {
    pub json: bool,
    pub console: &'a Console,
}

impl Printer<'_> {
    pub fn print(&self, mut outcome: Outcome, file: Option<&Path>) -> Result<Exit> {
        self.console.clear();
        if let Some((picture, file)) = outcome.picture.take().zip(file) {
            let mut draft = Draft::create(file)?;
            draft.write(&base64::engine::general_purpose::STANDARD.decode(picture)?)?;
            draft.publish()?;
            outcome.file = Some(file.display().to_string());
        }
        let failure = outcome.failure.take();
        if !self.json {
            take_plain(&mut outcome).into_iter().try_for_each(output::print)?;
        }
        let exit =
            failure.map_or(Exit::Done, |failure| outcome.summary.fail(&failure, self.console));
        if self.json {
            output::print_json(&outcome)?;
        }
        Ok(exit)
    }
}

/// What was asked for, or else where the tab has arrived.
fn take_plain(outcome: &mut Outcome) -> Vec<String> {
    let value = outcome.value.take().map(|value| match value {
        Value::String(text) => text,
        other => other.to_string(),
    });
    let tabs = outcome.tabs.iter().flatten().map(|tab| {
        format!(
            "{} {} {} {}",
            if tab.current { '*' } else { ' ' },
            tab.tab,
            tab.url,
            one_line(&tab.title)
        )
    });
    let asked = [outcome.text.take(), outcome.html.take(), outcome.snapshot.take(), value]
        .into_iter()
        .flatten();
    let mut texts: Vec<_> = asked.chain(tabs).collect();
    if let Some(url) = outcome.summary.final_url.as_ref().filter(|_| texts.is_empty()) {
        let status = outcome.summary.status.map_or("-".into(), |status| status.to_string());
        let title = one_line(outcome.title.as_deref().unwrap_or_default());
        texts.push(format!("{status} {url} {title}").trim_end().into());
    }
    texts
}
