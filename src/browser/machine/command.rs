//! What the machine has done for it.

use std::time::Instant;

use url::Url;

use super::ids::{GateTicket, VerbId};
use super::request::{Head, RequestId};
use crate::browser::chromium::SessionId;

/// What a waiter waits for.
#[derive(Debug)]
pub enum Want {
    /// The end of any deadline.
    Deadline,
    /// The turn of a load. It may share the turn that led to it, which it takes over.
    Load { method: String, after: Option<GateTicket> },
}

#[derive(Debug)]
pub enum Command {
    /// Waits at the gate with the verb's settings, or else with the session's.
    Queue {
        ticket: GateTicket,
        url: Url,
        want: Want,
        verb: Option<VerbId>,
    },
    /// Ends a turn, which starts the gap.
    Finish(GateTicket),
    /// Gives up a place in the queue, or a turn that sent nothing.
    GiveBack(GateTicket),
    /// Tells the gate of a response, through its turn if it has one.
    Record {
        request: RequestId,
        url: Url,
        head: Head,
        turn: Option<GateTicket>,
        verb: Option<VerbId>,
    },
    /// Lets a request go, with its site's cookies.
    Send {
        request: RequestId,
        url: Url,
        is_load: bool,
        pauses_response: bool,
    },
    /// Lets the page have a response.
    Deliver(RequestId),
    /// As `Deliver`, once the browser has the local storage of the document's origin.
    DeliverDocument(RequestId, Url),
    /// Has the browser save a response, which has this head, rather than show it.
    DeliverAsDownload(RequestId, Head),
    Abort(RequestId),
    AnswerDialog {
        session: SessionId,
        accepts: bool,
        text: Option<String>,
    },
    /// The document in which `eval` ran has gone, so its calls need no more tracing to their authors.
    StopTracing(SessionId),
    SetSockets {
        session: SessionId,
        work: bool,
    },
    WakeAt(Instant),
}
