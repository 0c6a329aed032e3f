//! A list of URLs, as people and spreadsheets save one.

mod cell;
mod file;
mod layout;
mod lines;
mod rows;

pub use cell::parse_one;
pub use file::{Entry, Place, UrlFile};
pub use layout::Column;
