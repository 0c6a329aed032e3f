//! The `browser` tool.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::answer::{self, USUAL_CHARS};
use super::browsers::{self, LazyBrowser};
use super::call_queue::{CallQueue, QueuedCall};
use super::files::Folder;
use crate::browser::{Action, Browser, Format, Navigation, Settings, Verb};
use crate::cli::{Args, flags};
use crate::cmd::browser_options;
use crate::cmd::step::{self, Step};
use crate::failure::Failure;
use crate::mcp::{Content, ToolCall};
use crate::page::Page;
use crate::text::Portion;

/// Stands in for the FILE of a screenshot.
const UNNAMED: &str = "screenshot.png";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    steps: String,
}

pub struct BrowserTool {
    args: Args,
    folder: Option<Folder>,
    browser: LazyBrowser,
    /// Calls share the tabs, so they run one at a time.
    queue: Arc<CallQueue>,
}

impl BrowserTool {
    pub fn new(args: &Args) -> Result<Self> {
        let folder = args.path(&flags::FILE_FOLDER).map(|path| Folder::open(&path, args));
        let folder = flags::FILE_FOLDER.named_in(folder.transpose())?;
        let (browser, queue) = Default::default();
        Ok(Self { args: args.clone(), folder, browser, queue })
    }

    pub fn join_queue(&self) -> QueuedCall {
        self.queue.join(None)
    }

    pub fn run(&self, place: QueuedCall, asked: Arguments, call: &Arc<ToolCall>) -> Result<()> {
        let steps = step::batch(&asked.steps, |words| self.parse(words)).map_err(Failure::usage)?;
        let (settings, count) = (browser_options::owners_settings(&self.args)?, steps.len());
        ensure!(count > 0, "there are no steps");
        place.wait(Duration::ZERO, call)?;
        for (number, step) in (1..).zip(steps) {
            let place = format!("step {number} of {count}");
            self.take(step, &settings, call).map_err(|error| Failure::from(&error).at(place))?;
        }
        Ok(())
    }

    pub fn close(&self) -> Result<()> {
        self.browser.close()
    }

    /// Finds what it can that is wrong with a step, so that no step runs before a bad one.
    fn parse(&self, mut words: Vec<String>) -> Result<Step> {
        // The picture is the answer, so a name only chooses its format.
        if words[0] == "screenshot" && words[1..].iter().all(|word| word.starts_with('-')) {
            words.push(UNNAMED.into());
        }
        let step = Step::of_words(words)?;
        match &step.verb {
            Verb::Navigate(Navigation::Open(url) | Navigation::Goto(url), _) => {
                answer::check_scheme(url)?
            }
            Verb::Act { action: Action::Upload(..) | Action::Download(_), .. } => {
                self.folder().map(drop)?
            }
            Verb::Screenshot(_) => {
                let format = step.output.file.as_deref().and_then(Format::of_file);
                ensure!(format.is_some(), "screenshot takes no target; scroll to it instead");
            }
            _ => {}
        }
        Ok(step)
    }

    fn folder(&self) -> Result<&Folder> {
        self.folder.as_ref().context("no file is read or written, as the server has no --files DIR")
    }

    fn take(
        &self,
        Step { mut verb, output }: Step,
        settings: &Settings,
        call: &Arc<ToolCall>,
    ) -> Result<()> {
        call.go_on()?;
        let browser = self.browser_for(&verb, settings)?;
        let mut destination = None;
        match (&mut verb, &output.file) {
            (Verb::Act { action: Action::Upload(_, files), .. }, _) => {
                for file in files {
                    *file = self.folder()?.copy_out(file, browser.scratch_folder())?;
                }
            }
            (Verb::Act { .. }, Some(file)) => destination = Some(self.folder()?.destination(file)?),
            _ => {}
        }
        let mut page = browsers::run(&browser, &verb, settings, call)?;
        if let Some((download, destination)) = page.download.take().zip(destination) {
            call.say(format!("saved {}", destination.fill_from(&download)?.display()));
        }
        if let (Verb::Screenshot(picture), Some(data)) = (&verb, page.picture.take()) {
            let mime_type = format!("image/{}", picture.format.name());
            call.add(Content::Image { data, mime_type });
            if output.file.as_ref().is_some_and(|file| file.as_os_str() != UNNAMED) {
                answer::note(call, "the picture is in this answer, and no file was written");
            }
        }
        give_texts(&mut page, output.portion, call);
        answer::conclude(page, call)
    }

    fn browser_for(&self, verb: &Verb, settings: &Settings) -> Result<Arc<Browser>> {
        let Verb::Navigate(Navigation::Open(url) | Navigation::Goto(url), _) = verb else {
            return self.browser.running().context("no page is open; start with `goto URL`");
        };
        settings.refusal_of(url).and_then(|page| page.failure).map_or(Ok(()), Err)?;
        self.browser.started(browser_options::launch(&self.args)?, settings)
    }
}

fn give_texts(page: &mut Page, asked: Portion, call: &ToolCall) {
    let max_chars = asked.max_chars.or(Some(USUAL_CHARS));
    let warning = page.judge_sign_in();
    page.cut(Portion { max_chars, ..asked });
    // A script's value has no offset to go on from.
    let mut is_value_cut = false;
    let texts = page.take_plain().into_iter().map(|mut text| {
        is_value_cut |= Portion { offset: 0, max_chars }.cut(&mut text).is_some();
        text
    });
    let text = texts.collect::<Vec<_>>().join("\n");
    if !text.is_empty() {
        call.say(text);
    }
    let more = page.next_offset.map(|offset| {
        format!(
            "there is more; a step that reads it with --offset {offset} gives it, and loads nothing"
        )
    });
    let cut = is_value_cut.then(|| format!("only the first {USUAL_CHARS} characters are given"));
    [warning, more, cut].iter().flatten().for_each(|note| answer::note(call, note));
}
