//! The work of `fetch`: one URL or a list, from the gate to the output.

mod deliver;
mod in_order;
mod lane;
pub mod list;
mod names;
mod readable;
mod schedule;
pub mod single;
mod tally;
pub mod urls;

pub use deliver::Presentation;
pub use readable::ACCEPT_MARKDOWN;
