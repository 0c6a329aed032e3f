//! Chromium behind the gate.
//!
//! The gate sits on the request, so it doesn't matter what starts a load. The `machine` decides, the
//! `driver` joins it to Chromium and the gate, and the `verbs` ask for things and watch it.

mod caller;
mod chromium;
mod driver;
mod handle;
mod machine;
mod sign_ins;
mod verbs;

pub use caller::{Caller, Notice, Settings};
pub use chromium::{Options, Viewport};
pub use handle::Browser;
pub use verbs::{
    Action, Condition, Direction, Format, Key, Navigation, Picture, Target, Verb, View,
};
