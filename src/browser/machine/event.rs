//! What happens to the machine.

use std::time::Duration;

use url::Url;

use super::ids::{GateTicket, VerbId};
use super::request::{Head, NetworkId, Request, RequestId, RequestStart};
use super::verb::{Dialogs, Download, DownloadProgress, FileChooser};
use crate::browser::chromium::{FrameId, SessionId};
use crate::failure::Failure;
use crate::pace::{Origin, Verdict};

#[derive(Debug)]
pub enum Event {
    TabOpened {
        tab: FrameId,
        session: SessionId,
        opener: Option<FrameId>,
    },
    /// A worker, or a frame that runs in a process of its own.
    ChildAttached {
        parent: SessionId,
        session: SessionId,
        frame: Option<FrameId>,
    },
    Detached(SessionId),
    Page(SessionId, PageEvent),
    DownloadBegan(FrameId, Download),
    DownloadEnded(String, DownloadProgress),
    /// A request waits for our word.
    Paused(Request),
    /// Its response waits for our word, or none came.
    Answered(Request, Result<Head, String>),
    /// A request that was let go could not leave. Without a failure, its page had given it up.
    Unsent(RequestId, Option<Failure>),
    Network(SessionId, NetworkEvent),
    Gate(GateEvent),
    Verb(VerbId, VerbEvent),
    /// The time that the machine asked to be woken at has come.
    Alarm,
    Closing,
    Ended,
}

#[derive(Debug)]
pub enum PageEvent {
    FrameAdded(FrameId),
    FrameRemoved(FrameId),
    WillNavigate(FrameId),
    WillOpenPopup,
    StartedLoading(FrameId),
    /// The frame has a new document.
    Committed(FrameId, Url),
    MovedWithinDocument(FrameId, Url),
    Parsed,
    StoppedLoading(FrameId),
    Dialog(Dialog),
    FileChooser(FileChooser),
    Crashed,
}

#[derive(Debug)]
pub struct Dialog {
    pub kind: String,
    pub message: String,
    pub default_answer: Option<String>,
}

/// A page's own account of its traffic. It comes in order with the page's replies to a verb.
#[derive(Debug)]
pub enum NetworkEvent {
    Started(RequestStart),
    /// The head as it came from the server, even if the page may not see it.
    HeadArrived(NetworkId, Head),
    /// `multiplexed` is the origin, if it speaks HTTP/2 or later.
    Responded {
        id: NetworkId,
        is_cached: bool,
        multiplexed: Option<Origin>,
    },
    Finished(NetworkId),
    Failed(NetworkId),
    SocketSent,
}

#[derive(Debug)]
pub enum GateEvent {
    Held(GateTicket),
    Granted(GateTicket),
    Refused(GateTicket, Failure),
    /// Any rule that the response asked for now holds every process.
    Recorded(RequestId, Verdict),
}

#[derive(Debug)]
pub enum VerbEvent {
    /// It takes the current tab. One that `drives` it makes later verbs of that tab wait.
    Began {
        drives: bool,
    },
    /// It leaves the current tab alone, and will open one.
    BeganWithoutTab,
    /// The tab becomes its own, and the current one.
    MovedTo(FrameId),
    /// It wants a site's turn before it does something that may reach the site.
    Claims {
        url: Url,
        method: &'static str,
    },
    DropsClaims,
    /// What the page does from now on is this verb's doing.
    Acts(Dialogs),
    /// Dialogs, and any trouble so far, are left to the person at the window.
    HandsOver,
    /// Until its tab gets another document, stacks lead through timers and promises.
    TracesCalls,
    /// From now on, all the document's requests count as its script's.
    DistrustsScript,
    RunsScript,
    ScriptReturned,
    /// Its tab is about to load something. That takes the place of any load that was waiting.
    Navigates,
    /// It is about to click a link that downloads, which a page doesn't announce.
    ExpectsDownload,
    /// A file that its click leads to is to be saved, though the browser could show it.
    WantsFile,
    /// It has seen enough, so that a page which reloads itself can be read.
    RefusesLoads,
    /// Its action has left a timer too long to wait for, which may yet call the site.
    LeftTimer(Duration),
    Described,
    Notes(String),
    /// It was interrupted or has timed out. What it was waiting to send is never sent.
    GaveUp,
    Ended,
}
