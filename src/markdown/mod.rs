//! HTML to GitHub's flavour of Markdown, with no I/O.

mod decode;

pub use decode::decode;
