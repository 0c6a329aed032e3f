//! Our steps in ureq's chain of connectors, between its HTTP and the socket.

mod chunks;
mod early;
mod exchange;
mod interpreter;
mod race;
mod resolver;
mod reuse;
mod tls;

pub use early::HearEarlyAnswers;
pub use interpreter::Interpret;
pub use race::RaceAddresses;
pub use resolver::PinnedResolver;
pub use reuse::{StaleConnection, WatchReuse};
pub use tls::TlsConnector;
