//! Read the web without getting the operator's account restricted.
//!
//! The library is [`pace`]: the gate that the `harnery` command itself goes through.

#![warn(missing_docs)]

mod browser;
mod cli;
mod cmd;
mod cookies;
mod disk;
mod failure;
mod fetch;
mod http;
mod markdown;
mod mcp;
mod net;
mod output;
pub mod pace;
mod page;
mod session;
mod sync;
#[cfg(test)]
mod testing;
mod text;

/// The `harnery` binary. It is no part of the library's interface.
#[doc(hidden)]
pub fn command_line() -> std::process::ExitCode {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    cmd::run(&words).code().into()
}
