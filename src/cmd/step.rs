//! A verb from its words, and its outcome as output. `browse` and `session` share both.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use url::Url;

use super::options;
use crate::browser::{Action, Condition, Direction, Key, Navigation, Picture, Target, Verb, View};
use crate::cli::flags::*;
use crate::cli::verb_flags::*;
use crate::cli::{Args, CommandId, VerbId};
use crate::failure::{Exit, Failure};
use crate::output::{AtomicFile, Printer};
use crate::pace::parse_url;
use crate::page::Page;
use crate::text::{Portion, duration, input};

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
            VerbId::Open => go(Navigation::Open(args.parse_operand(page_url)?)),
            VerbId::Goto => go(Navigation::Goto(args.parse_operand(page_url)?)),
            VerbId::Reload => go(Navigation::Reload),
            VerbId::Back => go(Navigation::Back),
            VerbId::Forward => go(Navigation::Forward),
            VerbId::Text => Verb::Read(View::Text(target()?)),
            VerbId::Html => Verb::Read(View::Html(target()?)),
            VerbId::Snapshot => Verb::Read(View::Snapshot {
                target: target()?,
                controls_only: args.has(&INTERACTIVE),
                find: args.text(&FIND)?,
            }),
            VerbId::Markdown => {
                Verb::Read(View::Markdown { target: target()?, main_only: args.has(&MAIN) })
            }
            VerbId::Links => Verb::Read(View::Links(target()?)),
            VerbId::Hover => act(Action::Hover(required_target()?)),
            VerbId::Check => act(Action::SetChecked(required_target()?, true)),
            VerbId::Uncheck => act(Action::SetChecked(required_target()?, false)),
            VerbId::Scroll => {
                let direction = Direction::parse(&words[0]).map_err(Failure::usage)?;
                act(Action::Scroll(direction, target_at(1)?))
            }
            VerbId::Type => act(Action::Type(required_target()?, or_stdin(&words[1])?)),
            VerbId::Upload => {
                let files = words[1..].iter().map(|file| readable(file)).collect::<Result<_>>()?;
                act(Action::Upload(required_target()?, files))
            }
            VerbId::Download => {
                // A file that can't be written should be found before the click.
                AtomicFile::create(output.file.insert(PathBuf::from(&words[1])))?;
                act(Action::Download(required_target()?))
            }
            VerbId::Click => act(Action::Click(required_target()?)),
            VerbId::Fill => act(Action::Fill(required_target()?, or_stdin(&words[1])?)),
            VerbId::Select => act(Action::Select(required_target()?, words[1].clone())),
            VerbId::Press => act(Action::Press(args.parse_operand(Key::parse)?)),
            VerbId::Eval => act(Action::Eval(or_stdin(&words[0])?)),
            VerbId::Wait => Verb::Wait(condition(args, target()?)?),
            VerbId::Screenshot => screenshot(output.file.insert(args.operand_path()), args),
            VerbId::Tabs => Verb::Tabs,
            VerbId::Tab => Verb::SwitchTab(args.parse_operand(options::count)?),
            VerbId::CloseTab => Verb::CloseTab(args.parse_operands(options::count)?.pop()),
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

/// The browser would send a file that it can't read as an empty one.
fn readable(file: &str) -> Result<PathBuf> {
    let check = || {
        ensure!(fs::metadata(file)?.is_file(), "it is not a regular file");
        File::open(file)?;
        Ok(path::absolute(file)?)
    };
    check().with_context(|| format!("cannot read {file}"))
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

fn move_download(download: &Path, file: &Path) -> Result<String> {
    let mut source =
        BufReader::with_capacity(1 << 20, File::open(download).context("the download has gone")?);
    fs::remove_file(download)?;
    let mut saved = AtomicFile::create(file)?;
    while let chunk @ [_, ..] = source.fill_buf()? {
        saved.write(chunk)?;
        let length = chunk.len();
        source.consume(length);
    }
    saved.publish()
}

/// Saves the page's picture or download, if it has one, and prints the rest.
pub fn print(mut page: Page, output: &Output, printer: &Printer) -> Result<Exit> {
    let file = output.file.as_deref();
    page.cut(output.portion);
    printer.console.clear();
    if let Some((picture, file)) = page.picture.take().zip(file) {
        let picture = base64::engine::general_purpose::STANDARD.decode(picture)?;
        page.file = Some(AtomicFile::save(file, &picture)?);
    }
    if let Some((download, file)) = page.download.take().zip(file) {
        page.file = Some(move_download(&download, file)?);
    }
    page.notes.iter().flatten().for_each(|note| printer.console.note(note));
    printer.print(page)
}
