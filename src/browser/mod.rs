//! Chromium behind the gate.
//!
//! The gate sits on the request, in `intercept`, so it doesn't matter what starts a load. The
//! `verbs` only ask for things and watch the `state` that `events` keeps.

mod caller;
mod chromium;
mod cookie_sync;
mod events;
mod hold;
mod intercept;
mod outcome;
mod state;
mod verbs;

pub use caller::{Caller, Settings};
pub use chromium::{Options, Viewport};
pub use outcome::Outcome;
pub use verbs::{Action, Key, Navigation, Picture, Target, Verb, View};

use std::sync::{Arc, Mutex, TryLockError, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use headless_chrome::protocol::cdp::{Browser as BrowserDomain, Fetch, Storage};

use crate::pace::Event;
use crate::sync::Guarded;
use crate::text::address;
use chromium::{Pipe, Process, blank};
use cookie_sync::CookieSync;
use state::{Monitor, State};

/// How long the cookies of a page that works by itself may stay out of the jar.
const SAVE_DELAY: Duration = Duration::from_millis(100);
/// One more save follows when all has been quiet for this long.
const LAST_SAVE_DELAY: Duration = Duration::from_secs(2);

/// What the verbs, the reader of the pipe and the held requests share.
struct Core {
    pipe: Pipe,
    state: Monitor,
    options: Options,
    cookies: Option<Mutex<CookieSync>>,
    /// Asks for the cookies to be saved soon.
    cookies_touched: mpsc::SyncSender<()>,
}

impl Core {
    /// The browser's cookie store is asked even if there is no jar to save its answer in.
    fn read_and_save_cookies(&self) -> Result<()> {
        match &self.cookies {
            Some(cookies) => cookies.guard().save(&self.pipe),
            None => self.pipe.call(blank::<Storage::GetCookies>()),
        }
    }

    fn save_cookies_soon(&self) {
        // A full channel means that a save is due already.
        let _ = self.cookies_touched.try_send(());
    }

    fn sync_cookies(&self, sync: impl FnOnce(&mut CookieSync, &Pipe) -> Result<()>) -> Result<()> {
        self.cookies.as_ref().map_or(Ok(()), |cookies| sync(&mut cookies.guard(), &self.pipe))
    }
}

pub struct Browser {
    core: Arc<Core>,
    process: Mutex<Option<Process>>,
    /// Held by the verb that is running.
    refs: Mutex<verbs::Refs>,
}

impl Browser {
    /// `first` gives the pacing of whatever pages do before any verb has run.
    pub fn launch(options: Options, first: &Caller) -> Result<Self> {
        let cookies = options.jar.clone().map(CookieSync::new).transpose()?.map(Mutex::new);
        let (process, pipe, messages) = chromium::launch(&options)?;
        let (cookies_touched, touches) = mpsc::sync_channel(1);
        let state = Monitor::new(State::new(first));
        let core = Arc::new(Core { pipe, state, options, cookies, cookies_touched });

        let reader = Arc::clone(&core);
        thread::spawn(move || {
            reader.pipe.read(messages, |event| events::handle(&reader, &event));
            reader.state.change(|state| state.has_ended = true);
        });
        let saver = Arc::clone(&core);
        thread::spawn(move || save_when_touched(&saver, &touches));

        Self::set_up(&core).with_context(|| process.failure_to_start())?;
        Ok(Self { core, process: Mutex::new(Some(process)), refs: Mutex::default() })
    }

    fn set_up(core: &Core) -> Result<()> {
        // On the browser itself and before any tab exists, or a popup would slip past.
        let every_request = Fetch::RequestPattern { url_pattern: Some("*".into()), ..blank() };
        let handle_auth_requests = Some(true);
        core.pipe
            .call(Fetch::Enable { patterns: Some(vec![every_request]), handle_auth_requests })?;
        core.pipe.send(
            None,
            BrowserDomain::SetDownloadBehavior {
                behavior: BrowserDomain::SetDownloadBehaviorBehaviorOption::Deny,
                events_enabled: Some(true),
                browser_context_id: None,
                download_path: None,
            },
        );
        events::attach_to_all(&core.pipe, None, "page");
        if core.options.profile.is_some() {
            core.sync_cookies(CookieSync::start_from_profile)?;
        }
        Ok(())
    }

    pub fn options(&self) -> &Options {
        &self.core.options
    }

    /// Runs one verb, after any that is running.
    pub fn run(&self, verb: &Verb, caller: &Arc<Caller>) -> Outcome {
        let mut refs = self.refs.try_lock().unwrap_or_else(|busy| {
            if let TryLockError::WouldBlock = busy {
                caller.note("waiting for the session's earlier command");
            }
            self.refs.guard()
        });
        verbs::run(&self.core, &mut refs, verb, caller)
    }

    /// Ends the caller's verb. Whatever it was waiting to send is never sent.
    pub fn cancel(&self, caller: &Arc<Caller>) {
        self.core.state.change(|state| state.cancel(caller));
    }

    /// The URL of each tab.
    pub fn urls(&self) -> Vec<String> {
        self.core.state.read(|state| {
            state.tabs.iter().map(|tab| address::without_credentials(&tab.url).into()).collect()
        })
    }

    /// Blocks until the browser has gone, or for `limit`. Says whether it has gone.
    pub fn await_end(&self, limit: Duration) -> bool {
        self.core.state.wait_for(limit, |state| state.has_ended)
    }

    /// Saves the cookies, ends the browser, and removes its throw-away files.
    pub fn close(&self) -> Result<()> {
        let mut process = self.process.guard();
        let Some(process) = process.take() else { return Ok(()) };
        let has_ended = self.core.state.change(|state| {
            state.is_closing = true;
            state.has_ended
        });
        let saved = if has_ended { Ok(()) } else { self.core.sync_cookies(CookieSync::save) };
        if self.core.options.profile.is_some() {
            // A kept profile needs a proper goodbye to be written out.
            self.core.pipe.send(None, BrowserDomain::Close(None));
            self.await_end(Duration::from_secs(5));
        }
        drop(process);
        saved
    }
}

fn save_when_touched(core: &Core, touches: &mpsc::Receiver<()>) {
    // The next verb tries again if a save fails, and has someone to tell.
    let save = || drop(core.sync_cookies(CookieSync::save));
    for () in touches {
        loop {
            thread::sleep(SAVE_DELAY);
            save();
            if touches.recv_timeout(LAST_SAVE_DELAY).is_err() {
                break save();
            }
        }
    }
}

/// What a verb's caller is told while it runs.
#[derive(serde::Serialize, serde::Deserialize)]
pub enum Notice {
    Gate(Event),
    Note(String),
}
