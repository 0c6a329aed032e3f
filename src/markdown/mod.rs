//! HTML to GitHub's flavour of Markdown, with no I/O.

mod decode;
mod dom;
mod element;
mod limits;
mod page;
mod parse;

pub use decode::decode;
