//! Files that many processes share.

mod home;
mod lock;
mod private;

pub use home::Home;
pub use lock::{Lock, try_lock};
pub use private::{behind_links, beside, create_folder, open, open_to_append, read, replace};
