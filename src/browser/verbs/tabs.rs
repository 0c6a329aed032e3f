//! `tabs`, `tab` and `close-tab`.

use anyhow::{Context, Result};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::run::Run;
use crate::browser::chromium::{FrameId, cdp};
use crate::browser::machine::{Tab, VerbEvent};
use crate::page::TabInfo;
use crate::text::address;

impl Run<'_> {
    pub fn open_tab(&self) -> Result<()> {
        let created: Value =
            self.call_browser(cdp!(Target::CreateTarget {"url": "about:blank"}))?;
        let id = created["targetId"].as_str().context("the browser opened no tab")?;
        self.until(|scene| scene.machine.tab(id).is_some())?;
        self.tell(VerbEvent::MovedTo(id.into()));
        Ok(())
    }

    pub fn list_tabs(&mut self) -> Result<()> {
        // The browser knows the titles even of tabs that are too busy to answer.
        let targets: Value = self.call_browser(cdp!(Target::GetTargets))?;
        let title = |tab: &Tab| {
            let mut infos = targets["targetInfos"].as_array()?.iter();
            infos.find(|info| info["targetId"] == *tab.id)?["title"].as_str().map(String::from)
        };
        self.page.tabs = Some(self.driver.read(|machine| {
            let info = |tab: &Tab| TabInfo {
                tab: tab.number,
                current: machine.current.as_ref() == Some(&tab.id),
                url: address::without_credentials(&tab.place.url).into(),
                title: title(tab).unwrap_or_default(),
            };
            machine.tabs.iter().map(info).collect()
        }));
        Ok(())
    }

    pub fn switch_tab(&mut self, number: u32) -> Result<()> {
        let id = self.numbered(number)?;
        self.tell(VerbEvent::MovedTo(id.clone()));
        self.page.tab = Some(number);
        self.call_browser::<IgnoredAny>(cdp!(Target::ActivateTarget {"targetId": id})).map(drop)
    }

    pub fn close_tab(&self, number: Option<u32>) -> Result<()> {
        let id = number.map_or_else(|| self.tab(|tab| tab.id.clone()), |it| self.numbered(it))?;
        self.call_browser::<IgnoredAny>(cdp!(Target::CloseTarget {"targetId": id}))?;
        self.until(|scene| scene.machine.tab(&id).is_none())?;
        self.activate(self.driver.read(|machine| machine.current.clone()));
        Ok(())
    }

    /// A tab in the background draws nothing, so it can't be clicked or pictured.
    pub fn bring_forward(&self) {
        self.activate(self.tab(|tab| tab.id.clone()).ok());
    }

    fn activate(&self, tab: Option<FrameId>) {
        if let Some(tab) = tab.filter(|_| self.driver.read(|machine| machine.tabs_opened > 1)) {
            self.driver.pipe.send(None, cdp!(Target::ActivateTarget {"targetId": tab}));
        }
    }

    fn numbered(&self, number: u32) -> Result<FrameId> {
        let id = self
            .driver
            .read(|it| Some(it.tabs.iter().find(|tab| tab.number == number)?.id.clone()));
        id.with_context(|| format!("there is no tab {number}"))
    }
}
