//! Plain HTTP: the one place where `fetch` sends.

mod body;
mod client;
mod early;
mod load;
mod request;
mod reuse;
mod robots;
mod tls;
mod trust;

pub use client::Client;
pub use load::{Fetcher, Load, Progress, Response};
pub use request::{Template, basic_auth, parse_header};
pub use robots::RobotsClient;
pub use trust::Trust;
pub use ureq::http::{HeaderMap, HeaderValue, Method, header};
