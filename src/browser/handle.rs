//! A running browser, as a command holds it.

use std::sync::{Arc, Mutex, TryLockError, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use headless_chrome::protocol::cdp::{Browser as BrowserDomain, Fetch};

use super::caller::Caller;
use super::chromium::{self, Options, Process, blank};
use super::cookie_sync::CookieSync;
use super::core::Core;
use super::events;
use super::state::{Monitor, State};
use super::verbs::{self, Verb};
use crate::page::Page;
use crate::sync::Guarded;
use crate::text::address;

/// How long the cookies of a page that works by itself may stay out of the jar.
const SAVE_DELAY: Duration = Duration::from_millis(100);
/// One more save follows when all has been quiet for this long.
const LAST_SAVE_DELAY: Duration = Duration::from_secs(2);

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
    pub fn run(&self, verb: &Verb, caller: &Arc<Caller>) -> Page {
        caller.use_network(&self.core.options.network);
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
