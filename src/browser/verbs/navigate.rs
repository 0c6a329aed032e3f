//! `open`, `goto`, `reload`, `back` and `forward`.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use headless_chrome::protocol::cdp::Page;
use headless_chrome::protocol::cdp::types::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::visit::Visit;
use super::{Navigation, View};
use crate::browser::chromium::blank;
use crate::browser::state::State;
use crate::text::address;

impl Visit<'_> {
    pub fn navigate(&mut self, navigation: &Navigation, views: &[View]) -> Result<()> {
        match navigation {
            Navigation::Open(url) => self.goto(url, true)?,
            Navigation::Goto(url) => self.goto(url, self.session().is_err())?,
            Navigation::Reload => self.start(blank::<Page::Reload>()).map(drop)?,
            Navigation::Back => self.step_through_history(-1).context("cannot go back")?,
            Navigation::Forward => self.step_through_history(1).context("cannot go forward")?,
        }
        self.settle()?;
        // A load that the gate refused leaves the old page, which is not the one that was asked for.
        let was_refused =
            |state: &State| state.errand_is(|e| e.trouble.is_some() && e.response.is_none());
        if self.core.state.read(was_refused) {
            return Ok(());
        }
        self.describe_page()?;
        views.iter().try_for_each(|view| self.view(view))
    }

    fn goto(&mut self, url: &Url, in_new_tab: bool) -> Result<()> {
        self.outcome.url = Some(address::without_credentials(url).into());
        self.caller.gate.pause(url)?;
        if in_new_tab {
            self.open_tab()?;
        }
        let reply = self.start(Page::Navigate { url: url.to_string(), ..blank() });
        let reply = reply.with_context(|| address::brief(url))?;
        if reply["isDownload"] == true {
            self.errand(|errand| errand.download = Some(address::brief(url)));
        }
        let has_answer = |state: &State| {
            state.errand_is(|e| {
                e.trouble.is_some() || e.response.as_ref().is_some_and(|r| r.is_final())
            })
        };
        // Chromium calls an empty 429 a network error. What the server said comes first.
        match reply["errorText"].as_str().filter(|error| !error.is_empty()) {
            Some(error) if !self.core.state.read(has_answer) => {
                bail!("{}: {error}", address::brief(url))
            }
            _ => Ok(()),
        }
    }

    fn start(&self, command: impl Method + Serialize) -> Result<Value> {
        let (id, session) = self.tab(|tab| (tab.id.clone(), tab.session.clone()))?;
        self.core.state.change(|state| {
            // The verb overrides whatever the page was about to load by itself.
            state.drop_held_load();
            if let Some(tab) = state.tab_mut(&id) {
                (tab.announced, tab.parsed, tab.has_crashed) = (Some(Instant::now()), None, false);
            }
        });
        self.call(&session, command)
    }

    fn step_through_history(&self, step: isize) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct History {
            current_index: usize,
            entries: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            id: u32,
            url: String,
        }
        let history: History = self.call(&self.session()?, Page::GetNavigationHistory(None))?;
        let index = history.current_index.checked_add_signed(step);
        // Every tab starts out blank, which is no part of its history.
        let entry = index.and_then(|index| {
            history.entries.get(index).filter(|e| index > 0 || e.url != "about:blank")
        });
        let entry_id = entry.context("the tab's history ends here")?.id;
        self.start(Page::NavigateToHistoryEntry { entry_id }).map(drop)
    }

    pub fn hand_over(&mut self, url: &Url) -> Result<()> {
        self.errand(|errand| errand.confirms = None);
        self.goto(url, true)?;
        self.caller.note("sign in, then close the window");
        let closed = |state: &State| state.tabs.is_empty() || state.has_ended || state.is_closing;
        while !self.core.state.wait_for(Duration::from_secs(3600), closed) {}
        // A challenge or a block along the way was the person's to deal with.
        self.errand(|errand| errand.trouble = None);
        Ok(())
    }
}
