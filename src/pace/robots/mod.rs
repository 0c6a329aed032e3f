//! robots.txt, by RFC 9309.

mod cache;
mod rules;

pub use cache::{RobotsCache, RobotsFile, RobotsResponse, RobotsSource};
pub use rules::LARGEST_FILE;
