//! HTML to GitHub's flavour of Markdown, with no I/O.
//!
//! `parse` builds a `dom`, of which a `page` is the part that a reader sees. `main_content` may
//! narrow that. `read` turns it into a `document` of blocks and lines, which `write` spells out.

mod addresses;
mod code;
mod convert;
mod decode;
mod document;
mod dom;
mod element;
mod embedded;
mod escape;
mod folds;
mod limits;
mod list;
mod main_content;
mod page;
mod parse;
mod read;
mod style;
mod table;
#[cfg(test)]
mod tests;
mod write;
mod write_line;

pub use convert::{Scope, from_html};
pub use decode::decode;
