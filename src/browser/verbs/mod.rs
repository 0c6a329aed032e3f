//! What can be asked of a browser. `browse` and `session` both come here.

mod act;
mod describe;
mod eval;
mod input;
mod keys;
mod navigate;
mod perform;
mod read;
mod refs;
mod request;
mod run;
mod screenshot;
mod settle;
mod tabs;
mod turn;
mod world;

pub use keys::Key;
pub(super) use perform::run;
pub use refs::Refs;
pub use request::{Action, Navigation, Picture, Target, Verb, View};
