//! Finds a page's main content, by taking away what isn't. No rule knows any site.

mod extras;
mod furniture;
mod hints;
mod measure;
mod names;
mod narrow;
mod next_page;
mod steps;
mod thread;

pub use hints::PageKind;
pub use next_page::next_page_link;
pub use steps::main_content;
