//! One URL, streamed as it arrives.

use std::io::{self, IsTerminal, Write};
use std::thread;

use anyhow::{Context, Result};
use url::Url;

use super::deliver::{self, Presentation};
use super::destination::Destination;
use super::meter::meter;
use super::resume::{self, PartialFile};
use super::write_out::Transfer;
use crate::failure::{Exit, Failure};
use crate::http::{Fetcher, Load, Method, Progress, Response, Template};
use crate::output::{self, AtomicFile, Printer};
use crate::page::Page;

#[derive(Clone, Copy)]
pub struct Saving {
    pub skip_existing: bool,
    /// `-C -`.
    pub resumes: bool,
    pub creates_folders: bool,
}

pub struct Single<'a> {
    pub fetcher: &'a Fetcher,
    pub presentation: &'a Presentation,
    pub printer: &'a Printer,
    pub saving: Saving,
    pub url: Url,
    pub template: Template,
    pub destination: Destination,
}

/// Sees a successful response before its body goes out.
pub type Inspect<'a> = &'a mut dyn FnMut(&mut Response, &mut Page) -> Result<()>;

/// How far a transfer has got.
#[derive(Default)]
struct State {
    page: Page,
    response: Option<Response>,
    /// Bytes have gone where another try couldn't replace them.
    has_printed: bool,
}

impl Single<'_> {
    /// Fetches the URL, and prints the result or the failure, which `amend` may add to.
    pub fn run(&self, inspect: Inspect, amend: impl FnOnce(&mut Page)) -> Result<Exit> {
        let existing =
            self.destination.path().filter(|it| self.saving.skip_existing && it.exists());
        if let Some(file) = existing {
            return self.printer.print(deliver::skipped(&self.url, file));
        }
        let page = Page { waited_ms: Some(0), ..Page::of(&self.url) };
        let (mut state, mut load) = (State { page, ..State::default() }, None);
        let fetched = Load::new(self.fetcher, &self.url, self.template.clone())
            .and_then(|new| self.fetch(load.insert(new), &mut state, inspect));
        let State { mut page, response, .. } = state;
        page.fail_if(fetched);
        page.fail_if(self.fetcher.cookies.save());
        amend(&mut page);
        self.printer.console.clear();
        let transfer = Transfer { page: &page, load: load.as_ref(), response: response.as_ref() };
        let facts = self.presentation.facts(&transfer);
        let exit = self.printer.print(page)?;
        if !facts.is_empty() {
            output::print_raw(facts.as_bytes())?;
        }
        Ok(exit)
    }

    fn fetch(&self, load: &mut Load, state: &mut State, inspect: Inspect) -> Result<()> {
        if self.saving.creates_folders {
            self.destination.create_folders()?;
        }
        loop {
            // An output that can't be written shouldn't cost the site a load.
            let mut file = self.destination.open()?;
            let part = file.as_ref().and_then(|file| self.part_to_resume(file));
            load.extra_headers =
                part.as_ref().map_or(Ok(Default::default()), PartialFile::request_for_the_rest)?;
            let response = self.await_response(load, &mut state.page)?;
            let head = &state.response.insert(response).head;
            let part = part.filter(|_| matches!(head.status.as_u16(), 206 | 416));
            if let (Some(part), Some(file)) = (&part, &mut file)
                && !part.is_continued_by(&self.url, head)
            {
                self.printer.console.note("the file has changed on the server, so it starts again");
                file.begin(None)?;
                load.restart(self.fetcher);
                continue;
            }
            match self.deliver(state, file, part, inspect) {
                Err(error) if !state.has_printed => {
                    self.wait(load.retry_after(self.fetcher, error)?)
                }
                done => return done,
            };
        }
    }

    fn part_to_resume(&self, file: &AtomicFile) -> Option<PartialFile> {
        let path = self.destination.path().filter(|_| self.saving.resumes)?;
        let part = PartialFile::left_in(file, &self.url);
        if part.is_none() && path.metadata().is_ok_and(|file| file.len() > 0) {
            let path = path.display();
            let why = format!("nothing says which version {path} holds, so it is fetched whole");
            self.printer.console.note(&why);
        }
        part
    }

    fn await_response(&self, load: &mut Load, page: &mut Page) -> Result<Response> {
        // Cookies are on disk before the next hop or the body. A failure comes up again at the end.
        let save_cookies = || drop(self.fetcher.cookies.save());
        loop {
            let progress = load.advance(self.fetcher, save_cookies);
            save_cookies();
            page.waited_ms = Some(load.waited().as_millis() as u64);
            if let Some(response) = self.wait(progress?) {
                return Ok(response);
            }
        }
    }

    fn wait(&self, progress: Progress) -> Option<Response> {
        match progress {
            Progress::Held(wait) => thread::sleep(wait.poll_in),
            Progress::Retrying(delay, why) => {
                self.printer.console.retrying(delay, &why);
                thread::sleep(delay);
            }
            Progress::Done(response) => return Some(*response),
        }
        None
    }

    fn deliver(
        &self,
        state: &mut State,
        mut file: Option<AtomicFile>,
        part: Option<PartialFile>,
        inspect: Inspect,
    ) -> Result<()> {
        let State { page, response, has_printed } = state;
        let (response, console) =
            (response.as_mut().context("no answer came")?, &self.printer.console);
        let mut kept = None;
        if self.presentation.take_in(response, page) {
            inspect(response, page)?;
            let prepare = |file| self.prepare(file, response, part.as_ref());
            kept = file.as_mut().map(prepare).transpose()?.flatten();
        } else if let Some(file) = &mut file {
            // For `--fail-with-body`. The status matters more than a name that is taken.
            let _ = self.destination.name(file, &self.url, &response.head);
        }
        if console.is_live() && (file.is_some() || !io::stdout().is_terminal()) {
            let earlier = part.map_or(0, |part| part.length);
            response.body.watch(meter(console.clone(), earlier, response.body.length));
        }
        *has_printed = file.as_ref().is_some_and(|file| file.draft_path().is_none());
        let mut stdout = output::raw_stdout()?;
        let print = |bytes: &[u8]| {
            *has_printed |= !bytes.is_empty();
            stdout.write_all(bytes).map_err(Failure::of_stdout)
        };
        let _advice = kept.clone().map(|kept| console.if_interrupted(kept));
        let is_printed = file.is_none() && !self.presentation.json;
        let delivered = self.presentation.deliver(response, file, page, print);
        let is_empty = is_printed && delivered.is_ok() && !*has_printed;
        if self.presentation.markdown.is_some() && is_empty && page.failure.is_none() {
            console
                .warn("the page has no text; if its scripts add some, `harnery browse` reads it");
        }
        delivered.inspect_err(|_| kept.iter().for_each(|kept| console.warn(kept)))
    }

    /// Readies the file for this response. If its start would outlive a failure, words that say so.
    fn prepare(
        &self,
        file: &mut AtomicFile,
        response: &mut Response,
        part: Option<&PartialFile>,
    ) -> Result<Option<String>> {
        self.destination.name(file, &self.url, &response.head)?;
        let is_plain_download = self.presentation.is_verbatim()
            && self.template.method == Method::GET
            && self.destination.path().is_some();
        match (part, resume::label(&self.url, response, self.saving.resumes)) {
            (Some(part), _) => {
                response.body.length = Some(part.rest());
                file.resume_at(part.length)?;
            }
            (None, Some(label)) if is_plain_download => file.begin(Some(label))?,
            (None, _) => return Ok(None),
        }
        let advice = |draft: &std::path::Path| {
            format!("what has come is kept in {}; -C - resumes it", draft.display())
        };
        Ok(file.draft_path().map(advice))
    }
}
