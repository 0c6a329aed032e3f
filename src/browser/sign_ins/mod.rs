//! Keeps the browser's cookies and local storage in step with the jar's.
//!
//! A site's go in when the browser first needs them, so a large jar costs nothing. From then on only
//! changes cross, each way, which is what keeps a deletion deleted.

mod cookie_store;
mod cookies;
mod jar_copy;
mod keeper;
mod storage;

pub use keeper::{Flow, SignIns};
