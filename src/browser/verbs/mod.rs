//! What can be asked of a browser. `browse` and `session` both come here.

mod act;
mod keys;
mod navigate;
mod read;
mod settle;
mod tabs;
mod visit;
mod world;

pub use keys::Key;
pub use read::Picture;
pub use world::{Refs, Target};

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use url::Url;

use super::cookie_sync::CookieSync;
use super::{Caller, Core, Outcome};
use visit::Visit;

#[derive(Serialize, Deserialize)]
pub enum Verb {
    /// The views are of the page that was reached, as part of the same step.
    Navigate(Navigation, Vec<View>),
    Read(View),
    Act {
        action: Action,
        confirms: bool,
    },
    Wait(Target),
    Screenshot(Picture),
    Tabs,
    SwitchTab(u32),
    CloseTab(Option<u32>),
    /// Opens the URL for a person, and returns when they have closed every tab.
    HandOver(Url),
}

#[derive(Serialize, Deserialize)]
pub enum Navigation {
    Open(Url),
    Goto(Url),
    Reload,
    Back,
    Forward,
}

#[derive(Serialize, Deserialize)]
pub enum View {
    Text(Option<Target>),
    Html(Option<Target>),
    Snapshot { controls_only: bool },
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    Click(Target),
    Fill(Target, String),
    Select(Target, String),
    Press(Key),
    Eval(String),
}

impl Action {
    fn target(&self) -> Option<&Target> {
        match self {
            Self::Click(target) | Self::Fill(target, _) | Self::Select(target, _) => Some(target),
            Self::Press(_) | Self::Eval(_) => None,
        }
    }
}

pub(super) fn run(core: &Core, refs: &mut Refs, verb: &Verb, caller: &Arc<Caller>) -> Outcome {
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
