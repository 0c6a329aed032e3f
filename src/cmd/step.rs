//! A verb from its words, and its outcome as output. `browse` and `session` share both.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use base64::Engine;
use url::Url;

use super::options;
use crate::browser::{Action, Key, Navigation, Picture, Target, Verb, View};
use crate::cli::flags::*;
use crate::cli::{Args, CommandId, VerbId};
use crate::failure::{Exit, Failure};
use crate::output::{AtomicFile, Printer};
use crate::pace::parse_url;
use crate::page::Page;
use crate::text::input;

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
        let CommandId::Verb(id) = args.route.command().id else { bail!("it is not a verb") };
        let verb = match id {
            VerbId::Open => go(Navigation::Open(args.parse_operand(page_url)?)),
            VerbId::Goto => go(Navigation::Goto(args.parse_operand(page_url)?)),
            VerbId::Reload => go(Navigation::Reload),
            VerbId::Back => go(Navigation::Back),
            VerbId::Forward => go(Navigation::Forward),
            VerbId::Text => Verb::Read(View::Text(target()?)),
            VerbId::Html => Verb::Read(View::Html(target()?)),
            VerbId::Snapshot => {
                Verb::Read(View::Snapshot { controls_only: args.has(&INTERACTIVE) })
            }
            VerbId::Click => act(Action::Click(required_target()?)),
            VerbId::Fill => act(Action::Fill(required_target()?, or_stdin(&words[1])?)),
            VerbId::Select => act(Action::Select(required_target()?, words[1].clone())),
            VerbId::Press => act(Action::Press(args.parse_operand(Key::parse)?)),
            VerbId::Eval => act(Action::Eval(or_stdin(&words[0])?)),
            VerbId::Wait => Verb::Wait(required_target()?),
            VerbId::Screenshot => return Ok(Self::screenshot(args.operand_path(), args)),
            VerbId::Tabs => Verb::Tabs,
            VerbId::Tab => Verb::SwitchTab(args.parse_operand(options::count)?),
            VerbId::CloseTab => Verb::CloseTab(args.parse_operands(options::count)?.pop()),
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

/// Saves the page's picture, if it has one, and prints the rest.
pub fn print(mut page: Page, file: Option<&Path>, printer: &Printer) -> Result<Exit> {
    printer.console.clear();
    if let Some((picture, file)) = page.picture.take().zip(file) {
        let picture = base64::engine::general_purpose::STANDARD.decode(picture)?;
        page.file = Some(AtomicFile::save(file, &picture)?);
    }
    page.notes.iter().flatten().for_each(|note| printer.console.note(note));
    printer.print(page)
}
