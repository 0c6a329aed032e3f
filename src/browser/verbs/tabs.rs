//! `tabs`, `tab` and `close-tab`.

use anyhow::{Context, Result};
use headless_chrome::protocol::cdp::Target;
use headless_chrome::protocol::cdp::types::Method;
use serde_json::Value;

use super::visit::Visit;
use crate::browser::chromium::{FrameId, blank};
use crate::browser::state::Tab;
use crate::page::TabInfo;
use crate::text::address;

impl Visit<'_> {
    pub fn open_tab(&self) -> Result<()> {
        let create = Target::CreateTarget { url: "about:blank".into(), ..blank() };
        let created: Target::CreateTargetReturnObject =
            self.core.pipe.ask(Target::CreateTarget::NAME, &create)?;
        self.until(|state| state.tab(&created.target_id).is_some())?;
        self.core.state.change(|state| state.current = Some(created.target_id));
        Ok(())
    }

    pub fn list_tabs(&mut self) -> Result<()> {
        // The browser knows the titles even of tabs that are too busy to answer.
        let targets: Value =
            self.core.pipe.ask(Target::GetTargets::NAME, &blank::<Target::GetTargets>())?;
        let title = |tab: &Tab| {
            let info = targets["targetInfos"]
                .as_array()?
                .iter()
                .find(|info| info["targetId"] == *tab.id)?;
            info["title"].as_str().map(String::from)
        };
        self.outcome.tabs = Some(self.core.state.read(|state| {
            let info = |tab: &Tab| TabInfo {
                tab: tab.number,
                current: state.is_current(&tab.id),
                url: address::without_credentials(&tab.url).into(),
                title: title(tab).unwrap_or_default(),
            };
            state.tabs.iter().map(info).collect()
        }));
        Ok(())
    }

    pub fn switch_tab(&mut self, number: u32) -> Result<()> {
        let target_id = self.numbered(number)?;
        self.core.state.change(|state| state.current = Some(target_id.clone()));
        self.outcome.tab = Some(number);
        self.core.pipe.call(Target::ActivateTarget { target_id })
    }

    pub fn close_tab(&self, number: Option<u32>) -> Result<()> {
        let id = number
            .map_or_else(|| self.tab(|tab| tab.id.clone()), |number| self.numbered(number))?;
        self.core.pipe.call(Target::CloseTarget { target_id: id.clone() })?;
        self.until(|state| state.tab(&id).is_none())?;
        self.bring_forward();
        Ok(())
    }

    /// A tab in the background draws nothing, so it can't be clicked or pictured.
    pub fn bring_forward(&self) {
        if let Some(target_id) =
            self.core.state.read(|state| state.current.clone().filter(|_| state.tabs_opened > 1))
        {
            self.core.pipe.send(None, Target::ActivateTarget { target_id });
        }
    }

    fn numbered(&self, number: u32) -> Result<FrameId> {
        let id = self
            .core
            .state
            .read(|state| Some(state.tabs.iter().find(|tab| tab.number == number)?.id.clone()));
        id.with_context(|| format!("there is no tab {number}"))
    }
}
