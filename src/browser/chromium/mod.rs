//! Starting Chromium, and talking to it.

mod flags;
mod options;
mod pipe;
mod process;
mod profile;

pub use options::{Options, Viewport};
pub use pipe::{FrameId, Message, Pipe, Refused, Reply, SessionId, blank, blank_but};
pub use process::{Process, launch};
