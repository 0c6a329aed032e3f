//! The cookie jar that `fetch` and the browser share.

mod contents;
mod cookie;
mod fields;
mod import;
mod jar;
mod jar_file;
pub mod netscape;
mod set_cookie;
mod stamp;
mod storage;
mod storage_state;

pub use cookie::{Cookie, SameSite, by_site, merge, unix_now};
pub use import::Import;
pub use jar::Jar;
pub use jar_file::JarFile;
pub use stamp::Stamp;
pub use storage::{Items, OriginStorage};
pub use storage_state::StorageState;
