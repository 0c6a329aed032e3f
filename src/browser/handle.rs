//! A running browser, as a command holds it.

use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::caller::Caller;
use super::chromium::{self, CallError, Options, Process, cdp};
use super::driver::{Driver, EventReader, Gatekeeper, attach_to_all};
use super::machine::{Event, Tab};
use super::sign_ins::{Flow, SignIns};
use super::verbs::{self, Refs, Verb};
use crate::page::Page;
use crate::sync::Guarded;
use crate::text::address;

/// How long each step of closing may take. One of Chromium's processes may have died or hung.
const CLOSING_STEP: Duration = Duration::from_secs(5);

pub struct Browser {
    driver: Arc<Driver>,
    sign_ins: Arc<SignIns>,
    refs: Mutex<Refs>,
    /// `None` once it is closed.
    running: Mutex<Option<Running>>,
}

struct Running {
    process: Process,
    /// It hangs up when the gatekeeper has ended its turns.
    gatekeeper: mpsc::Receiver<()>,
}

impl Browser {
    /// `first` gives the pacing of whatever pages do before any verb has run.
    pub fn launch(options: Options, first: &Caller) -> Result<Self> {
        let parents = chromium::scratch_parents(&options.executable);
        for (tries, parent) in parents.iter().enumerate() {
            // A snap makes its folder when it first runs, so this is looked at no sooner.
            if tries > 0 && (options.profile.is_some() || !parent.is_dir()) {
                break;
            }
            let browser = Self::launch_under(parent, options.clone(), first)?;
            if browser.obeys_profile() {
                return Ok(browser);
            }
            let is_shell = browser.is_headless_shell();
            if is_shell && !options.is_for_agent() {
                return Ok(browser);
            }
            browser.driver.dismiss_gatekeeper();
            ensure!(
                !is_shell,
                "the headless shell runs no proxy script, so pages could reach any host; name \
                 Chromium or Chrome in CHROME"
            );
        }
        bail!(
            "the browser cannot see its profile in {}, as a snap or a Flatpak can't, so pages could \
             get past the gate; name a folder that it can see in {}, or another browser in CHROME",
            options.profile.as_ref().unwrap_or(&parents[0]).display(),
            if options.profile.is_some() { "--profile" } else { "TMPDIR" },
        )
    }

    /// The profile's preferences turn off prefetching, which can't be intercepted.
    fn obeys_profile(&self) -> bool {
        self.running.guard().as_ref().is_some_and(|it| it.process.sees_profile())
    }

    /// The headless shell takes no lock, reads no preferences, and prefetches nothing.
    fn is_headless_shell(&self) -> bool {
        let version = self.driver.pipe.ask::<Value>(None, cdp!(Browser::GetVersion), CLOSING_STEP);
        version.is_ok_and(|it| it["product"].as_str().is_some_and(|it| it.starts_with("Headless")))
    }

    fn launch_under(parent: &Path, options: Options, first: &Caller) -> Result<Self> {
        let (process, pipe, messages) = chromium::launch(&options, parent)?;
        let (driver, commands) =
            Driver::new(Arc::new(pipe), options, process.downloads(), first.lasting_gate());
        let watched = Arc::clone(&driver);
        let open_urls =
            move || watched.read(|machine| machine.tabs.iter().map(Tab::live_url).collect());
        let sign_ins = SignIns::start(&driver.options, &driver.pipe, open_urls)?;

        let reader = EventReader::new(Arc::clone(&driver), Arc::clone(&sign_ins));
        thread::spawn(move || reader.run(messages));
        Self::set_up(&driver, first.settings.timeout)
            .with_context(|| process.failure_to_start())?;
        if driver.options.profile.is_some() {
            sign_ins.start_from_profile()?;
        }
        let (at_work, gatekeeper) = mpsc::channel();
        let keeper = Gatekeeper::new(Arc::clone(&driver), Arc::clone(&sign_ins));
        thread::spawn(move || {
            keeper.run(&commands);
            drop(at_work);
        });
        let running = Mutex::new(Some(Running { process, gatekeeper }));
        Ok(Self { driver, sign_ins, refs: Mutex::default(), running })
    }

    fn set_up(driver: &Driver, limit: Duration) -> Result<(), CallError> {
        // On the browser itself and before any tab exists, or a popup would slip past.
        let intercept =
            cdp!(Fetch::Enable {"patterns": [{"urlPattern": "*"}], "handleAuthRequests": true});
        driver.pipe.ask::<IgnoredAny>(None, intercept, limit)?;
        driver.pipe.send(None, verbs::deny_downloads());
        driver.pipe.send(None, attach_to_all(&["page"]));
        Ok(())
    }

    pub fn options(&self) -> &Options {
        &self.driver.options
    }

    /// A private folder that the browser can see, and that goes when it does.
    pub fn scratch_folder(&self) -> &Path {
        &self.driver.downloads
    }

    /// Runs one verb, after any that is loading or acting in its tab.
    pub fn run(&self, verb: &Verb, caller: &Arc<Caller>) -> Page {
        caller.use_network(&self.options().network);
        verbs::run(&self.driver, &self.sign_ins, &self.refs, verb, caller)
    }

    /// Ends the caller's verb. Whatever it was waiting to send is never sent.
    pub fn cancel(&self, caller: &Arc<Caller>) {
        self.driver.cancel(caller);
    }

    /// The URL of each tab.
    pub fn urls(&self) -> Vec<String> {
        let url = |tab: &Tab| address::without_credentials(&tab.place.url).into();
        self.driver.read(|machine| machine.tabs.iter().map(url).collect())
    }

    /// Blocks until the browser has gone, or for `limit`. Says whether it has gone.
    pub fn await_end(&self, limit: Duration) -> bool {
        self.driver.await_end(limit)
    }

    /// Saves the sign-ins, ends the browser, and removes its throw-away files.
    pub fn close(&self) -> Result<()> {
        let mut running = self.running.guard();
        let Some(Running { process, gatekeeper }) = running.take() else { return Ok(()) };
        self.driver.feed(Event::Closing);
        self.driver.dismiss_gatekeeper();
        let (sender, saved) = mpsc::channel();
        self.sign_ins.request(Flow::Both, move |result| drop(sender.send(result)));
        let saved = saved.recv_timeout(CLOSING_STEP).unwrap_or(Err(CallError::Silent.into()));
        // A browser that has gone has nothing more to save.
        let saved = if self.await_end(Duration::ZERO) { Ok(()) } else { saved };
        if self.options().profile.is_some() {
            // A kept profile needs a proper goodbye to be written out.
            self.driver.pipe.send(None, cdp!(Browser::Close));
            self.await_end(CLOSING_STEP);
        }
        drop(process);
        let _ = gatekeeper.recv_timeout(CLOSING_STEP);
        saved.context("the browser's last cookies were not saved")
    }
}
