//! The work of `fetch`: one URL or a list, from the gate to the output.

mod condition;
mod deliver;
mod destination;
mod in_order;
mod lane;
pub mod list;
mod list_item;
mod meter;
mod names;
mod next_page;
pub mod pages;
mod read;
mod readable;
mod resume;
mod schedule;
pub mod single;
mod tally;
pub mod urls;
mod write_out;

pub use condition::TimeCondition;
pub use deliver::{ErrorBodies, HeadDump, Presentation};
pub use destination::Destination;
pub use read::read;
pub use readable::ACCEPT_MARKDOWN;
pub use write_out::WriteOut;
