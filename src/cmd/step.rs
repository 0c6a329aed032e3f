//! A verb from its words, for `browse`, `session` and `mcp`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::options;
use crate::browser::{Action, Condition, Direction, Key, Navigation, Picture, Target, Verb, View};
use crate::cli::flags::*;
use crate::cli::verb_flags::*;
use crate::cli::{Args, CommandId, VerbKind, batch, verbs};
use crate::failure::Failure;
use crate::pace::parse_url;
use crate::text::{Portion, duration};

pub struct Step {
    pub verb: Verb,
    pub output: Output,
}

/// What becomes of a verb's result.
#[derive(Clone, Default)]
pub struct Output {
    /// Where its picture or download goes.
    pub file: Option<PathBuf>,
    pub portion: Portion,
}

/// Each step of a batch, as `read` makes it from its words.
pub fn batch(text: &str, read: impl Fn(Vec<String>) -> Result<Step>) -> Result<Vec<Step>> {
    let steps = (1..).zip(batch::split(text)?);
    steps.map(|(number, words)| read(words).with_context(|| format!("step {number}"))).collect()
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
        (
            options::markdown_scope(args).is_some(),
            View::Markdown { target: None, main_only: args.has(&MAIN) },
        ),
        (
            args.has(&SNAPSHOT) || controls_only,
            View::Snapshot { target: None, controls_only, find: None },
        ),
    ];
    asked.into_iter().filter_map(|(is_asked, view)| is_asked.then_some(view)).collect()
}

impl Step {
    /// One step of a batch.
    pub fn of_words(words: Vec<String>) -> Result<Self> {
        let args = Args::parse(&verbs::STEP, words.into_iter().map(OsString::from))?;
        let mut flags = BROWSER.iter().chain(CONNECTION).chain([&HELP]);
        let stray = flags.find(|flag| args.has(flag));
        stray.map_or(Ok(()), |it| {
            bail!("--{} is an option of the command, not of a step", it.long)
        })?;
        Self::parse(&args)
    }

    /// It reads no file and no input.
    pub fn parse(args: &Args) -> Result<Self> {
        let words = args.parse_operands(|word| Ok(word.to_owned()))?;
        let target_at = |place: usize| {
            words.get(place).map(|word| Target::parse(word)).transpose().map_err(Failure::usage)
        };
        let target = || target_at(0);
        let required_target = || Target::parse(&words[0]).map_err(Failure::usage);
        let go = |navigation| Verb::Navigate(navigation, views(args));
        let act = |action| Verb::Act { action, confirms: args.has(&CONFIRM) };
        let CommandId::Verb(id) = args.route.command().id else { bail!("it is not a verb") };
        let mut output = Output { file: None, portion: options::portion(args)? };
        let verb = match id {
            VerbKind::Open => go(Navigation::Open(args.parse_operand(page_url)?)),
            VerbKind::Goto => go(Navigation::Goto(args.parse_operand(page_url)?)),
            VerbKind::Reload => go(Navigation::Reload),
            VerbKind::Back => go(Navigation::Back),
            VerbKind::Forward => go(Navigation::Forward),
            VerbKind::Text => Verb::Read(View::Text(target()?)),
            VerbKind::Html => Verb::Read(View::Html(target()?)),
            VerbKind::Snapshot => Verb::Read(View::Snapshot {
                target: target()?,
                controls_only: args.has(&INTERACTIVE),
                find: args.text(&FIND)?,
            }),
            VerbKind::Markdown => {
                Verb::Read(View::Markdown { target: target()?, main_only: args.has(&MAIN) })
            }
            VerbKind::Links => Verb::Read(View::Links(target()?)),
            VerbKind::Hover => act(Action::Hover(required_target()?)),
            VerbKind::Check => act(Action::SetChecked(required_target()?, true)),
            VerbKind::Uncheck => act(Action::SetChecked(required_target()?, false)),
            VerbKind::Scroll => {
                let direction = Direction::parse(&words[0]).map_err(Failure::usage)?;
                act(Action::Scroll(direction, target_at(1)?))
            }
            VerbKind::Type => act(Action::Type(required_target()?, words[1].clone())),
            VerbKind::Upload => {
                act(Action::Upload(required_target()?, words[1..].iter().map(Into::into).collect()))
            }
            VerbKind::Download => {
                output.file = Some(PathBuf::from(&words[1]));
                act(Action::Download(required_target()?))
            }
            VerbKind::Click => act(Action::Click(required_target()?)),
            VerbKind::Fill => act(Action::Fill(required_target()?, words[1].clone())),
            VerbKind::Select => act(Action::Select(required_target()?, words[1].clone())),
            VerbKind::Press => act(Action::Press(args.parse_operand(Key::parse)?)),
            VerbKind::Eval => act(Action::Eval(words[0].clone())),
            VerbKind::Wait => Verb::Wait(condition(args, target()?)?),
            VerbKind::Screenshot => screenshot(output.file.insert(args.operand_path()), args),
            VerbKind::Tabs => Verb::Tabs,
            VerbKind::Tab => Verb::SwitchTab(args.parse_operand(options::count)?),
            VerbKind::CloseTab => Verb::CloseTab(args.parse_operands(options::count)?.pop()),
        };
        Ok(Self { verb, output })
    }
}

pub fn screenshot(file: &Path, args: &Args) -> Verb {
    Verb::Screenshot(Picture::for_file(file, args.has(&FULL_PAGE)))
}

fn condition(args: &Args, target: Option<Target>) -> Result<Condition> {
    let given = [
        target.map(Condition::Shown),
        args.parse_last(&UNTIL_GONE, Target::parse)?.map(Condition::Gone),
        args.text(&UNTIL_TEXT)?.map(Condition::Text),
        args.text(&UNTIL_URL)?.map(Condition::Url),
        args.parse_last(&FOR_TIME, duration::parse)?.map(Condition::Time),
    ];
    match <[_; 1]>::try_from(given.into_iter().flatten().collect::<Vec<_>>()) {
        Ok([condition]) => Ok(condition),
        Err(_) => {
            Err(Failure::usage("wait takes one of TARGET, --text, --url, --gone and --time").into())
        }
    }
}
