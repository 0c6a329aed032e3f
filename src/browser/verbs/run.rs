//! One verb, from its start to its result.

use std::sync::Arc;

use anyhow::Result;

use super::visit::Visit;
use super::{Refs, Verb};
use crate::browser::Caller;
use crate::browser::cookie_sync::CookieSync;
use crate::browser::core::Core;
use crate::page::Page;

pub fn run(core: &Core, refs: &mut Refs, verb: &Verb, caller: &Arc<Caller>) -> Page {
    let mut visit = Visit::begin(core, refs, caller);
    let done = visit
        .check_alive()
        .and_then(|()| core.sync_cookies(CookieSync::refresh))
        .and_then(|()| visit.perform(verb));
    let may_change_cookies = !matches!(verb, Verb::Read(_) | Verb::Screenshot(_) | Verb::Tabs);
    let saved = match visit.cookies_saved.take() {
        Some(saved) => saved,
        None if may_change_cookies => core.sync_cookies(CookieSync::save),
        None => Ok(()),
    };
    // A page's timers can set cookies at any time.
    core.save_cookies_soon();
    visit.end(done.and(saved))
}

impl Visit<'_> {
    fn perform(&mut self, verb: &Verb) -> Result<()> {
        match verb {
            Verb::Navigate(navigation, views) => self.navigate(navigation, views),
            Verb::Read(view) => self.view(view),
            Verb::Act { action, confirms } => self.act(action, *confirms),
            Verb::Wait(target) => self.await_element(target),
            Verb::Screenshot(picture) => self.screenshot(*picture),
            Verb::Tabs => self.list_tabs(),
            Verb::SwitchTab(number) => self.switch_tab(*number),
            Verb::CloseTab(number) => self.close_tab(*number),
            Verb::HandOver(url) => self.hand_over(url),
        }
    }
}
