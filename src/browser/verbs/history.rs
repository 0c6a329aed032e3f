//! A tab's history, which the browser can give while the page itself is busy.

use anyhow::Result;
use headless_chrome::protocol::cdp::Page;
use serde::Deserialize;

use super::visit::Visit;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    current_index: usize,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
pub struct Entry {
    pub id: u32,
    pub title: String,
    url: String,
}

impl Visit<'_> {
    /// The entry that is `step` away from the current one.
    pub fn history_entry(&self, step: isize) -> Result<Option<Entry>> {
        let history: History = self.call(&self.session()?, Page::GetNavigationHistory(None))?;
        let Some(index) = history.current_index.checked_add_signed(step) else { return Ok(None) };
        // Every tab starts out blank, which is no part of its history.
        let is_page = |entry: &Entry| step == 0 || index > 0 || entry.url != "about:blank";
        Ok(history.entries.into_iter().nth(index).filter(is_page))
    }
}
