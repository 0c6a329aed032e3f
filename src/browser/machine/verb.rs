//! A verb that is running, or waiting for an earlier one.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use url::Url;

use super::ids::{GateTicket, VerbId};
use super::request::{Head, NetworkId, ResourceKind, Response};
use crate::browser::chromium::FrameId;
use crate::failure::{Exit, Failure};
use crate::pace::Site;

/// A page can raise dialogs and exceptions without end.
const MOST_NOTES: usize = 20;
/// A request is waited for as a script's if it is made by this long after the script has returned.
const AFTER_A_SCRIPT: Duration = Duration::from_secs(1);

/// How a page's questions are answered.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialogs {
    #[default]
    Cancel,
    Confirm,
    LeaveToPerson,
}

/// A site's turn, which a verb takes before it acts.
pub struct TurnClaim {
    pub ticket: GateTicket,
    pub site: Site,
    pub state: ClaimState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClaimState {
    Asked,
    Held,
    Granted,
    /// The action has reached the site, so the turn counts.
    Used,
}

/// A request that the page's content may depend on.
pub struct Awaited {
    pub kind: ResourceKind,
    pub is_own: bool,
    /// On the verb's clock.
    pub since: Duration,
}

#[derive(Clone, Debug)]
pub struct Download {
    pub id: String,
    pub url: Url,
    pub progress: DownloadProgress,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DownloadProgress {
    UnderWay,
    Complete,
    Failed,
}

/// A page's request for a person to choose files.
#[derive(Clone, Copy, Debug)]
pub struct FileChooser {
    pub node: u64,
    pub takes_many: bool,
}

/// The script of an `eval`.
#[derive(Clone, Copy)]
pub enum Script {
    Running,
    Returned(Instant),
}

/// The time that counts toward `--timeout`, which leaves out waits at the gate.
pub struct Clock {
    started: Instant,
    stopped: Option<Instant>,
    stopped_for: Duration,
}

pub struct ActiveVerb {
    pub id: VerbId,
    pub drives: bool,
    pub home: Option<FrameId>,
    /// The tab that its action opened, unless that also loaded something in its own.
    pub popup: Option<FrameId>,
    pub popup_expected_until: Option<Instant>,
    pub clock: Clock,
    pub claims: Vec<TurnClaim>,
    pub is_acting: bool,
    pub script: Option<Script>,
    pub dialogs: Dialogs,
    /// How many have started in its tab, without their redirects.
    pub loads: usize,
    pub refuses_loads: bool,
    pub awaited: HashMap<NetworkId, Awaited>,
    /// Goes up whenever an awaited request starts or ends.
    pub traffic: u64,
    /// The last that its tab got.
    pub response: Option<Response>,
    pub wants_file: bool,
    /// The head of the file that it wants, while the gate takes that in.
    pub file_head: Option<Head>,
    pub download: Option<Download>,
    pub file_chooser: Option<FileChooser>,
    pub trouble: Option<Failure>,
    pub notes: Vec<String>,
    /// A block that came since the last verb.
    pub earlier_trouble: Option<Failure>,
}

impl Script {
    pub fn covers(self, time: Instant) -> bool {
        match self {
            Self::Running => true,
            Self::Returned(at) => time <= at + AFTER_A_SCRIPT,
        }
    }
}

impl Clock {
    pub fn new(now: Instant) -> Self {
        Self { started: now, stopped: None, stopped_for: Duration::ZERO }
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.is_some()
    }

    pub fn set_stopped(&mut self, is_stopped: bool, now: Instant) {
        self.stopped_for = self.waited(now);
        self.stopped = is_stopped.then_some(now);
    }

    pub fn waited(&self, now: Instant) -> Duration {
        self.stopped_for + self.stopped.map_or(Duration::ZERO, |since| now - since)
    }

    pub fn elapsed(&self, now: Instant) -> Duration {
        (now - self.started).saturating_sub(self.waited(now))
    }
}

impl ActiveVerb {
    pub(super) fn new(id: VerbId, home: Option<FrameId>, drives: bool, now: Instant) -> Self {
        Self {
            id,
            drives,
            home,
            popup: None,
            popup_expected_until: None,
            clock: Clock::new(now),
            claims: Vec::new(),
            is_acting: false,
            script: None,
            dialogs: Dialogs::default(),
            loads: 0,
            refuses_loads: false,
            awaited: HashMap::new(),
            traffic: 0,
            response: None,
            wants_file: false,
            file_head: None,
            download: None,
            file_chooser: None,
            trouble: None,
            notes: Vec::new(),
            earlier_trouble: None,
        }
    }

    /// The tab whose page is its result.
    pub fn tab(&self) -> Option<&str> {
        self.popup.as_deref().or(self.home.as_deref())
    }

    pub fn has_tab(&self, tab: &str) -> bool {
        [&self.home, &self.popup].iter().any(|own| own.as_deref() == Some(tab))
    }

    pub fn has_unmet_claim(&self) -> bool {
        self.claims.iter().any(|it| matches!(it.state, ClaimState::Asked | ClaimState::Held))
    }

    pub fn is_blocked(&self) -> bool {
        self.trouble.as_ref().is_some_and(|trouble| trouble.exit == Exit::Paused)
    }

    pub(super) fn report(&mut self, failure: Failure) {
        self.trouble = Failure::worst(self.trouble.take(), Some(failure));
    }

    pub(super) fn note(&mut self, note: String) {
        if self.notes.len() < MOST_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn stop_awaiting(&mut self, id: &str) {
        self.traffic += u64::from(self.awaited.remove(id).is_some());
    }
}
