//! Where results and messages go: results to standard output or files, all else to standard error.

mod atomic_file;
mod console;
pub mod interrupt;
mod printer;
mod stdout;
pub mod table;

pub use atomic_file::AtomicFile;
pub use console::Console;
pub use printer::Printer;
pub use stdout::{print, print_json, raw_stdout};
