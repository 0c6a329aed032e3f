//! Chromium behind the gate.
//!
//! The gate sits on the request, in `intercept`, so it doesn't matter what starts a load. The
//! `verbs` only ask for things and watch the `state` that `events` keeps.

mod caller;
mod chromium;
mod cookie_sync;
mod core;
mod events;
mod handle;
mod hold;
mod intercept;
mod state;
mod verbs;

pub use caller::{Caller, Notice, Settings};
pub use chromium::{Options, Viewport};
pub use handle::Browser;
pub use verbs::{Action, Key, Navigation, Picture, Target, Verb, View};
