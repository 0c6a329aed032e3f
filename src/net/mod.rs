//! How to reach a server: the options that `fetch` and the browser share.

mod proxy;
mod resolve;

pub use proxy::Proxies;
pub use resolve::Pin;

use serde::{Deserialize, Serialize};

use crate::pace::Fence;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Network {
    pub pins: Vec<Pin>,
    pub proxies: Proxies,
    pub user_agent: Option<String>,
    /// Accept any certificate.
    pub insecure: bool,
    /// The gate judges names by it. Here it judges the connections that the gate can't see.
    pub fence: Option<Fence>,
}
