//! A browser that stays open: this same binary in the background, behind a Unix socket.

mod client;
mod launch;
mod outbox;
mod protocol;
mod server;

pub use client::{Name, Sessions};
pub use launch::Launch;
pub use protocol::{PROTOCOL_VERSION, Request, SERVE};
pub use server::serve;
