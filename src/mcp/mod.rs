//! The Model Context Protocol on standard input and output, whatever the tools are.

mod call;
mod era;
mod message;
mod reply;
mod server;

pub use call::{Call, Content};
pub use server::{Job, Tools, serve};
