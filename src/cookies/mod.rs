//! The cookie jar that `fetch` and the browser share.

mod cookie;
mod fields;
mod import;
mod jar;
mod jar_file;
mod netscape;
mod set_cookie;
mod stamp;
mod storage;

pub use cookie::{Cookie, SameSite, by_site, merge, unix_now};
pub use import::Import;
pub use jar::Jar;
pub use jar_file::{JarFile, StorageState};
pub use netscape::write as write_netscape;
pub use stamp::Stamp;
pub use storage::{Items, OriginStorage};
