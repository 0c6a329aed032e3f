//! What is known of the tabs, the requests in them, and the verb that is running.

mod errand;
mod load;
mod loads;
mod monitor;
mod tabs;

pub use errand::Errand;
pub use load::{Load, Response};
pub use monitor::Monitor;
pub use tabs::{State, Tab, is_recent};
