//! Many URLs: sites side by side, each at its own pace.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::in_order;
use super::lane::{Backlog, Lane, ListedUrl};
use super::list_item::Items;
pub use super::list_item::Options;
use super::schedule::{Schedule, Urgency};
use super::urls::UrlOrError;
use crate::failure::Exit;
use crate::http::{Fetcher, Progress};
use crate::output::{self, Printer, interrupt};
use crate::pace::{Origin, Reason, Site};
use crate::page::Page;
use crate::sync::Guarded;

const TICK: Duration = Duration::from_millis(250);

struct List {
    items: Items,
    schedule: Schedule<Lane>,
    /// An error that ends the whole list, such as a closed pipe.
    fatal: Mutex<Option<anyhow::Error>>,
}

pub fn run(
    fetcher: Arc<Fetcher>,
    entries: impl Iterator<Item = Result<UrlOrError>> + Send + 'static,
    options: Options,
    printer: Printer,
) -> Result<Exit> {
    if let Some(folder) = &options.folder {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let items = Items::new(fetcher, options, printer)?;
    let list = Arc::new(List { items, schedule: Schedule::new(), fatal: Mutex::default() });
    let interrupted = Arc::clone(&list);
    interrupt::on_interrupt(move || interrupted.keep_what_was_fetched());

    if list.items.options.is_streamed {
        list.schedule.set_open(true);
        let fed = Arc::clone(&list);
        // It is never joined, since the pipe may outlast a fatal error.
        thread::spawn(move || {
            fed.stop_on_error(fed.plan(entries));
            fed.schedule.set_open(false);
        });
    } else {
        list.plan(entries)?;
    }
    list.work_through();
    // A fatal error leaves bodies waiting for earlier ones that will never come.
    let flushed = list.items.bodies.guard().flush();
    list.items.fetcher.cookies.save()?;
    list.fatal.guard().take().map_or(flushed, Err)?;
    interrupt::yield_to_interrupt();
    let tally = list.items.tally.guard();
    list.items.printer.console.note(&tally.conclusion());
    Ok(tally.exit)
}

impl List {
    /// Puts the URLs into lanes.
    fn plan(&self, entries: impl Iterator<Item = Result<UrlOrError>>) -> Result<()> {
        let mut backlogs: HashMap<(Site, bool), Backlog> = HashMap::new();
        let mut folders = HashSet::new();
        for (index, entry) in entries.enumerate() {
            let (place, url) = entry?;
            self.items.tally.guard().total += 1;
            let listed = match url {
                Ok(url) => ListedUrl { index, url, place },
                Err(error) => {
                    self.items.report(index, &place, Page::failed(error), in_order::spool())?;
                    continue;
                }
            };
            let folder =
                self.items.file_for(&listed.url).and_then(|it| Some(it.parent()?.to_owned()));
            if let Some(folder) = folder.filter(|folder| folders.insert(folder.clone())) {
                output::clear_abandoned_drafts(&folder);
            }
            if !self.items.skip(&listed)? {
                let key = (Site::of(&listed.url), self.is_exempt(&listed));
                self.enqueue(backlogs.entry(key).or_default(), listed);
            }
        }
        Ok(())
    }

    fn is_exempt(&self, listed: &ListedUrl) -> bool {
        self.items.fetcher.gate.policy().is_exempt(&listed.url)
    }

    fn enqueue(&self, backlog: &Backlog, listed: ListedUrl) {
        // Only an exempt host gets several requests at once.
        let most_lanes = if self.is_exempt(&listed) { self.items.options.jobs } else { 1 };
        if backlog.push(listed, most_lanes) {
            let mut tally = self.items.tally.guard();
            let lane = Lane::new(tally.lane_ends.len(), backlog.clone());
            tally.lane_ends.push(Instant::now());
            drop(tally);
            self.put_back(lane, Duration::ZERO, Duration::ZERO);
            self.schedule.wake();
        }
    }

    fn stop_on_error(&self, result: Result<()>) {
        if let Err(error) = result {
            self.fatal.guard().get_or_insert(error);
            self.schedule.stop();
        }
    }

    fn work_through(&self) {
        let Options { jobs, is_streamed, .. } = self.items.options;
        let workers =
            if is_streamed { jobs } else { jobs.min(self.items.tally.guard().lane_ends.len()) };
        let (working, all_done) = mpsc::channel::<()>();
        thread::scope(|scope| {
            for _ in 0..workers {
                let working = working.clone();
                scope.spawn(move || {
                    self.schedule.serve(|lane| self.stop_on_error(self.advance(lane)));
                    drop(working);
                });
            }
            drop(working);
            let mut next_save = Instant::now();
            while all_done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if self.items.printer.console.is_live() {
                    self.items.printer.console.draw(&[self.items.tally.guard().line()]);
                }
                let now = Instant::now();
                if now >= next_save {
                    // A failure comes up again at the last save. However large the jar grows,
                    // saving takes a small share of the time.
                    let _ = self.items.fetcher.cookies.save();
                    next_save = now + now.elapsed() * 50;
                }
            }
        });
    }

    /// Schedules the lane for `look_in` from now. Its next load is about `wait` away.
    fn put_back(&self, lane: Lane, look_in: Duration, wait: Duration) {
        let policy = self.items.fetcher.gate.policy();
        let gaps = lane
            .peek_or_end(|url, later| wait + policy.usual_gap(url).saturating_mul(later as u32));
        let now = Instant::now();
        self.items.tally.guard().lane_ends[lane.id] =
            gaps.and_then(|g| now.checked_add(g)).unwrap_or(now);
        if gaps.is_some() {
            let urgency = if lane.held.is_some() { Urgency::Queued } else { Urgency::Resting };
            self.schedule.add(lane, look_in, urgency);
        }
    }

    /// Takes the lane's next URL as far as the gate allows. An error ends the whole list.
    fn advance(&self, mut lane: Lane) -> Result<()> {
        let mut rest = (Duration::ZERO, Duration::ZERO);
        // An earlier line may have been the same URL.
        if let Some((listed, mut load)) = lane.take()
            && (load.is_some() || !self.items.skip(&listed)?)
        {
            let (mut page, mut body) = (Page::of(&listed.url), in_order::spool());
            match (self.items.step(&listed.url, &mut load, &mut page, &mut body), load) {
                (Ok(Progress::Held(wait)), Some(load)) => {
                    if wait.is_new && matches!(wait.reason, Reason::Deadline(_) | Reason::Budget(_))
                    {
                        // A pause belongs to one origin, so the site's others get lanes of their own.
                        let (others, backlog) =
                            (lane.keep_only(&Origin::of(&listed.url)), Backlog::default());
                        others.into_iter().for_each(|other| self.enqueue(&backlog, other));
                    }
                    (lane.held, rest) = (Some((listed, load)), (wait.poll_in, wait.remaining));
                }
                (Ok(Progress::Retrying(delay, why)), Some(load)) => {
                    self.items.printer.console.retrying(delay, &format!("{}: {why}", listed.place));
                    (lane.held, rest) = (Some((listed, load)), (delay, delay));
                }
                (ended, load) => {
                    self.items.conclude(&listed, ended, load.as_deref(), page, body)?
                }
            }
        }
        self.put_back(lane, rest.0, rest.1);
        Ok(())
    }

    fn keep_what_was_fetched(self: Arc<Self>) {
        self.schedule.stop();
        self.items.printer.console.clear();
        if let Err(error) = self.items.fetcher.cookies.save() {
            self.items.printer.console.error(&format!("{error:#}"));
        }
        // A reader that has stopped reading must not keep Ctrl-C from working.
        let (flushed, wait) = mpsc::channel();
        let list = Arc::clone(&self);
        thread::spawn(move || {
            let mut bodies = list.items.bodies.guard();
            let _ = flushed.send(bodies.flush());
            std::mem::forget(bodies);
        });
        let _ = wait.recv_timeout(Duration::from_secs(2));
        self.items
            .printer
            .console
            .note(&format!("interrupted: {}", self.items.tally.guard().conclusion()));
    }
}
