//! The one place where a result becomes output and an exit code.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde_json::Value;

use super::console::Console;
use super::stdout::{print, print_json};
use crate::failure::{Exit, Reach};
use crate::page::{Link, Page, TabInfo};
use crate::sync::Guarded;
use crate::text::one_line;

#[derive(Clone)]
pub struct Printer {
    pub json: bool,
    pub console: Console,
    /// Hosts whose refusal has been reported, which a list would otherwise repeat for each URL.
    refused: Arc<Mutex<HashSet<String>>>,
}

impl Printer {
    pub fn new(json: bool, console: Console) -> Self {
        Self { json, console, refused: Arc::default() }
    }

    pub fn print(&self, mut page: Page) -> Result<Exit> {
        if page.text.is_some() || page.html.is_some() || page.markdown.is_some() {
            page.refuse_sign_in_page();
        } else if let (Some(signed_out), None) = (page.signed_out(), &page.failure) {
            // A verb that only navigates may go on to sign in.
            self.console.warn(&signed_out.message);
        }
        if !self.json {
            for text in take_plain(&mut page) {
                self.console.suspended(|| print(text))?;
            }
            if let Some(offset) = page.next_offset {
                self.console.warn(&format!("there is more; --offset {offset} gives it"));
            }
        }
        let mut exit = Exit::Done;
        if let Some(failure) = page.failure.take() {
            match failure.reach {
                // Standard output was closed.
                _ if failure.exit == Exit::Done => return Ok(Exit::Done),
                Reach::Host(host) if !self.refused.guard().insert(host.clone()) => {}
                _ => self.console.error(&failure.message),
            }
            page.retry_at = failure.retry_at.or(page.retry_at);
            (page.error, exit) = (Some(failure.message), failure.exit);
        }
        if self.json {
            self.console.suspended(|| print_json(&page))?;
        }
        Ok(exit)
    }
}

/// What was asked of the browser, or else where its tab has arrived. `fetch` has streamed its body.
fn take_plain(page: &mut Page) -> Vec<String> {
    let value = page.value.take().map(|value| match value {
        Value::String(text) => text,
        other => other.to_string(),
    });
    let tabs = page.tabs.iter().flatten().map(|TabInfo { tab, current, url, title }| {
        format!("{} {tab} {url} {}", if *current { '*' } else { ' ' }, one_line(title))
    });
    let asked =
        [page.text.take(), page.html.take(), page.markdown.take(), page.snapshot.take(), value];
    let links = page.links.iter().map(|links| links.iter().map(Link::line).collect());
    let more = page.more.map(|more| if more { "there is more" } else { "that is the end" }.into());
    let mut texts: Vec<_> =
        asked.into_iter().flatten().chain(tabs).chain(links).chain(more).collect();
    if let (Some(url), Some(title), []) = (&page.final_url, &page.title, &texts[..]) {
        let status = page.status.map_or("-".into(), |status| status.to_string());
        texts.push(format!("{status} {url} {}", one_line(title)).trim_end().into());
    }
    texts
}
