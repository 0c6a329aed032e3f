//! HTML to GitHub's flavour of Markdown, with no I/O.

mod decode;
mod document;
mod dom;
mod element;
mod escape;
mod limits;
mod page;
mod parse;
mod write;
mod write_line;

pub use decode::decode;
