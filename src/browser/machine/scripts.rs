//! Which of a page's requests are the doing of a script that was given to `eval`.

use std::collections::HashSet;

use super::command::Command;
use super::request::{Author, Request, RequestStart, ResourceKind};
use super::state::Machine;
use super::tab::Tab;
use crate::pace::Site;

impl Machine {
    /// Whether a script of `eval` is running in the tab, or has only just returned.
    pub(super) fn is_script_at_work(&self, tab: &Tab) -> bool {
        let script = self.verb_in(&tab.id).filter(|verb| verb.is_acting).and_then(|it| it.script);
        tab.is_traced && script.is_some_and(|script| script.covers(self.now))
    }

    /// Marks the tab, and any that its script can reach.
    pub(super) fn distrust_script(&mut self, id: &str) {
        let is_linked = self.tab(id).is_some_and(|tab| tab.is_linked);
        for tab in self.tabs.iter_mut().filter(|tab| tab.id == id || (is_linked && tab.is_linked)) {
            (tab.is_script_distrusted, tab.has_script) = (true, true);
        }
    }

    /// A WebSocket can't be held for a turn, so where a script is distrusted there are none.
    pub(super) fn set_sockets(&mut self) {
        let tabs = self.tabs.iter().filter(|tab| tab.is_script_distrusted);
        let sessions = tabs.flat_map(|tab| {
            let children = self.children.iter().filter(|(_, child)| child.tab == tab.id);
            children.map(|(session, _)| session).chain([&tab.session])
        });
        let wanted: HashSet<_> = sessions.cloned().collect();
        for session in wanted.symmetric_difference(&self.without_sockets) {
            let work = !wanted.contains(session);
            self.commands.push(Command::SetSockets { session: session.clone(), work });
        }
        self.without_sockets = wanted;
    }

    pub(super) fn is_of_cancelled_script(&self, request: &Request) -> bool {
        let tab = self.tab_of_frame(&request.frame).filter(|tab| tab.is_script_cancelled);
        let author =
            tab.zip(request.network_id.as_ref()).and_then(|(tab, id)| tab.is_from_eval.get(id));
        author == Some(&true)
    }

    pub(super) fn refuse_cancelled(&mut self, request: Request) {
        let tab = self.tab_of_frame(&request.frame).map(|tab| tab.id.clone());
        if let Some(verb) = tab.and_then(|tab| self.verb_in_mut(&tab)) {
            verb.note(
                "a request was not sent, since a script was cancelled; `reload` ends that".into(),
            );
        }
        self.commands.push(Command::Abort(request.id));
    }

    /// A stack doesn't always lead to its script, so a load or a call of the tab's own site is taken
    /// for the script's where that is likely. An asset never is, since a page may have hundreds.
    pub(super) fn is_scripts_doing(&self, tab: &Tab, start: &RequestStart) -> bool {
        if tab.is_script_distrusted {
            return true;
        }
        let is_suspect = tab.is_traced
            && (start.kind.is_call_or_beacon()
                || matches!(start.kind, ResourceKind::Document | ResourceKind::Stream))
            && tab.is_on(&Site::of(&start.url));
        // A frame's document is reported as the frame's own request.
        let is_of_top_page = start.frame == tab.id || start.kind == ResourceKind::Document;
        match start.author {
            Author::Eval => tab.has_script,
            Author::Unknown => is_suspect,
            // Such as the page's answer to each scroll in a script's loop.
            Author::Page => is_suspect && is_of_top_page && self.is_script_at_work(tab),
            Author::Routine => false,
        }
    }
}
