//! The machine's I/O: a thread that reads Chromium's pipe, and one that waits at the gate.

mod cached_heads;
mod gatekeeper;
mod initiator;
mod network_events;
mod page_events;
mod reader;
mod shared;

pub use gatekeeper::Gatekeeper;
pub use initiator::EVAL_SOURCE;
pub use reader::{EventReader, attach_to_all};
pub use shared::Driver;
