//! Waiting until a page has its content.
//!
//! The machine knows of the page's requests, and the watcher in the page of its timers. The page is
//! at rest when the watcher has had nothing to wait for, and no request started or ended meanwhile.

use std::time::Duration;

use anyhow::{Context, Result};

use super::run::{Document, Pending, Round, Run, Scene};
use super::watcher::{QUIET, Report};
use crate::browser::chromium::SessionId;
use crate::browser::machine::{Dialogs, Readiness, VerbEvent};
use crate::text::excerpt;

/// How long a page whose HTML is in gets for its assets.
const ASSETS: Duration = Duration::from_secs(10);
/// How long the site gets to answer a call that an action made in its first moments.
const SLOW_ANSWER: Duration = Duration::from_secs(10);
const FIRST_MOMENTS: Duration = Duration::from_millis(1200);
/// A timer can fire this much after it is due.
const LATENESS: Duration = Duration::from_millis(500);
/// A blocked page's assets are held by the deadline, so it gets only long enough to be read.
const AFTER_A_BLOCK: Duration = Duration::from_millis(500);
/// A page that goes on loading pages by itself is stopped after this many.
const LONGEST_CHAIN: usize = 6;

/// What a verb has done to its page.
pub struct Expectation {
    /// The document that it started with, whose assets it need not wait for.
    pub document: Option<Document>,
    /// The session of the frame that it acted in, if that is not the tab's.
    pub frame: Option<SessionId>,
    pub is_typing: bool,
}

fn is_between_pages(scene: Scene) -> bool {
    scene.verb.popup_expected_until.is_some() || scene.tab().is_some_and(|tab| !tab.is_parsed())
}

fn is_complete(scene: Scene) -> bool {
    !is_between_pages(scene) && scene.tab().is_none_or(|tab| tab.readiness == Readiness::Complete)
}

fn has_seen_enough(scene: Scene) -> bool {
    scene.verb.trouble.is_some()
        || scene.verb.loads > LONGEST_CHAIN
        || scene.tab().is_none_or(|tab| tab.has_crashed())
}

impl Run<'_> {
    pub fn expect_load(&self) -> Expectation {
        Expectation { document: self.look(|scene| scene.document()), frame: None, is_typing: false }
    }

    /// From now on, what the page does is taken for the verb's doing.
    pub fn begin_action(&self, dialogs: Dialogs, frame: Option<SessionId>) -> Result<Expectation> {
        let session = self.session()?;
        self.tell(VerbEvent::Acts(dialogs));
        Ok(Expectation { frame: frame.filter(|frame| *frame != session), ..self.expect_load() })
    }

    /// Waits for the load, any that it leads to, and what the page then does.
    pub fn settle(&mut self, expectation: &Expectation) -> Result<()> {
        let began = self.elapsed();
        let (mut settling, mut limit) = (expectation.document, began + QUIET);
        let mut has_extended = false;
        loop {
            if !self.await_load(expectation)? {
                self.caller.warn("the page is still loading; going on with what it has".into());
                return Ok(());
            }
            if self.look(has_seen_enough) {
                self.tell(VerbEvent::RefusesLoads);
                return self.within(AFTER_A_BLOCK, is_complete).map(drop);
            }
            if std::mem::replace(&mut settling, self.look(|scene| scene.document())) != settling {
                limit = self.elapsed() + QUIET;
            }
            if self.await_quiet(expectation, limit.min(self.last_moment()))? {
                return Ok(());
            }
            if self.elapsed() < limit.min(self.last_moment())
                || self.look(|it| it.tab().is_some_and(|tab| tab.is_leaving()))
            {
                continue;
            }
            if std::mem::replace(&mut has_extended, true) || !self.await_slow_answers(began)? {
                self.caller.warn("the page is still at work; going on with what it has".into());
                return Ok(());
            }
            limit = self.elapsed() + QUIET;
        }
    }

    /// Says whether the load finished, rather than being left to get on with its assets.
    fn await_load(&self, expectation: &Expectation) -> Result<bool> {
        loop {
            self.until(|scene| has_seen_enough(scene) || !is_between_pages(scene))
                .context("the page did not load")?;
            let is_over = |scene: Scene| {
                has_seen_enough(scene)
                    || is_complete(scene)
                    || scene.document() == expectation.document
            };
            if !self.within(ASSETS, |scene| is_over(scene) || is_between_pages(scene))? {
                return Ok(false);
            }
            if self.look(|scene| {
                has_seen_enough(scene) || (is_over(scene) && !is_between_pages(scene))
            }) {
                return Ok(true);
            }
        }
    }

    /// One round of waiting for the page's requests and then for its timers. Says whether it is at rest.
    fn await_quiet(&mut self, expectation: &Expectation, limit: Duration) -> Result<bool> {
        let first = self.look(|scene| scene.document());
        let has_moved = |scene: Scene| {
            has_seen_enough(scene) || is_between_pages(scene) || scene.document() != first
        };
        self.by(limit, |scene| scene.verb.awaited.is_empty() || has_moved(scene))?;
        let (Ok(session), false) = (self.session(), self.look(has_moved)) else { return Ok(false) };

        let is_current = |round: &Round| round.document == first && expectation.frame.is_none();
        let frame = expectation.frame.clone().filter(|_| first == expectation.document);
        let sessions: Vec<_> = [session].into_iter().chain(frame).collect();
        let Round { traffic, replies, .. } = (self.first_round.take().filter(is_current))
            .unwrap_or_else(|| self.ask_watchers(&sessions, expectation.is_typing, limit));
        // The page's news of its requests reaches us before its reply does.
        let have_come = || replies.iter().all(Pending::has_come);
        self.by(limit + LATENESS / 4, |scene| have_come() || has_moved(scene))?;
        let mut is_quiet = have_come();
        for report in replies.iter().filter_map(Pending::take).filter_map(Report::read) {
            is_quiet &= report.is_quiet;
            self.has_cut_text |= report.has_cut_text;
            self.has_set_cookies |= report.sets_cookies;
            if report.downloads {
                // One that a script makes needs no request, so nothing else would wait for it.
                self.within(LATENESS * 2, |scene| scene.verb.download.is_some())?;
            }
            report.notes.iter().for_each(|note| self.tell(VerbEvent::Notes(excerpt(note).into())));
            if let Some(due) = report.timer_ms {
                self.tell(VerbEvent::LeftTimer(Duration::from_millis(due) + LATENESS));
            }
        }
        Ok(is_quiet
            && self.look(|it| {
                !has_moved(it) && it.verb.traffic == traffic && it.verb.awaited.is_empty()
            }))
    }

    /// Says whether an action had calls of its own open, and they have now been answered.
    fn await_slow_answers(&self, began: Duration) -> Result<bool> {
        let has_none = |scene: Scene| {
            let mut calls = scene.verb.awaited.values().filter(|it| it.is_own && it.kind.is_call());
            !(scene.verb.is_acting && calls.any(|call| call.since <= began + FIRST_MOMENTS))
        };
        let limit = (began + SLOW_ANSWER).min(self.last_moment());
        Ok(!self.look(has_none) && self.by(limit, |it| has_none(it) || has_seen_enough(it))?)
    }
}
