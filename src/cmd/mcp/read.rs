//! The `read` tool.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::Result;
use serde::Deserialize;
use url::Url;

use super::answer::{self, USUAL_CHARS};
use super::browsers::Readers;
use crate::browser::{Navigation, Options, Verb, View};
use crate::cli::Args;
use crate::cmd::{browser_options, curl_flags, fetch_output, fetcher};
use crate::failure::Failure;
use crate::fetch::{self, ACCEPT_MARKDOWN, Presentation};
use crate::http::{HeaderValue, Timeouts, header};
use crate::markdown::Scope;
use crate::mcp::{CALL_LIMIT, ToolCall};
use crate::output::Console;
use crate::pace::{Wait, parse_url};
use crate::page::Page;
use crate::sync::Guarded;
use crate::text::Portion;

/// How much Markdown is kept for calls that ask for the rest. The newest page always is.
const KEPT_BYTES: usize = 64 << 20;
const KEPT_PAGES: usize = 256;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    url: String,
    browser: Option<bool>,
    main: Option<bool>,
    offset: Option<usize>,
    max_chars: Option<NonZero<usize>>,
}

pub struct ReadTool {
    args: Args,
    console: Console,
    browsers: Readers,
    /// Newest first.
    kept: Mutex<VecDeque<Arc<Reading>>>,
}

/// A page that was read, and how.
struct Reading {
    url: Url,
    in_browser: bool,
    main_only: bool,
    markdown: String,
    status: Option<u16>,
    final_url: String,
    failure: Option<Failure>,
}

impl ReadTool {
    pub fn new(args: &Args, console: &Console) -> Self {
        let (args, console) = (args.clone(), console.clone());
        Self { args, console, browsers: Readers::default(), kept: Mutex::default() }
    }

    pub fn read(&self, asked: Arguments, call: &Arc<ToolCall>) -> Result<()> {
        let url = parse_url(&asked.url)?;
        answer::check_scheme(&url)?;
        let max_chars = Some(asked.max_chars.map_or(USUAL_CHARS, NonZero::get));
        let portion = Portion { offset: asked.offset.unwrap_or(0), max_chars };
        if let Some(reading) = self.find(&url, &asked).filter(|_| portion.offset > 0) {
            reading.give(portion, call);
            return reading.failure.clone().map_or(Ok(()), |failure| Err(failure.into()));
        }

        let (in_browser, main_only) = (asked.browser == Some(true), asked.main == Some(true));
        let load = if in_browser { Self::browse } else { Self::fetch };
        let mut page = load(self, &url, main_only, call)?;
        page.refuse_sign_in_page();
        if let Some(markdown) = page.markdown.take() {
            let (status, failure) = (page.status, page.failure.clone());
            let final_url = page.final_url.take().unwrap_or_default();
            let reading =
                Reading { url, in_browser, main_only, markdown, status, final_url, failure };
            reading.give(portion, call);
            if portion.offset > 0 {
                answer::note(
                    call,
                    "the page was loaded afresh, so an earlier offset may not fit it",
                );
            }
            self.keep(reading);
        }
        answer::conclude(page, call)
    }

    pub fn close(&self) -> Result<()> {
        self.browsers.close()
    }

    fn fetch(&self, url: &Url, main_only: bool, call: &Arc<ToolCall>) -> Result<Page> {
        let (mut template, spellings) = curl_flags::template(&self.args, None, None)?;
        template.headers.insert(header::ACCEPT, HeaderValue::from_static(ACCEPT_MARKDOWN));
        // An endless body would be read on long after its call was answered.
        let timeouts = Timeouts { whole: Some(CALL_LIMIT), ..fetcher::timeouts(&self.args)? };
        let mut fetcher = fetcher::of(&self.args, template, spellings, timeouts, &self.console)?;
        fetcher.gate = fetcher.gate.on_event(answer::warner(call));
        let presentation = Presentation {
            json: true,
            markdown: Some(if main_only { Scope::Main } else { Scope::Whole }),
            ..fetch_output::presentation(&self.args, None)?
        };
        let sleeper = thread::current();
        call.on_stop(move || sleeper.unpark());
        let sit_out = |wait: &Wait| {
            call.waits(wait.remaining, wait.to_string());
            thread::park_timeout(wait.poll_in);
        };
        Ok(fetch::read(&fetcher, url, &presentation, || call.go_on(), sit_out))
    }

    fn browse(&self, url: &Url, main_only: bool, call: &Arc<ToolCall>) -> Result<Page> {
        let settings = browser_options::owners_settings(&self.args)?;
        if let Some(refusal) = settings.refusal_of(url) {
            return Ok(refusal);
        }
        // A profile serves one browser at a time, and that is the `browser` tool's.
        let options =
            Options { profile: None, headed: false, ..browser_options::launch(&self.args)? };
        let views = vec![View::Markdown { target: None, main_only }];
        let verb = Verb::Navigate(Navigation::Open(url.clone()), views);
        self.browsers.run(url, &verb, options, &settings, call)
    }

    /// What an agent leaves out when it asks for the rest is as it was.
    fn find(&self, url: &Url, asked: &Arguments) -> Option<Arc<Reading>> {
        let is_it = |kept: &&Arc<Reading>| {
            (kept.url == *url || kept.final_url == url.as_str())
                && asked.browser.is_none_or(|browser| browser == kept.in_browser)
                && asked.main.is_none_or(|main| main == kept.main_only)
        };
        self.kept.guard().iter().find(is_it).cloned()
    }

    fn keep(&self, reading: Reading) {
        let (mut kept, mut bytes) = (self.kept.guard(), reading.markdown.len());
        kept.retain(|older| {
            bytes += older.markdown.len();
            bytes <= KEPT_BYTES
        });
        kept.push_front(Arc::new(reading));
        kept.truncate(KEPT_PAGES);
    }
}

impl Reading {
    fn give(&self, portion: Portion, call: &ToolCall) {
        let (part, next_offset) = portion.of(&self.markdown);
        let Self { in_browser, main_only, final_url, .. } = self;
        let next = match next_offset {
            Some(offset) => {
                format!(" (main: {main_only}, browser: {in_browser})\nnext_offset: {offset}")
            }
            None if !part.trim().is_empty() || self.failure.is_some() => String::new(),
            None if portion.offset > 0 => "\nthe page ends before that offset".into(),
            None if *in_browser => "\nthe page is empty".into(),
            None => "\nthe page is empty; if scripts fill it, set browser".into(),
        };
        if !part.is_empty() {
            call.say(part);
        }
        let status = self.status.map_or("-".into(), |status| status.to_string());
        call.say(format!("{status} {final_url}{next}"));
    }
}
