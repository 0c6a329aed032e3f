//! Waiting until a navigation or an action has had its effects.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use headless_chrome::protocol::cdp::Runtime;
use serde_json::Value;

use super::visit::Visit;
use crate::browser::chromium::blank;
use crate::browser::state::{Response, State, Tab, is_recent};
use crate::text::address;

/// How long a page whose HTML is in gets for its assets, and then for its own calls.
const ASSETS: Duration = Duration::from_secs(10);
const CALLS: Duration = Duration::from_secs(3);
const CALLS_OF_AN_ACTION: Duration = Duration::from_secs(10);
/// A response's body is still on its way to the page when we have seen its headers.
const BODY_DELAY: Duration = Duration::from_millis(20);
/// A blocked page's assets are held by the deadline, so it gets only long enough to be read.
const AFTER_A_BLOCK: Duration = Duration::from_millis(500);
/// A page that goes on loading pages by itself is stopped after this many.
const LONGEST_CHAIN: usize = 6;

fn is_busy(state: &State) -> bool {
    let awaits_popup = state.errand_is(|errand| is_recent(errand.popup_announced));
    awaits_popup || state.current_tab().is_some_and(|tab| tab.is_busy())
}

fn has_seen_enough(state: &State) -> bool {
    state.errand_is(|errand| {
        let loads = errand.loads.iter().filter(|tab| state.is_current(tab)).count();
        errand.trouble.is_some() || loads > LONGEST_CHAIN
    })
}

fn parsed(state: &State) -> Option<Instant> {
    state.current_tab()?.parsed
}

fn calls_seen(state: &State) -> usize {
    state.errand.as_ref().map_or(0, |errand| errand.calls_seen)
}

impl Visit<'_> {
    /// Waits for the load, any that it leads to, and the answers to the page's own calls.
    pub fn settle(&mut self) -> Result<()> {
        let state = &self.core.state;
        let is_action = state.read(|state| state.errand_is(|errand| errand.is_action));
        let mut calls_left = if is_action { CALLS_OF_AN_ACTION } else { CALLS }.min(self.timeout());
        let answered =
            |state: &State| state.errand.as_ref().is_none_or(|errand| errand.calls.is_empty());
        let (mut calls_awaited, mut reactions) = (0, 0);
        // The page that took an action has had its chance to react.
        let mut last_reaction = is_action.then_some(self.began);
        loop {
            let finished = self.await_load()?;
            if state.read(has_seen_enough) {
                self.errand(|errand| errand.refuses_loads = true);
                state.wait_for(AFTER_A_BLOCK, |state| !is_busy(state));
                return Ok(());
            }
            // A new page often sets its title and cookies, calls or redirects a task or two later.
            let is_new_page = last_reaction.is_none() || state.read(parsed) > last_reaction;
            if finished && is_new_page && reactions <= LONGEST_CHAIN {
                (reactions, last_reaction) = (reactions + 1, Some(Instant::now()));
                self.let_current_page_react(Duration::ZERO)?;
                continue;
            }
            if is_action && calls_left.is_zero() && !state.read(answered) {
                self.caller.warn("a call that the page made has no answer yet".into());
            }
            // Chromium asks its cookie store about each request before it pauses it. So once the
            // store has answered us too, we have heard of every call that the page has started.
            let saved = self.core.read_and_save_cookies();
            if !finished || calls_left.is_zero() || state.read(calls_seen) == calls_awaited {
                self.cookies_saved = Some(saved);
                return Ok(());
            }
            let started = Instant::now();
            self.within(calls_left, |state| {
                answered(state) || is_busy(state) || has_seen_enough(state)
            })?;
            calls_left = calls_left.saturating_sub(started.elapsed());
            calls_awaited = state.read(calls_seen);
            // An answer often leads to another call, or to a navigation.
            self.let_current_page_react(BODY_DELAY)?;
        }
    }

    /// Says whether the load finished, rather than being left to get on with its assets.
    fn await_load(&self) -> Result<bool> {
        let is_over = |state: &State| !is_busy(state) || has_seen_enough(state);
        loop {
            self.until(|state| is_over(state) || parsed(state).is_some())
                .context("the page did not load")?;
            let since = self.core.state.read(parsed);
            if !self.within(ASSETS.min(self.timeout()), |state| {
                is_over(state) || parsed(state) != since
            })? {
                self.caller.warn("the page is still loading; going on with what it has".into());
                return Ok(false);
            }
            if self.core.state.read(is_over) {
                return Ok(true);
            }
        }
    }

    fn let_current_page_react(&self, delay: Duration) -> Result<()> {
        self.session().map_or(Ok(()), |session| self.let_page_react(&session, delay))
    }

    /// Lets the page run the tasks that it has queued. Its events reach us before the reply does.
    pub fn let_page_react(&self, session: &str, delay: Duration) -> Result<()> {
        // Where scripts are forbidden, as by `Content-Security-Policy: sandbox`, no timer fires.
        let expression = format!(
            "matchMedia('(scripting: none)').matches || new Promise(done => setTimeout(done, {}))",
            delay.as_millis()
        );
        let sent = self
            .send(session, Runtime::Evaluate { expression, await_promise: Some(true), ..blank() });
        // A page that is navigating or closing may never answer.
        let is_leaving = |state: &State| {
            state.tabs.iter().find(|tab| tab.session == session).is_none_or(Tab::is_busy)
        };
        self.within(Duration::from_secs(1), |state| sent.is_answered() || is_leaving(state))
            .map(drop)
    }

    /// Fills in where the tab is. A load that got no response is an error, and one of 400 or more
    /// becomes the verb's failure without stopping it.
    pub fn describe_page(&mut self) -> Result<()> {
        let (url, number, session) =
            self.tab(|tab| (tab.url.clone(), tab.number, tab.session.clone()))?;
        let news = self
            .core
            .state
            .read(|state| state.errand.as_ref().map(|e| (e.download.clone(), e.response.clone())));
        let (download, load) = news.unwrap_or_default();
        if let Some(download) = download {
            bail!(
                "{download} is a download, which the browser doesn't save; use `harnery fetch -o FILE`"
            );
        }
        if let Some(Response { url, verdict }) = load {
            let verdict = verdict.map_err(anyhow::Error::msg);
            self.outcome.set_response(&verdict.with_context(|| address::brief(&url))?);
        }
        self.outcome.final_url = Some(address::without_credentials(&url).into());
        self.outcome.tab = Some(number);
        let title = Runtime::Evaluate { expression: "document.title".into(), ..blank() };
        let title = self.call::<Value>(&session, title).unwrap_or_default();
        self.outcome.title = Some(title["result"]["value"].as_str().unwrap_or_default().into());
        Ok(())
    }
}
