//! A list of URLs, as people and spreadsheets save one.

mod cell;
mod file;
mod layout;
mod lines;
mod rows;

pub use cell::parse_one;
pub use file::{ListPosition, UrlFile, UrlOrError};
pub use layout::Column;
