//! What the machine knows, and what a verb may ask of it.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use url::Url;

use super::command::{Command, Want};
use super::ids::{GateTicket, VerbId};
use super::lane::Lane;
use super::request::Request;
use super::tab::Tab;
use super::verb::ActiveVerb;
use crate::browser::chromium::{FrameId, SessionId};
use crate::failure::Failure;
use crate::pace::Origin;

/// A worker, or a frame that runs in a process of its own.
pub struct Child {
    pub tab: FrameId,
    pub frame: Option<FrameId>,
}

pub struct Machine {
    pub tabs: Vec<Tab>,
    pub tabs_opened: u32,
    pub current: Option<FrameId>,
    pub is_closing: bool,
    pub has_ended: bool,
    /// Whether there is a window, and so perhaps a person.
    pub(super) is_headed: bool,
    /// The tab of each frame but the top one.
    pub(super) frames: HashMap<FrameId, FrameId>,
    pub(super) children: HashMap<SessionId, Child>,
    /// In the order in which they came.
    pub(super) verbs: Vec<ActiveVerb>,
    /// Requests that wait for the news that says what they are, and when each was paused.
    pub(super) unidentified: Vec<(Request, Instant)>,
    pub(super) lanes: Vec<Lane>,
    pub(super) multiplexed: HashSet<Origin>,
    /// The sessions in which no WebSocket works.
    pub(super) without_sockets: HashSet<SessionId>,
    /// A block that came between verbs, for the next one to mention.
    pub(super) unreported: Option<Failure>,
    pub(super) last_ticket: GateTicket,
    pub(super) alarm: Option<Instant>,
    /// The time of the event in hand, and the commands that it has led to.
    pub(super) now: Instant,
    pub(super) commands: Vec<Command>,
}

impl Machine {
    pub fn new(is_headed: bool, now: Instant) -> Self {
        Self {
            tabs: Vec::new(),
            tabs_opened: 0,
            current: None,
            is_closing: false,
            has_ended: false,
            is_headed,
            frames: HashMap::new(),
            children: HashMap::new(),
            verbs: Vec::new(),
            unidentified: Vec::new(),
            lanes: Vec::new(),
            multiplexed: HashSet::new(),
            without_sockets: HashSet::new(),
            unreported: None,
            last_ticket: GateTicket::default(),
            alarm: None,
            now,
            commands: Vec::new(),
        }
    }

    pub fn tab(&self, id: &str) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.id == id)
    }

    pub(super) fn tab_mut(&mut self, id: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    pub(super) fn tab_of_frame(&self, frame: &str) -> Option<&Tab> {
        self.tab(self.frames.get(frame).map_or(frame, String::as_str))
    }

    pub(super) fn tab_of_session(&self, session: &str) -> Option<&Tab> {
        let own = self.tabs.iter().find(|tab| tab.session == session);
        own.or_else(|| self.tab(&self.children.get(session)?.tab))
    }

    /// The session of a frame that runs in a process of its own.
    pub fn session_of_frame(&self, frame: &str) -> Option<&SessionId> {
        let is_frames = |(_, child): &(_, &Child)| child.frame.as_deref() == Some(frame);
        self.children.iter().find(is_frames).map(|(session, _)| session)
    }

    pub fn verb(&self, id: VerbId) -> Option<&ActiveVerb> {
        self.verbs.iter().find(|verb| verb.id == id)
    }

    pub(super) fn verb_mut(&mut self, id: VerbId) -> Option<&mut ActiveVerb> {
        self.verbs.iter_mut().find(|verb| verb.id == id)
    }

    /// The verb whose business a tab's requests are, so that its settings and its Ctrl-C apply.
    pub(super) fn verb_in(&self, tab: &str) -> Option<&ActiveVerb> {
        let verbs = || self.verbs.iter().filter(|verb| verb.has_tab(tab));
        verbs().find(|verb| verb.drives).or_else(|| verbs().next())
    }

    pub(super) fn verb_in_mut(&mut self, tab: &str) -> Option<&mut ActiveVerb> {
        self.verb_mut(self.verb_in(tab)?.id)
    }

    /// That verb, if the tab's page will be its result.
    pub(super) fn verb_showing(&mut self, tab: &str) -> Option<&mut ActiveVerb> {
        self.verb_in_mut(tab).filter(|verb| verb.tab() == Some(tab))
    }

    /// That verb, if it has begun to act.
    pub(super) fn action_in(&mut self, tab: &str) -> Option<&mut ActiveVerb> {
        self.verb_in_mut(tab).filter(|verb| verb.is_acting)
    }

    /// The earlier verb that this one has to wait for.
    pub fn verb_before(&self, verb: &ActiveVerb) -> Option<&ActiveVerb> {
        let mut earlier = self.verbs.iter().take_while(|other| other.id != verb.id);
        earlier.find(|other| other.drives && verb.home.as_ref().is_some_and(|it| other.has_tab(it)))
    }

    pub(super) fn queue(&mut self, url: &Url, want: Want, verb: Option<VerbId>) -> GateTicket {
        self.last_ticket.0 += 1;
        let ticket = self.last_ticket;
        self.commands.push(Command::Queue { ticket, url: url.clone(), want, verb });
        ticket
    }

    /// Tells the verb whose page the tab holds, or else keeps the news for the next verb.
    pub(super) fn report(&mut self, tab: &str, failure: Failure) {
        let is_current = self.current.as_deref() == Some(tab);
        match self.verb_in_mut(tab) {
            Some(verb) if verb.tab() == Some(tab) => verb.report(failure),
            Some(_) => {}
            None if is_current => {
                self.unreported = Failure::worst(self.unreported.take(), Some(failure));
            }
            None => {}
        }
    }
}
