//! Read the web without getting the operator's account restricted.
//!
//! The library is [`pace`]: the gate that the `harnery` command itself goes through.

#![warn(missing_docs)]

mod disk;
pub mod pace;
mod sync;
#[cfg(test)]
mod testing;
mod text;
