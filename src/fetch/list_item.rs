//! What a list does for each of its URLs, from the first request to the printed result.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;
use url::Url;

use super::deliver::{self, Presentation};
use super::in_order::{self, InOrder};
use super::lane::ListedUrl;
use super::tally::Tally;
use super::urls::ListPosition;
use super::write_out::Transfer;
use crate::failure::{Exit, Failure, Reach};
use crate::http::{Fetcher, Load, Progress, Response};
use crate::output::{AtomicFile, Printer};
use crate::pace::Origin;
use crate::page::Page;
use crate::sync::Guarded;

pub struct Options {
    pub presentation: Presentation,
    pub folder: Option<PathBuf>,
    pub skip_existing: bool,
    pub jobs: usize,
    /// The entries come from a pipe, so each is begun as it arrives.
    pub is_streamed: bool,
}

pub struct Items {
    pub fetcher: Arc<Fetcher>,
    pub options: Options,
    pub printer: Printer,
    pub tally: Mutex<Tally>,
    pub bodies: Mutex<InOrder>,
    /// Origins that are paused for signing the user out. No wait would mend that.
    signed_out: Mutex<HashSet<Origin>>,
}

impl Items {
    pub fn new(fetcher: Arc<Fetcher>, options: Options, printer: Printer) -> Result<Self> {
        let (tally, bodies) = (Tally::new().into(), InOrder::new(options.jobs)?.into());
        Ok(Self { fetcher, options, printer, tally, bodies, signed_out: Mutex::default() })
    }

    /// Says whether the URL is one to skip, and reports it if so.
    pub fn skip(&self, ListedUrl { index, url, place }: &ListedUrl) -> Result<bool> {
        let file = self.options.skip_existing.then(|| self.file_for(url)).flatten();
        let Some(file) = file.filter(|file| file.exists()) else { return Ok(false) };
        self.report(*index, place, deliver::skipped(url, &file), in_order::spool()).map(|()| true)
    }

    /// Begins or advances a load, and delivers its body if that comes.
    pub fn step(
        &self,
        url: &Url,
        load: &mut Option<Box<Load>>,
        page: &mut Page,
        body: &mut SpooledTempFile,
    ) -> Result<Progress> {
        let begun = load.take().map_or_else(|| self.begin(url), Ok)?;
        let load = load.insert(begun);
        let mut progress = load.advance(&self.fetcher, || ())?;
        if let Progress::Done(response) = &mut progress
            && let Err(error) = self.deliver(url, response, page, body)
        {
            return load.retry_after(&self.fetcher, error);
        }
        Ok(progress)
    }

    pub fn conclude(
        &self,
        listed: &ListedUrl,
        ended: Result<Progress>,
        load: Option<&Load>,
        mut page: Page,
        mut body: SpooledTempFile,
    ) -> Result<()> {
        page.add_wait(load.map_or(Duration::ZERO, Load::waited));
        page.fail(ended.as_ref().err().map(Failure::from));
        if page.sign_in.is_some() && page.retry_at.is_some() {
            self.signed_out.guard().insert(Origin::of(&listed.url));
        }
        if page.failure.as_ref().is_some_and(|failure| failure.exit == Exit::Failed) {
            body = in_order::spool();
        }
        let response = if let Ok(Progress::Done(it)) = &ended { Some(&**it) } else { None };
        let facts = self.options.presentation.facts(&Transfer { page: &page, load, response });
        body.write_all(facts.as_bytes()).context("cannot hold the body")?;
        self.report(listed.index, &listed.place, page, body)
    }

    fn begin(&self, url: &Url) -> Result<Box<Load>> {
        let origin = Origin::of(url);
        if self.signed_out.guard().contains(&origin) {
            return Err(Failure::unsent_when_signed_out(&origin).into());
        }
        // A file that can't be written shouldn't cost the site a load.
        self.file_for(url).map_or(Ok(()), |file| AtomicFile::prepare_folder(&file))?;
        Load::new(&self.fetcher, url, self.fetcher.template.clone()).map(Box::new)
    }

    pub fn file_for(&self, url: &Url) -> Option<PathBuf> {
        Some(self.options.presentation.file_in(self.options.folder.as_ref()?, url))
    }

    fn deliver(
        &self,
        url: &Url,
        response: &mut Response,
        page: &mut Page,
        body: &mut SpooledTempFile,
    ) -> Result<()> {
        self.options.presentation.take_in(response, page);
        let file = self.file_for(url).map(|file| AtomicFile::create(&file)).transpose()?;
        let hold = |bytes: &[u8]| body.write_all(bytes).context("cannot hold the body");
        self.options.presentation.deliver(response, file, page, hold)
    }

    /// Counts and prints a URL's end. An error ends the whole list.
    pub fn report(
        &self,
        index: usize,
        place: &ListPosition,
        mut page: Page,
        body: SpooledTempFile,
    ) -> Result<()> {
        match &mut page.failure {
            Some(fatal) if fatal.reach == Reach::All => return Err(fatal.clone().into()),
            Some(failure) => failure.message.insert_str(0, &format!("{place}: ")),
            None => {}
        }
        page.line = if let ListPosition::Line(_, number) = place { Some(*number) } else { None };
        self.tally.guard().count(&page);
        self.printer.print(page)?;
        if self.printer.json {
            return Ok(());
        }
        self.printer.console.suspended(|| self.bodies.guard().put(index, body))
    }
}
