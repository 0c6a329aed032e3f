//! The cookie jar that `fetch` and the browser share.

mod cookie;
mod import;
mod jar;
mod netscape;
mod set_cookie;

pub use cookie::{Cookie, SameSite, merge, unix_now};
pub use import::Import;
pub use jar::{Jar, JarFile};
pub use netscape::write as write_netscape;
