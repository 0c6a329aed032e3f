//! The one place where Chromium's requests are released.
//!
//! Every request pauses here. A top-level document takes a turn, and everything else waits only for
//! a deadline. Each has a thread to itself while it waits, since the reader must never sleep.

mod challenge;
mod paused;
mod request;
mod response;

pub use challenge::on_challenge;
pub use paused::{end_elsewhere, is_call, on_paused};
