//! What can be asked of a browser. `browse` and `session` both come here.

mod act;
mod keys;
mod navigate;
mod read;
mod refs;
mod request;
mod run;
mod settle;
mod tabs;
mod visit;
mod world;

pub use keys::Key;
pub use refs::Refs;
pub use request::{Action, Navigation, Picture, Target, Verb, View};
pub(super) use run::run;
