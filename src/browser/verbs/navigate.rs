//! `open`, `goto`, `reload`, `back` and `forward`.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;
use url::{Position, Url};

use super::request::{Navigation, View};
use super::run::{Run, Scene};
use super::settle::Expectation;
use crate::browser::chromium::{Call, cdp};
use crate::browser::machine::{Dialogs, Tab, VerbEvent};
use crate::text::address;

impl Run<'_> {
    pub fn navigate(&mut self, navigation: &Navigation, views: &[View]) -> Result<()> {
        let expectation = match navigation {
            Navigation::Open(url) | Navigation::Goto(url) => self.goto(url)?,
            Navigation::Reload => self.start(cdp!(Page::Reload), false)?.0,
            Navigation::Back => self.step_through_history(-1).context("cannot go back")?,
            Navigation::Forward => self.step_through_history(1).context("cannot go forward")?,
        };
        self.settle(&expectation)?;
        // A load that the gate refused leaves the old page, which is not the one that was asked for.
        let was_refused =
            |scene: Scene| scene.verb.trouble.is_some() && scene.verb.response.is_none();
        if self.look(was_refused) {
            return Ok(());
        }
        self.describe()?;
        views.iter().try_for_each(|view| self.view(view))
    }

    fn goto(&mut self, url: &Url) -> Result<Expectation> {
        self.page.url = Some(address::without_credentials(url).into());
        self.caller.gate.pause(url)?;
        if self.session().is_err() {
            self.open_tab()?;
        }
        let is_same_page =
            |tab: &Tab| tab.place.url[..Position::AfterQuery] == url[..Position::AfterQuery];
        let stays_in_app = url.fragment().is_some() && self.tab(is_same_page)?;
        let started = self.start(cdp!(Page::Navigate {"url": url}), stays_in_app);
        let (expectation, reply) = started.with_context(|| address::brief(url))?;
        if reply["isDownload"] == true {
            self.within(Duration::from_secs(1), |scene| scene.verb.download.is_some())?;
        }
        let has_answer = |Scene { verb, .. }: Scene| {
            let verdict =
                verb.response.as_ref().and_then(|response| response.verdict.as_ref().ok());
            verb.trouble.is_some() || verdict.is_some_and(|verdict| !verdict.redirects)
        };
        // Chromium calls an empty 429 a network error. What the server said comes first.
        match reply["errorText"].as_str().filter(|error| !error.is_empty()) {
            Some(error) if !self.look(has_answer) => bail!("{}: {error}", address::brief(url)),
            _ => Ok(expectation),
        }
    }

    /// A move that `may_stay_in_app` loads no document, so it takes its turn as an action does.
    fn start(&self, call: Call, may_stay_in_app: bool) -> Result<(Expectation, Value)> {
        let session = self.session()?;
        self.tell(VerbEvent::Navigates);
        let mut expectation = self.expect_load();
        if may_stay_in_app {
            if !self.claim(&self.tab(Tab::live_url)?, "GET")? {
                self.await_turn()?;
            }
            expectation = self.begin_action(Dialogs::Cancel, None)?;
            self.reset_watchers(expectation.frame.as_ref())?;
            self.tell(VerbEvent::Navigates);
        }
        Ok((expectation, self.call(&session, call)?))
    }

    fn step_through_history(&self, step: isize) -> Result<Expectation> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct History {
            current_index: usize,
            entries: Vec<HistoryEntry>,
        }
        #[derive(Deserialize)]
        struct HistoryEntry {
            id: u32,
            url: String,
        }
        let history: History = self.call(&self.session()?, cdp!(Page::GetNavigationHistory))?;
        let index = history.current_index.checked_add_signed(step);
        // Every tab starts out blank, which is no part of its history.
        let entry = index.and_then(|index| {
            history.entries.get(index).filter(|e| index > 0 || e.url != "about:blank")
        });
        let HistoryEntry { id, url } = entry.context("the tab's history ends here")?;
        let origin = self.tab(|tab| tab.place.url.origin())?;
        let may_stay_in_app = Url::parse(url).is_ok_and(|url| url.origin() == origin);
        Ok(self.start(cdp!(Page::NavigateToHistoryEntry {"entryId": id}), may_stay_in_app)?.0)
    }

    pub fn hand_over(&mut self, url: &Url) -> Result<()> {
        self.tell(VerbEvent::HandsOver);
        let blank = self.goto(url)?.document;
        self.caller.note("sign in, then close the window");
        // The tab's first, blank page is nowhere for the person to go back to.
        self.within(self.timeout(), |scene| {
            scene.tab().is_none_or(|tab| scene.document() != blank && tab.is_parsed())
        })
        .ok();
        self.session().map(|session| self.send(&session, cdp!(Page::ResetNavigationHistory))).ok();
        // If it fails, the person has quit the whole browser.
        let _ = self.by(Duration::MAX, |scene| scene.machine.tabs.is_empty());
        // A challenge or a block along the way was the person's to deal with.
        self.tell(VerbEvent::HandsOver);
        Ok(())
    }
}
