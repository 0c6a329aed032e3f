//! HTML to GitHub's flavour of Markdown, with no I/O.

mod addresses;
mod code;
mod decode;
mod document;
mod dom;
mod element;
mod embedded;
mod escape;
mod limits;
mod list;
mod main_content;
mod page;
mod parse;
mod read;
mod style;
mod table;
mod write;
mod write_line;

pub use decode::decode;
