//! Starting Chromium, and talking to it.

mod flags;
mod message;
mod network_flags;
mod options;
mod outbox;
mod pipe;
mod process;
mod profile;
mod scratch;

pub(crate) use message::cdp;
pub use message::{Call, CallError, FrameId, Message, Reply, SessionId};
pub use options::{Options, Viewport};
pub use pipe::Pipe;
pub use process::{Process, launch};
pub use scratch::parents as scratch_parents;
