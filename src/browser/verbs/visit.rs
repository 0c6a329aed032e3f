//! One verb's time with the browser: its calls, its waits and its outcome.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{error, fmt};

use anyhow::{Context, Result, bail};
use headless_chrome::protocol::cdp::Page::StopLoading;
use headless_chrome::protocol::cdp::types::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Refs;
use crate::browser::Caller;
use crate::browser::chromium::{Reply, SessionId};
use crate::browser::core::Core;
use crate::browser::state::{Errand, State, Tab};
use crate::page::Page;
use crate::sync::Guarded;
use crate::text::duration::show;

/// Some conditions end with time rather than with an event.
const LONGEST_SLEEP: Duration = Duration::from_millis(250);

pub struct Visit<'a> {
    pub(super) core: &'a Core,
    pub refs: &'a mut Refs,
    pub caller: &'a Arc<Caller>,
    pub outcome: Page,
    pub began: Instant,
    /// Set by `settle`, which ends by saving the cookies, so that they needn't be saved again.
    pub cookies_saved: Option<Result<()>>,
}

/// A command that has been sent.
pub struct Sent(Arc<Mutex<Option<Reply>>>);

impl Sent {
    pub fn is_answered(&self) -> bool {
        self.0.guard().is_some()
    }
}

#[derive(Debug)]
pub struct TimedOut(pub Duration);

impl fmt::Display for TimedOut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "timed out after {}", show(self.0))
    }
}

impl error::Error for TimedOut {}

impl<'a> Visit<'a> {
    pub(super) fn begin(core: &'a Core, refs: &'a mut Refs, caller: &'a Arc<Caller>) -> Self {
        let unreported = core.state.change(|state| {
            state.errand = Some(Errand::new(caller));
            state.lasting_gate = caller.lasting_gate();
            state.unreported.take()
        });
        if let Some(failure) = unreported {
            caller.warn(format!("since the last command: {failure}"));
        }
        let (outcome, began) = (Page::default(), Instant::now());
        Self { core, refs, caller, outcome, began, cookies_saved: None }
    }

    pub fn end(mut self, result: Result<()>) -> Page {
        let timed_out = result.as_ref().is_err_and(|error| error.is::<TimedOut>());
        if timed_out || self.caller.is_cancelled() {
            // A navigation may be on its way to the gate, and must not go after we have left.
            self.core.state.change(State::drop_held_load);
            if let Ok(session) = self.session() {
                self.core.pipe.send(Some(&session), StopLoading(None));
            }
        }
        let errand = self.core.state.change(|state| state.errand.take());
        let (waited, trouble) =
            errand.map(|errand| (errand.waited, errand.trouble)).unwrap_or_default();
        self.outcome.add_wait(waited);
        self.outcome.fail(trouble);
        self.outcome.fail_if(result);
        self.outcome
    }

    pub fn timeout(&self) -> Duration {
        self.caller.settings.timeout
    }

    pub fn errand(&self, change: impl FnOnce(&mut Errand)) {
        self.core.state.change(|state| state.update_errand(change));
    }

    pub fn tab<T>(&self, look: impl FnOnce(&Tab) -> T) -> Result<T> {
        let seen = self.core.state.read(|state| state.current_tab().map(look));
        seen.context("no tab is open; use `open URL`")
    }

    pub fn session(&self) -> Result<SessionId> {
        self.tab(|tab| tab.session.clone())
    }

    pub fn check_alive(&self) -> Result<()> {
        self.core.state.read(|state| self.check(state))
    }

    fn check(&self, state: &State) -> Result<()> {
        match state {
            _ if self.caller.is_cancelled() => bail!("cancelled"),
            State { has_ended: true, .. } => bail!("the browser has crashed or was closed"),
            State { is_closing: true, .. } => bail!("the browser was closed"),
            _ => Ok(()),
        }
    }

    /// Sleeps until `holds`, and says whether it came to. Time at the gate doesn't count toward `limit`.
    pub fn within(&self, limit: Duration, holds: impl Fn(&State) -> bool) -> Result<bool> {
        let mut left = limit;
        loop {
            let (started, was_gated) = (Instant::now(), self.core.state.read(State::is_gated));
            let nap = if was_gated { LONGEST_SLEEP } else { left.min(LONGEST_SLEEP) };
            let mut verdict = Ok(false);
            self.core.state.wait_for(nap, |state| {
                verdict = self.check(state).map(|()| holds(state));
                !matches!(verdict, Ok(false)) || state.is_gated() != was_gated
            });
            if !was_gated {
                left = left.saturating_sub(started.elapsed());
            }
            if !matches!(verdict, Ok(false)) || left.is_zero() {
                return verdict;
            }
        }
    }

    /// As [`Self::within`], where running out of `--timeout` is an error.
    pub fn until(&self, holds: impl Fn(&State) -> bool) -> Result<()> {
        if self.within(self.timeout(), holds)? {
            Ok(())
        } else {
            Err(TimedOut(self.timeout()).into())
        }
    }

    pub fn send<M: Method + Serialize>(&self, session: &str, method: M) -> Sent {
        let slot = Arc::new(Mutex::new(None));
        let (filled, state) = (Arc::clone(&slot), self.core.state.clone());
        self.core.pipe.request(Some(session), M::NAME, &method, move |reply| {
            // As a change of the state, so that the sleepers look again.
            state.change(|_| *filled.guard() = Some(reply));
        });
        Sent(slot)
    }

    pub fn reply<T: DeserializeOwned>(&self, sent: Sent) -> Result<T> {
        let tab = self.tab(|tab| tab.id.clone())?;
        // Neither a closed tab nor a crashed one ever answers.
        self.until(|state| {
            sent.is_answered() || state.tab(&tab).is_none_or(|tab| tab.has_crashed)
        })?;
        let reply = sent.0.guard().take();
        reply.context("the tab has crashed or was closed")?.read()
    }

    /// Calls a page. Its answer comes only after any navigation that the gate is holding.
    pub fn call<T: DeserializeOwned>(
        &self,
        session: &str,
        method: impl Method + Serialize,
    ) -> Result<T> {
        self.reply(self.send(session, method))
    }
}
