//! The server's browsers, each started when a call first needs it.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::answer;
use crate::browser::{Browser, Caller, Notice, Options, Settings, Verb};
use crate::cli::Args;
use crate::cmd::browser_options;
use crate::mcp::Call;
use crate::pace::Event;
use crate::page::Page;
use crate::sync::Guarded;

/// How many pages `read` renders at once. A tab in the background draws nothing, so each has a browser.
const READERS: usize = 4;
const MOST_NOTES: usize = 20;

/// The settings are read for each call, so a change to their file holds without a restart.
pub fn settings(args: &Args) -> Result<Settings> {
    let settings = browser_options::settings(args)?;
    // The server is the browser's whole life, so its flags and its fence hold between calls too.
    Ok(Settings { lasting_policy: settings.policy.clone(), implies_snapshots: true, ..settings })
}

#[derive(Default)]
pub struct LazyBrowser(Mutex<Option<Arc<Browser>>>);

impl LazyBrowser {
    /// `None` if it was never started, or has crashed.
    pub fn running(&self) -> Option<Arc<Browser>> {
        self.0.guard().clone().filter(|browser| !browser.await_end(Duration::ZERO))
    }

    pub fn started(&self, options: Options, settings: &Settings) -> Result<Arc<Browser>> {
        if let Some(browser) = self.running() {
            return Ok(browser);
        }
        // A crashed one still holds its profile.
        self.close()?;
        let mut browser = self.0.guard();
        let launched = Browser::launch(options, &Caller::new(settings.clone(), drop))?;
        Ok(Arc::clone(browser.insert(Arc::new(launched))))
    }

    pub fn close(&self) -> Result<()> {
        self.0.guard().take().map_or(Ok(()), |browser| browser.close())
    }
}

/// Runs a verb on behalf of a call, which hears of its waits and can stop it.
pub fn run(
    browser: &Arc<Browser>,
    verb: &Verb,
    settings: &Settings,
    call: &Arc<Call>,
) -> Result<Page> {
    let (listener, notes) = (Arc::clone(call), Arc::new(Mutex::new(Vec::new())));
    let gathered = Arc::clone(&notes);
    let caller = Caller::new(settings.clone(), move |notice| match notice {
        Notice::Gate(Event::Waiting(wait)) => listener.waits(wait),
        Notice::Gate(Event::Warning(note)) | Notice::Note(note) => gathered.guard().push(note),
        Notice::Gate(_) => {}
    });
    let (stopped, cancelled) = (Arc::downgrade(browser), Arc::clone(&caller));
    call.on_stop(move || stopped.upgrade().into_iter().for_each(|it| it.cancel(&cancelled)));
    call.go_on()?;
    let mut page = browser.run(verb, &caller);
    page.notes.get_or_insert_default().extend(notes.guard().drain(..).take(MOST_NOTES));
    page.failure = page.failure.map(|failure| call.why_stopped().unwrap_or(failure));
    answer::explain_dead_end(&mut page, &browser.options().network);
    Ok(page)
}

/// The browsers of `read`, which leave the agent's own tabs alone.
pub struct Readers {
    all: [LazyBrowser; READERS],
    /// Highest first, so that the first browser does all the work unless calls overlap.
    free: Mutex<Vec<usize>>,
    freed: Condvar,
}

impl Readers {
    pub fn new() -> Self {
        let (all, freed) = Default::default();
        Self { all, free: Mutex::new((0..READERS).rev().collect()), freed }
    }

    pub fn run(
        &self,
        verb: &Verb,
        options: Options,
        settings: &Settings,
        call: &Arc<Call>,
    ) -> Result<Page> {
        let free = self.freed.wait_while(self.free.guard(), |free| free.is_empty());
        let number = free.unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
        let reader = &self.all[number];
        let started = call.go_on().and_then(|()| reader.started(options, settings));
        let page = started.and_then(|browser| run(&browser, verb, settings, call));
        // A page that stayed open would go on calling its site. Only one browser is worth keeping.
        let is_kept = number == 0 && reader.running().is_some_and(|it| close_tabs(&it, settings));
        let closed = if is_kept { Ok(()) } else { reader.close() };
        let mut free = self.free.guard();
        free.push(number);
        free.sort_by(|a, b| b.cmp(a));
        self.freed.notify_one();
        closed.and(page)
    }

    pub fn close(&self) -> Result<()> {
        self.all.iter().map(LazyBrowser::close).fold(Ok(()), Result::and)
    }
}

/// Says whether none is left.
fn close_tabs(browser: &Browser, settings: &Settings) -> bool {
    let caller = Caller::new(settings.clone(), drop);
    for _ in browser.urls() {
        browser.run(&Verb::CloseTab(None), &caller);
    }
    browser.urls().is_empty()
}
