//! `harnery mcp`: the three tools, over the same code as the commands.

mod answer;
mod browsers;
mod call_queue;
mod files;
mod read;
mod steps;
mod tools;

pub use tools::run;
