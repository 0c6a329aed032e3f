//! The Model Context Protocol on standard input and output, whatever the tools are.

mod call;
mod era;
mod message;
mod reply;
mod server;

pub use call::{CALL_LIMIT, Content, LAST_START, ToolCall};
pub use server::{Job, Tools, serve};
