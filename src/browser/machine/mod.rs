//! The browser's core, as a state machine without I/O: events go in, and commands come out.
//!
//! It decides when each request leaves, and knows when a tab is at rest. Even the time is passed in,
//! so its tests are traces of events.

mod actions;
mod command;
mod dispatch;
mod event;
mod identification;
mod ids;
mod lane;
mod loads;
mod request;
#[cfg(test)]
mod scenario;
mod scripts;
mod state;
mod subresources;
mod tab;
mod tabs;
#[cfg(test)]
mod tests;
mod traffic;
mod verb;
mod verbs;

pub use command::{Command, Want};
pub use event::{Dialog, Event, GateEvent, NetworkEvent, PageEvent, VerbEvent};
pub use ids::{GateTicket, VerbId};
pub use request::{Author, Head, Request, RequestStart, ResourceKind, Response};
pub use state::Machine;
pub use tab::{Phase, Readiness, Tab};
pub use verb::{ActiveVerb, ClaimState, Dialogs, Download, DownloadProgress, FileChooser};
