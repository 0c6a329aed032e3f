//! The server's browsers, each started when a call first needs it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use url::Url;

use super::answer;
use super::call_queue::{CallQueue, RECHECK};
use crate::browser::{Browser, Caller, Notice, Options, Settings, Verb};
use crate::mcp::ToolCall;
use crate::pace::{Event, Site};
use crate::page::Page;
use crate::sync::Guarded;

/// How many pages `read` renders at once. A tab in the background draws nothing, so each has a browser.
const READERS: usize = 4;
const MOST_NOTES: usize = 20;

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
    call: &Arc<ToolCall>,
) -> Result<Page> {
    let (listener, notes) = (Arc::clone(call), Arc::new(Mutex::new(Vec::new())));
    let gathered = Arc::clone(&notes);
    let caller = Caller::new(settings.clone(), move |notice| match notice {
        Notice::Gate(Event::Waiting(wait)) => listener.waits(wait.remaining, wait.to_string()),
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
#[derive(Default)]
pub struct Readers {
    all: [LazyBrowser; READERS],
    in_use: [Mutex<()>; READERS],
    /// A site's reads would only wait for each other at the gate, and fill every browser meanwhile.
    queue: Arc<CallQueue>,
}

impl Readers {
    pub fn run(
        &self,
        url: &Url,
        verb: &Verb,
        options: Options,
        settings: &Settings,
        call: &Arc<ToolCall>,
    ) -> Result<Page> {
        let place = self.queue.join(Some(Site::of(url)));
        place.wait(settings.policy.usual_gap(url), call)?;
        let (number, _in_use) = self.take_one(call)?;
        let reader = &self.all[number];
        let page = reader.started(options, settings).and_then(|it| run(&it, verb, settings, call));
        // A page that stayed open would go on calling its site. Only one browser is worth keeping.
        let is_kept = number == 0 && reader.running().is_some_and(|it| close_tabs(&it, settings));
        if is_kept { page } else { reader.close().and(page) }
    }

    fn take_one(&self, call: &ToolCall) -> Result<(usize, MutexGuard<'_, ()>)> {
        loop {
            let free = |number: usize| Some((number, self.in_use[number].try_lock().ok()?));
            if let Some(taken) = (0..READERS).find_map(free) {
                return Ok(taken);
            }
            call.waits(Duration::ZERO, "waiting for a browser".into());
            thread::sleep(RECHECK);
            call.go_on()?;
        }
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
