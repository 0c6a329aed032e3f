//! The store of several machines: a Redis or Valkey server, with each machine's files to fall back on.

mod address;
mod record;
mod seen;
mod server;
mod store;

pub use address::ServerAddress;
pub use store::SharedStore;
