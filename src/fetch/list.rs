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

/// A URL and its index in the list.
type Entry = (usize, Url);

/// URLs that are fetched one after another.
struct Lane {
    id: usize,
    entries: VecDeque<Entry>,
    /// The first entry's load, while the gate holds it.
    load: Option<Box<Load>>,
    /// The gap that the first entry sat out before it came to the gate.
    rested: Duration,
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

    let lanes = list.plan(urls)?;
    list.work_through(lanes);
    // A fatal error leaves bodies waiting for earlier ones that will never come.
    let flushed = list.bodies.guard().flush();
    list.fetcher.save_cookies()?;
    list.fatal.guard().take().map_or(flushed, Err)?;
    let progress = list.progress.guard();
    console.note(&progress.conclusion());
    Ok(progress.exit)
}

impl List {
    /// Puts the URLs into lanes, and returns how many there are.
    fn plan(&self, urls: Vec<Url>) -> Result<usize> {
        let mut lanes: BTreeMap<(Site, usize), VecDeque<Entry>> = BTreeMap::new();
        for (index, url) in urls.into_iter().enumerate() {
            if self.skip(index, &url)? {
                continue;
            }
            // Only an exempt host gets several requests at once.
            let is_exempt = self.fetcher.gate.policy().is_exempt(&url);
            let strand = if is_exempt { index % self.options.jobs } else { 0 };
            lanes.entry((Site::of(&url), strand)).or_default().push_back((index, url));
        }
        let mut lanes: Vec<_> = lanes.into_values().collect();
        lanes.sort_by_key(|entries| entries[0].0);
        let count = lanes.len();
        lanes.into_iter().for_each(|entries| self.open_lane(entries));
        Ok(count)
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

    fn work_through(&self, lanes: usize) {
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

    fn open_lane(&self, entries: VecDeque<Entry>) {
        let mut progress = self.progress.guard();
        let id = progress.lane_ends.len();
        progress.lane_ends.push(Instant::now());
        drop(progress);
        self.put_back(
            Lane { id, entries, load: None, rested: Duration::ZERO },
            Duration::ZERO,
            Duration::ZERO,
        );
    }

    /// Schedules the lane for `look_in` from now. Its next load is about `wait` away.
    fn put_back(&self, lane: Lane, look_in: Duration, wait: Duration) {
        let gap = lane.entries.front().map(|(_, url)| self.fetcher.gate.policy().usual_gap(url));
        let gaps = gap.map(|gap| wait + gap.saturating_mul(lane.entries.len() as u32 - 1));
        let now = Instant::now();
        self.progress.guard().lane_ends[lane.id] =
            gaps.and_then(|g| now.checked_add(g)).unwrap_or(now);
        if !lane.entries.is_empty() {
            let urgency = if lane.load.is_some() { Urgency::Queued } else { Urgency::Resting };
            self.schedule.add(lane, look_in, urgency);
        }
    }

    /// Takes the lane's first URL as far as the gate allows. An error ends the whole list.
    fn advance(&self, mut lane: Lane) -> Result<()> {
        let Some((index, url)) = lane.entries.pop_front() else { return Ok(()) };
        // An earlier line may have been the same URL.
        if lane.load.is_none() && self.skip(index, &url)? {
            self.rest(lane, Duration::ZERO);
            return Ok(());
        }
        let mut line = Line::new(&url);
        let load = lane.load.take().map_or_else(|| self.begin(&url), Ok);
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
                    self.let_other_origins_pass(&mut lane, &Origin::of(&url));
                }
                lane.entries.push_front((index, url));
                self.put_back(Lane { load: Some(load), ..lane }, wait.poll_in, wait.remaining);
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
    fn rest(&self, lane: Lane, gap: Duration) {
        let is_crowded = self.progress.guard().lane_ends.len() > MANY_LANES;
        let next = lane.entries.front().map(|(_, url)| url).filter(|_| is_crowded);
        let gap =
            next.map_or(Duration::ZERO, |next| gap.min(self.fetcher.gate.policy().usual_gap(next)));
        if let Some(next) = next.filter(|_| !gap.is_zero()) {
            self.console.event_under_progress(&Event::Waiting(Wait::for_gap(Site::of(next), gap)));
        }
        self.put_back(Lane { rested: gap, ..lane }, gap, gap);
    }

    /// A pause belongs to one origin, so the site's others get a lane of their own.
    fn let_other_origins_pass(&self, lane: &mut Lane, paused: &Origin) {
        let (same, others): (VecDeque<_>, VecDeque<_>) =
            lane.entries.drain(..).partition(|(_, url)| Origin::of(url) == *paused);
        lane.entries = same;
        if !others.is_empty() {
            self.open_lane(others);
        }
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
