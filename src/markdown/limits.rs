//! The bounds that keep any page's conversion within bounded time, memory and stack.

use std::time::Duration;

pub const MAX_HTML_BYTES: usize = 32 << 20;

/// Elements, attributes and runs of text. The parser copies unclosed tags into each later
/// paragraph, so a small page can stand for a huge tree.
pub const MAX_NODES: usize = 4_000_000;

/// An attribute counts as one more node for each of these, since every copy is read again.
pub const ATTRIBUTE_BYTES_PER_NODE: usize = 64;

/// An element's later attributes and classes are ignored, since its children may each look at them.
pub const MAX_ATTRIBUTES: usize = 128;
pub const MAX_CLASS_BYTES: usize = 512;

/// The parser compares each attribute of a tag with all the earlier ones, and nothing but the
/// clock shows that from outside.
pub const MAX_PARSE_TIME: Duration = Duration::from_secs(10);

/// All addresses together, once absolute. A long `<base>` is repeated in every one.
pub const MAX_ADDRESS_BYTES: usize = 64 << 20;

/// Elements deeper than this give only their text, so code may recurse over a page.
pub const MAX_DEPTH: usize = 256;

/// Lists and quotes deeper than this are not indented further, since every line pays for it.
pub const MAX_INDENTS: usize = 16;
