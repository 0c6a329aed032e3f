//! Many URLs: sites side by side, each at its own pace.

use std::collections::{BTreeMap, VecDeque};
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

use super::deliver::{Line, Presentation};
use super::in_order::{self, InOrder};
use super::lane::{Entry, Lane};
use super::names;
use super::progress::Progress;
use super::schedule::{Schedule, Urgency};
use crate::disk::Damaged;
use crate::failure::{Exit, Failure};
use crate::http::{Fetcher, Load, Response, Step};
use crate::output::{self, Console, Draft, interrupt};
use crate::pace::{self, Event, Origin, Reason, Site, Wait};
use crate::sync::Guarded;

const TICK: Duration = Duration::from_millis(250);
const MANY_LANES: usize = 128;

pub struct Options {
    pub presentation: Presentation,
    pub folder: Option<PathBuf>,
    pub skip_existing: bool,
    pub jobs: usize,
}

struct List {
    fetcher: Fetcher,
    options: Options,
    console: Console,
    schedule: Schedule<Lane>,
    progress: Mutex<Progress>,
    bodies: Mutex<InOrder>,
    /// An error that ends the whole list, such as a closed pipe.
    fatal: Mutex<Option<anyhow::Error>>,
}

pub fn run(
    mut fetcher: Fetcher,
    urls: Vec<Url>,
    options: Options,
    console: &Console,
) -> Result<Exit> {
    if let Some(folder) = &options.folder {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let listener = console.clone();
    fetcher.gate = fetcher.gate.on_event(move |event| listener.event_under_progress(event));
    let list = Arc::new(List {
        fetcher,
        options,
        console: console.clone(),
        schedule: Schedule::new(),
        progress: Mutex::new(Progress::new(urls.len())),
        bodies: Mutex::new(InOrder::new()?),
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
    let progress = list.progress.guard();
    console.note(&progress.conclusion());
    Ok(progress.exit)
}

impl List {
    /// Puts the URLs into lanes.
    fn plan(&self, urls: Vec<Url>) -> Result<()> {
        let mut groups: BTreeMap<(Site, bool), VecDeque<Entry>> = BTreeMap::new();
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
        let mut line = Line::new(url);
        line.set_skipped(&file);
        self.progress.guard().skipped += 1;
        self.print(index, &line, in_order::spool()).map(|()| true)
    }

    fn work_through(&self) {
        let lanes = self.progress.guard().lane_ends.len();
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
                if self.console.is_live() {
                    self.console.draw(&[self.progress.guard().line()]);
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

    fn open_lanes(&self, entries: VecDeque<Entry>) {
        let Some((_, first)) = entries.front() else { return };
        // Only an exempt host gets several requests at once.
        let is_exempt = self.fetcher.gate.policy().is_exempt(first);
        let count = if is_exempt { self.options.jobs.min(entries.len()) } else { 1 };
        let mut progress = self.progress.guard();
        let ids = progress.lane_ends.len()..progress.lane_ends.len() + count;
        progress.lane_ends.resize(ids.end, Instant::now());
        drop(progress);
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
        self.progress.guard().lane_ends[lane.id] =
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
        if load.is_none() && self.skip(index, &url)? {
            self.rest(lane, Duration::ZERO);
            return Ok(());
        }
        let mut line = Line::new(&url);
        let load = load.map_or_else(|| self.begin(&url), Ok);
        let stepped = load.and_then(|mut load| {
            let step = load.advance(&self.fetcher, || ());
            line.summary.add_wait(lane.rested + load.waited());
            Ok((step?, load))
        });
        let mut body = in_order::spool();
        let (mut gap, answered) = (Duration::ZERO, Instant::now());
        let delivered = match stepped {
            Ok((Step::Held(wait), load)) => {
                if wait.is_new && matches!(wait.reason, Reason::Deadline(_)) {
                    // A pause belongs to one origin, so the site's others get lanes of their own.
                    self.open_lanes(lane.keep_only(&Origin::of(&url)));
                }
                lane.held = Some(((index, url), load));
                self.put_back(lane, wait.poll_in, wait.remaining);
                return Ok(());
            }
            Ok((Step::Done(response), _)) => {
                gap = response.gap;
                self.deliver(&url, *response, &mut line, &mut body)
            }
            Err(error) => Err(error),
        };
        let delivered = match delivered {
            Err(error) if dooms_the_rest(&error) => return Err(error),
            delivered => delivered,
        };
        if !self.count(delivered, &mut line) {
            body = in_order::spool();
        }
        self.print(index, &line, body)?;
        self.rest(lane, gap.saturating_sub(answered.elapsed()));
        Ok(())
    }

    fn begin(&self, url: &Url) -> Result<Box<Load>> {
        // A file that can't be written shouldn't cost the site a load.
        self.file_for(url).map_or(Ok(()), |file| Draft::prepare_folder(&file))?;
        Load::new(&self.fetcher, url).map(Box::new)
    }

    /// In a list of many sites a lane sits out its own gap before it queues, which keeps the ledger
    /// small. Otherwise it queues at once, where `pace ls` and `pace forget` reach it.
    fn rest(&self, mut lane: Lane, gap: Duration) {
        let is_crowded = !gap.is_zero() && self.progress.guard().lane_ends.len() > MANY_LANES;
        let policy = self.fetcher.gate.policy();
        let own_gap =
            |next: &Url, _| Wait::for_gap(Site::of(next), gap.min(policy.usual_gap(next)));
        let wait = is_crowded.then(|| lane.peek(own_gap)).flatten();
        let rested = wait.as_ref().map_or(Duration::ZERO, |wait| wait.remaining);
        if let Some(wait) = wait.filter(|_| !rested.is_zero()) {
            self.console.event_under_progress(&Event::Waiting(wait));
        }
        lane.rested = rested;
        self.put_back(lane, rested, rested);
    }

    fn file_for(&self, url: &Url) -> Option<PathBuf> {
        Some(self.options.folder.as_ref()?.join(names::file_for(url)))
    }

    fn deliver(
        &self,
        url: &Url,
        response: Response,
        line: &mut Line,
        body: &mut SpooledTempFile,
    ) -> Result<()> {
        let draft = self.file_for(url).map(|file| Draft::create(&file)).transpose()?;
        let hold = |bytes: &[u8]| body.write_all(bytes).context("cannot hold the body");
        self.options.presentation.deliver(response, draft, line, hold)
    }

    /// Tallies and reports a URL's end. Returns whether its body is whole.
    fn count(&self, delivered: Result<()>, line: &mut Line) -> bool {
        let mut progress = self.progress.guard();
        let Err(error) = delivered else {
            progress.fetched += 1;
            return true;
        };
        let failure = Failure::from(&error);
        line.summary.set_failure(&failure);
        progress.failed += 1;
        progress.exit = progress.exit.max(failure.exit);
        match error.downcast_ref() {
            Some(pace::Error::PastCeiling(pause))
                if !progress.refused.insert(pause.origin.clone()) => {}
            _ => self.console.error(&failure.message),
        }
        failure.exit != Exit::Failed
    }

    fn print(&self, index: usize, line: &Line, body: SpooledTempFile) -> Result<()> {
        if self.options.presentation.json {
            self.console.suspended(|| output::print_json(line))
        } else if self.options.folder.is_none() {
            self.console.suspended(|| self.bodies.guard().put(index, body))
        } else {
            Ok(())
        }
    }

    fn keep_what_was_fetched(self: Arc<Self>) {
        self.schedule.stop();
        self.console.clear();
        if let Err(error) = self.fetcher.save_cookies() {
            self.console.error(&format!("{error:#}"));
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

/// Whether every later URL would cost its site a load, only to fail in the same way.
fn dooms_the_rest(error: &anyhow::Error) -> bool {
    use std::io::ErrorKind::{QuotaExceeded, StorageFull};
    let is_full = |error: &std::io::Error| matches!(error.kind(), StorageFull | QuotaExceeded);
    error.is::<Damaged>() || error.downcast_ref().is_some_and(is_full)
}
