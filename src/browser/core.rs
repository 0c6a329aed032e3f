//! What the browser's threads share.

use std::sync::{Mutex, mpsc};

use anyhow::Result;
use headless_chrome::protocol::cdp::Storage;

use super::chromium::{Options, Pipe, blank};
use super::cookie_sync::CookieSync;
use super::state::Monitor;
use crate::sync::Guarded;

/// What the verbs, the reader of the pipe and the held requests share.
pub struct Core {
    pub pipe: Pipe,
    pub state: Monitor,
    pub options: Options,
    pub cookies: Option<Mutex<CookieSync>>,
    /// Asks for the cookies to be saved soon.
    pub cookies_touched: mpsc::SyncSender<()>,
}

impl Core {
    /// The browser's cookie store is asked even if there is no jar to save its answer in.
    pub fn read_and_save_cookies(&self) -> Result<()> {
        match &self.cookies {
            Some(cookies) => cookies.guard().save(&self.pipe),
            None => self.pipe.call(blank::<Storage::GetCookies>()),
        }
    }

    pub fn save_cookies_soon(&self) {
        // A full channel means that a save is due already.
        let _ = self.cookies_touched.try_send(());
    }

    pub fn sync_cookies(
        &self,
        sync: impl FnOnce(&mut CookieSync, &Pipe) -> Result<()>,
    ) -> Result<()> {
        self.cookies.as_ref().map_or(Ok(()), |cookies| sync(&mut cookies.guard(), &self.pipe))
    }
}
