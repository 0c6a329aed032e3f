//! The command line. One table feeds the parser, the help, the man pages and the completions.

mod args;
pub mod batch;
pub mod commands;
pub mod completions;
mod curl_only;
mod environment;
mod fetch_command;
pub mod flags;
pub mod help;
mod id;
pub mod man;
mod table;
pub mod verb_flags;
pub mod verbs;

pub use args::Args;
pub use id::{CommandId, VerbKind};
pub use table::{Command, Flag};
