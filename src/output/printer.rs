//! The one place where a result becomes output and an exit code.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::console::Console;
use super::stdout::{print, print_json};
use crate::failure::{Exit, Reach};
use crate::page::Page;
use crate::sync::Guarded;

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
        if let Some(warning) = page.judge_sign_in() {
            self.console.warn(&warning);
        }
        if !self.json {
            for text in page.take_plain() {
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
