//! Many URLs: sites side by side, each at its own pace.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;
use url::Url;

use super::deliver::{self, Presentation};
use super::in_order::{self, InOrder};
use super::lane::{Lane, ListedUrl};
use super::names;
use super::schedule::{Schedule, Urgency};
use super::tally::Tally;
use crate::disk;
use crate::failure::{Exit, Failure, Reach};
use crate::http::{Fetcher, Load, Progress, Response};
use crate::output::{AtomicFile, Printer, interrupt};
use crate::pace::{Origin, Reason, Site};
use crate::page::Page;
use crate::sync::Guarded;

const TICK: Duration = Duration::from_millis(250);

pub struct Options {
    pub presentation: Presentation,
    pub folder: Option<PathBuf>,
    pub skip_existing: bool,
    pub jobs: usize,
}

struct List {
    fetcher: Fetcher,
    options: Options,
    printer: Printer,
    schedule: Schedule<Lane>,
    tally: Mutex<Tally>,
    bodies: Mutex<InOrder>,
    /// Origins that are paused for signing the user out. No wait would mend that.
    signed_out: Mutex<HashSet<Origin>>,
    /// An error that ends the whole list, such as a closed pipe.
    fatal: Mutex<Option<anyhow::Error>>,
}

pub fn run(
    mut fetcher: Fetcher,
    urls: Vec<Url>,
    options: Options,
    printer: Printer,
) -> Result<Exit> {
    if let Some(folder) = &options.folder {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let listener = printer.console.clone();
    fetcher.gate = fetcher.gate.on_event(move |event| listener.event_under_progress(event));
    let list = Arc::new(List {
        fetcher,
        options,
        printer,
        schedule: Schedule::new(),
        tally: Mutex::new(Tally::new(urls.len())),
        bodies: Mutex::new(InOrder::new()?),
        signed_out: Mutex::default(),
        fatal: Mutex::default(),
    });
    let interrupted = Arc::clone(&list);
    interrupt::on_interrupt(move || interrupted.keep_what_was_fetched());

    list.plan(urls)?;
    list.work_through();
    // A fatal error leaves bodies waiting for earlier ones that will never come.
    let flushed = list.bodies.guard().flush();
    list.fetcher.save_cookies()?;
    list.fatal.guard().take().map_or(flushed, Err)?;
    let tally = list.tally.guard();
    list.printer.console.note(&tally.conclusion());
    Ok(tally.exit)
}

impl List {
    /// Puts the URLs into lanes.
    fn plan(&self, urls: Vec<Url>) -> Result<()> {
        let mut groups: BTreeMap<(Site, bool), VecDeque<ListedUrl>> = BTreeMap::new();
        for (index, url) in urls.into_iter().enumerate() {
            if !self.skip(index, &url)? {
                let is_exempt = self.fetcher.gate.policy().is_exempt(&url);
                groups.entry((Site::of(&url), is_exempt)).or_default().push_back((index, url));
            }
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|entries| entries[0].0);
        groups.into_iter().for_each(|entries| self.open_lanes(entries));
        Ok(())
    }

    /// Says whether the URL is one to skip, and reports it if so.
    fn skip(&self, index: usize, url: &Url) -> Result<bool> {
        let file = self.options.skip_existing.then(|| self.file_for(url)).flatten();
        let Some(file) = file.filter(|file| file.exists()) else { return Ok(false) };
        self.report(index, deliver::skipped(url, &file), in_order::spool()).map(|()| true)
    }

    fn work_through(&self) {
        let lanes = self.tally.guard().lane_ends.len();
        let (working, all_done) = mpsc::channel::<()>();
        thread::scope(|scope| {
            for _ in 0..self.options.jobs.min(lanes) {
                let working = working.clone();
                scope.spawn(move || {
                    self.schedule.serve(|lane| {
                        if let Err(error) = self.advance(lane) {
                            self.fatal.guard().get_or_insert(error);
                            self.schedule.stop();
                        }
                    });
                    drop(working);
                });
            }
            drop(working);
            let mut next_save = Instant::now();
            while all_done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if self.printer.console.is_live() {
                    self.printer.console.draw(&[self.tally.guard().line()]);
                }
                let now = Instant::now();
                if now >= next_save {
                    // A failure comes up again at the last save. However large the jar grows,
                    // saving takes a small share of the time.
                    let _ = self.fetcher.save_cookies();
                    next_save = now + now.elapsed() * 50;
                }
            }
        });
    }

    fn open_lanes(&self, entries: VecDeque<ListedUrl>) {
        let Some((_, first)) = entries.front() else { return };
        // Only an exempt host gets several requests at once.
        let is_exempt = self.fetcher.gate.policy().is_exempt(first);
        let count = if is_exempt { self.options.jobs.min(entries.len()) } else { 1 };
        let mut tally = self.tally.guard();
        let ids = tally.lane_ends.len()..tally.lane_ends.len() + count;
        tally.lane_ends.resize(ids.end, Instant::now());
        drop(tally);
        for lane in Lane::sharing(entries, ids) {
            self.put_back(lane, Duration::ZERO, Duration::ZERO);
        }
    }

    /// Schedules the lane for `look_in` from now. Its next load is about `wait` away.
    fn put_back(&self, lane: Lane, look_in: Duration, wait: Duration) {
        let policy = self.fetcher.gate.policy();
        let gaps =
            lane.peek(|url, later| wait + policy.usual_gap(url).saturating_mul(later as u32));
        let now = Instant::now();
        self.tally.guard().lane_ends[lane.id] =
            gaps.and_then(|g| now.checked_add(g)).unwrap_or(now);
        if gaps.is_some() {
            let urgency = if lane.held.is_some() { Urgency::Queued } else { Urgency::Resting };
            self.schedule.add(lane, look_in, urgency);
        }
    }

    /// Takes the lane's next URL as far as the gate allows. An error ends the whole list.
    fn advance(&self, mut lane: Lane) -> Result<()> {
        let Some(((index, url), load)) = lane.take() else { return Ok(()) };
        // An earlier line may have been the same URL.
        if load.is_some() || !self.skip(index, &url)? {
            let mut page = Page { waited_ms: Some(0), ..Page::of(&url) };
            let progress = load.map_or_else(|| self.begin(&url), Ok).and_then(|mut load| {
                let progress = load.advance(&self.fetcher, || ());
                page.add_wait(load.waited());
                Ok((progress?, load))
            });
            let mut body = in_order::spool();
            let delivered = match progress {
                Ok((Progress::Held(wait), load)) => {
                    if wait.is_new && matches!(wait.reason, Reason::Deadline(_) | Reason::Budget(_))
                    {
                        // A pause belongs to one origin, so the site's others get lanes of their own.
                        self.open_lanes(lane.keep_only(&Origin::of(&url)));
                    }
                    lane.held = Some(((index, url), load));
                    self.put_back(lane, wait.poll_in, wait.remaining);
                    return Ok(());
                }
                Ok((Progress::Done(response), _)) => {
                    self.deliver(&url, *response, &mut page, &mut body)
                }
                Err(error) => Err(error),
            };
            page.fail_if(delivered);
            if page.sign_in.is_some() && page.retry_at.is_some() {
                self.signed_out.guard().insert(Origin::of(&url));
            }
            self.report(index, page, body)?;
        }
        self.put_back(lane, Duration::ZERO, Duration::ZERO);
        Ok(())
    }

    fn begin(&self, url: &Url) -> Result<Box<Load>> {
        let origin = Origin::of(url);
        if self.signed_out.guard().contains(&origin) {
            return Err(Failure::unsent_when_signed_out(&origin).into());
        }
        // A file that can't be written shouldn't cost the site a load.
        self.file_for(url).map_or(Ok(()), |file| AtomicFile::prepare_folder(&file))?;
        Load::new(&self.fetcher, url).map(Box::new)
    }

    fn file_for(&self, url: &Url) -> Option<PathBuf> {
        let file = self.options.folder.as_ref()?.join(names::file_for(url));
        Some(if self.options.presentation.markdown.is_some() {
            disk::beside(&file, "md")
        } else {
            file
        })
    }

    fn deliver(
        &self,
        url: &Url,
        response: Response,
        page: &mut Page,
        body: &mut SpooledTempFile,
    ) -> Result<()> {
        let file = self.file_for(url).map(|file| AtomicFile::create(&file)).transpose()?;
        let hold = |bytes: &[u8]| body.write_all(bytes).context("cannot hold the body");
        self.options.presentation.deliver(response, file, page, hold)
    }

    /// Counts and prints a URL's end. An error ends the whole list.
    fn report(&self, index: usize, page: Page, body: SpooledTempFile) -> Result<()> {
        if let Some(fatal) = page.failure.as_ref().filter(|failure| failure.reach == Reach::All) {
            return Err(Failure::clone(fatal).into());
        }
        self.tally.guard().count(&page);
        let is_whole = self.printer.print(page)? != Exit::Failed;
        if self.printer.json || self.options.folder.is_some() {
            return Ok(());
        }
        let body = if is_whole { body } else { in_order::spool() };
        self.printer.console.suspended(|| self.bodies.guard().put(index, body))
    }

    fn keep_what_was_fetched(self: Arc<Self>) {
        self.schedule.stop();
        self.printer.console.clear();
        if let Err(error) = self.fetcher.save_cookies() {
            self.printer.console.error(&format!("{error:#}"));
        }
        // A reader that has stopped reading must not keep Ctrl-C from working.
        let (flushed, wait) = mpsc::channel();
        thread::spawn(move || {
            let mut bodies = self.bodies.guard();
            let _ = flushed.send(bodies.flush());
            std::mem::forget(bodies);
        });
        let _ = wait.recv_timeout(Duration::from_secs(2));
    }
}
