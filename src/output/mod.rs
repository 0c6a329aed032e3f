//! Where results and messages go: results to standard output or files, all else to standard error.

mod atomic_file;
mod console;
mod draft;
pub mod interrupt;
mod password;
mod printer;
mod stdout;
pub mod table;
mod unfinished;

pub use atomic_file::AtomicFile;
pub use console::Console;
pub use draft::clear_abandoned_drafts;
pub use password::ask_password;
pub use printer::Printer;
pub use stdout::{print, print_json, print_raw, raw_stdout};
