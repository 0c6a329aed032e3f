//! What can be asked of a browser. `browse` and `session` both come here.

mod act;
mod describe;
mod eval;
mod files;
mod keyboard;
mod keys;
mod mouse;
mod navigate;
mod perform;
mod read;
mod refs;
mod request;
mod run;
mod screenshot;
mod script;
mod settle;
mod shadow_roots;
mod tabs;
mod turn;
mod wait;
mod watcher;
mod world;

pub(super) use files::deny_downloads;
pub use keys::Key;
pub(super) use perform::run;
pub use refs::Refs;
pub use request::{Action, Condition, Direction, Format, Navigation, Picture, Target, Verb, View};
