//! Finds a page's main content, by taking away what isn't. No rule knows any site.

mod extras;
mod furniture;
mod hints;
mod measure;
mod names;
mod narrow;
mod steps;
mod thread;

pub use hints::PageKind;
pub use steps::main_content;
