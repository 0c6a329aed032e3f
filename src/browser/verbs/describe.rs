//! Saying where a tab is.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::run::Run;
use crate::browser::chromium::cdp;
use crate::browser::machine::{Response, VerbEvent};
use crate::text::address;

impl Run<'_> {
    /// Fills in the tab's URL, status and title. A load that got no response is an error, and one of
    /// 400 or more becomes the verb's failure without stopping it.
    pub fn describe(&mut self) -> Result<()> {
        let (download, response) =
            self.look(|it| (it.verb.download.clone(), it.verb.response.clone()));
        if let Some(download) = download {
            let is_click = self.look(|scene| scene.verb.is_acting);
            let way = if is_click { "`download TARGET FILE`" } else { "`harnery fetch -o FILE`" };
            bail!("{} is a download, and was not saved; use {way}", address::brief(&download.url));
        }
        if let Some(Response { url, verdict }) = response {
            let verdict = verdict.map_err(anyhow::Error::msg);
            self.page.set_response(&verdict.with_context(|| address::brief(&url))?);
        }
        self.locate()
    }

    fn locate(&mut self) -> Result<()> {
        self.tell(VerbEvent::Described);
        let (url, number, session) =
            self.tab(|it| (it.place.url.clone(), it.number, it.session.clone()))?;
        self.page.final_url = Some(address::without_credentials(&url).into());
        self.page.tab = Some(number);
        let title =
            self.call::<Value>(&session, cdp!(Runtime::Evaluate {"expression": "document.title"}));
        let title = title.unwrap_or_default();
        self.page.title = Some(title["result"]["value"].as_str().unwrap_or_default().into());
        Ok(())
    }

    /// As [`Self::describe`], if there is anything new to say.
    pub fn describe_if_moved(&mut self) -> Result<()> {
        let (has_news, has_moved) = self.look(|scene| {
            let (verb, tab) = (scene.verb, scene.tab());
            let has_moved = tab.is_some_and(|tab| tab.described.as_ref() != Some(&tab.place));
            let has_loaded = verb.response.is_some() || verb.download.is_some();
            (verb.is_acting && tab.is_some() && (has_moved || has_loaded), has_moved)
        });
        if has_news {
            return self.describe();
        }
        // The page has moved by itself, which is no failure of this verb's.
        if has_moved {
            self.locate()?;
            let verdict = self.tab(|tab| tab.verdict.clone())?;
            self.page.status = verdict.as_ref().map(|verdict| verdict.status);
            self.page.sign_in = verdict.is_some_and(|verdict| verdict.sign_in).then_some(true);
        }
        Ok(())
    }
}
