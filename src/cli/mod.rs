//! The command line. One table feeds the parser, the help, the man pages and the completions.

mod args;
pub mod batch;
pub mod commands;
pub mod completions;
pub mod flags;
pub mod help;
pub mod man;
mod table;
pub mod verbs;

pub use args::Args;
pub use table::{Command, Flag};
