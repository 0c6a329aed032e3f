//! Plain HTTP: the one place where `fetch` sends.

mod body;
mod client;
mod codings;
mod cookies;
mod head;
mod load;
mod netrc;
mod payload;
mod request;
mod retry;
mod robots;
mod trace;
mod trouble;
mod trust;
mod verbose;
mod wire;

pub use client::{Client, ClientOptions};
pub use cookies::Cookies;
pub use head::Head;
pub use load::{Fetcher, Load, Progress, Response};
pub use netrc::Netrc;
pub use payload::Payload;
pub use request::{Template, basic_auth, parse_header};
pub use retry::RetryPolicy;
pub use robots::RobotsClient;
pub use trouble::Timeouts;
pub use trust::Trust;
pub use ureq::config::IpFamily;
pub use ureq::http::{HeaderMap, HeaderValue, Method, header};
pub use verbose::Verbose;
