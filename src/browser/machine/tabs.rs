//! Tabs, their frames and their workers coming and going, and what pages say of themselves.

use url::Url;

use super::command::Command;
use super::event::{Dialog, PageEvent};
use super::request::ResourceKind;
use super::state::{Child, Machine};
use super::tab::{ANNOUNCEMENT, Phase, Readiness, Tab};
use super::verb::{Dialogs, Download, DownloadProgress};
use crate::browser::chromium::{FrameId, SessionId};
use crate::text::excerpt;

impl Machine {
    pub(super) fn open_tab(&mut self, id: FrameId, session: SessionId, opener: Option<FrameId>) {
        self.tabs_opened += 1;
        let mut tab = Tab::new(id.clone(), session, self.tabs_opened);
        let (now, opener) = (self.now, opener.and_then(|opener| self.tab_of_frame(&opener)));
        tab.is_scripts_popup = opener.is_some_and(|opener| self.is_script_at_work(opener));
        tab.is_linked = opener.is_some();
        tab.is_script_distrusted = opener.is_some_and(|opener| opener.is_script_distrusted);
        tab.has_script = tab.is_scripts_popup || tab.is_script_distrusted;
        // A popup is the action's result only if its own tab stays put. Otherwise it is an advert.
        let opener = opener.map(|opener| (opener.id.clone(), !opener.is_leaving()));
        if let Some(opener) = opener.as_ref().and_then(|(opener, _)| self.tab_mut(opener)) {
            opener.is_linked = true;
        }
        if let Some((opener, stays_put)) = opener
            && let Some(verb) = self.action_in(&opener)
        {
            if verb.popup_expected_until.take().is_some() {
                tab.announce(now);
            }
            if stays_put && verb.loads == 0 {
                verb.popup = Some(id.clone());
                self.current = Some(id.clone());
            }
        }
        // A verb that is opening a tab makes it current itself, so that no other verb takes it first.
        if !self.verbs.iter().any(|verb| verb.drives && verb.home.is_none()) {
            self.current.get_or_insert(id);
        }
        self.tabs.push(tab);
    }

    pub(super) fn attach(&mut self, parent: &str, session: SessionId, frame: Option<FrameId>) {
        let Some(tab) = self.tab_of_session(parent).map(|tab| tab.id.clone()) else { return };
        self.frames.extend(frame.clone().map(|frame| (frame, tab.clone())));
        self.children.insert(session, Child { tab, frame });
    }

    pub(super) fn detach(&mut self, session: &str) {
        self.children.remove(session);
        let Some(index) = self.tabs.iter().position(|tab| tab.session == session) else { return };
        let id = self.tabs[index].id.clone();
        self.drop_load(&id);
        self.leave_document(&id, self.now);
        self.tabs.remove(index);
        self.children.retain(|_, child| child.tab != id);
        let opener = self.verbs.iter_mut().find_map(|verb| {
            verb.popup.take_if(|popup| *popup == id).and_then(|_| verb.home.clone())
        });
        if self.current.as_ref() == Some(&id) {
            let opener = opener.filter(|opener| self.tab(opener).is_some());
            self.current = opener.or_else(|| self.tabs.last().map(|tab| tab.id.clone()));
        }
        // A popup that closes itself, as a sign-in's does, leaves its action the page underneath.
        let current = self.current.clone();
        for verb in self.verbs.iter_mut().filter(|verb| verb.is_acting && verb.has_tab(&id)) {
            verb.home = verb.popup.take().or(current.clone());
        }
    }

    pub(super) fn on_page(&mut self, session: &str, event: PageEvent) {
        let Some(id) = self.tab_of_session(session).map(|tab| tab.id.clone()) else { return };
        let now = self.now;
        match event {
            PageEvent::FrameAdded(frame) => drop(self.frames.insert(frame, id)),
            PageEvent::FrameRemoved(frame) => drop(self.frames.remove(&frame)),
            PageEvent::WillOpenPopup => {
                if let Some(verb) = self.action_in(&id) {
                    verb.popup_expected_until = Some(now + ANNOUNCEMENT);
                }
            }
            PageEvent::FileChooser(chooser) => {
                if let Some(verb) = self.verb_in_mut(&id) {
                    verb.file_chooser = Some(chooser);
                }
            }
            PageEvent::Dialog(dialog) => self.answer_dialog(session, &id, dialog),
            PageEvent::WillNavigate(frame) => {
                if let Some(tab) = self.tab_mut(&frame) {
                    tab.announce(now);
                }
                self.prefer_home(&frame);
            }
            PageEvent::StartedLoading(frame) => drop(self.tab_mut(&frame).map(Tab::start_loading)),
            PageEvent::Committed(frame, url) => {
                if self.tab(&frame).is_some_and(|tab| tab.is_traced) {
                    self.commands.push(Command::StopTracing(session.into()));
                }
                if let Some(left) = self.tab_mut(&frame).map(|tab| tab.commit(url, now)) {
                    self.leave_document(&frame, left);
                }
            }
            PageEvent::MovedWithinDocument(frame, url) => self.move_within(&id, &frame, url),
            PageEvent::StoppedLoading(frame) => {
                if let Some(tab) = self.tab_mut(&frame) {
                    tab.readiness = Readiness::Complete;
                }
            }
            // These two name no frame, and may be a child's.
            PageEvent::Parsed | PageEvent::Crashed if self.children.contains_key(session) => {}
            PageEvent::Parsed => {
                let parsing = self.tab_mut(&id).filter(|tab| tab.readiness == Readiness::Parsing);
                if let Some(tab) = parsing {
                    tab.readiness = Readiness::LoadingAssets;
                }
            }
            PageEvent::Crashed => self.crash(&id),
        }
    }

    fn move_within(&mut self, id: &str, frame: &str, url: Url) {
        // Routers often replace a URL with itself, to store their state.
        if self.tab(frame).is_none_or(|tab| tab.place.url != url) {
            self.use_claim(id, &url);
        }
        if let Some(tab) = self.tab_mut(frame) {
            tab.place.url = url;
            tab.end_announcement();
        }
    }

    fn crash(&mut self, id: &str) {
        self.drop_load(id);
        self.leave_document(id, self.now);
        if let Some(tab) = self.tab_mut(id) {
            (tab.phase, tab.readiness) = (Phase::Crashed, Readiness::Complete);
        }
    }

    /// Forgets what the tab's document had asked for by the time that it was `left`.
    fn leave_document(&mut self, id: &str, left: std::time::Instant) {
        self.frames.retain(|_, tab| tab != id);
        if let Some(verb) = self.verb_showing(id) {
            verb.awaited.clear();
        }
        // A beacon is meant to outlive its page.
        self.clear_lanes(id, |old| old.made <= left && old.request.kind != ResourceKind::Beacon);
    }

    pub(super) fn begin_download(&mut self, frame: &str, download: Download) {
        let Some(id) = self.tab_of_frame(frame).map(|tab| tab.id.clone()) else { return };
        self.tab_mut(&id).map(Tab::end_announcement);
        if let Some(verb) = self.verb_in_mut(&id) {
            verb.download.get_or_insert(download);
        }
    }

    pub(super) fn end_download(&mut self, id: &str, progress: DownloadProgress) {
        let downloads = self.verbs.iter_mut().filter_map(|verb| verb.download.as_mut());
        downloads.filter(|download| download.id == id).for_each(|it| it.progress = progress);
    }

    pub(super) fn expire_announcements(&mut self) {
        let is_past = |until: &mut _| *until <= self.now;
        for tab in &mut self.tabs {
            if tab.phase.expiry().as_mut().is_some_and(is_past) {
                tab.end_announcement();
            }
        }
        for verb in &mut self.verbs {
            verb.popup_expected_until.take_if(is_past);
        }
    }

    /// An unanswered dialog freezes its tab. Leaving a page is always agreed to.
    fn answer_dialog(&mut self, session: &str, tab: &str, dialog: Dialog) {
        let Dialog { kind, message, default_answer: text } = dialog;
        let otherwise = if self.is_headed { Dialogs::LeaveToPerson } else { Dialogs::Cancel };
        let verb = self.verb_in_mut(tab);
        let accepts = match verb.as_ref().map_or(otherwise, |verb| verb.dialogs) {
            Dialogs::LeaveToPerson => return,
            Dialogs::Confirm => true,
            Dialogs::Cancel => matches!(kind.as_str(), "alert" | "beforeunload"),
        };
        if let Some(verb) = verb.filter(|_| kind != "beforeunload") {
            let answer = if accepts { "OK" } else { "Cancel (--confirm answers OK)" };
            verb.note(format!("the page's {kind} \"{}\" was answered {answer}", excerpt(&message)));
        }
        self.commands.push(Command::AnswerDialog { session: session.into(), accepts, text });
    }
}
