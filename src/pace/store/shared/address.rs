//! Where the server is.

use std::fmt;

use anyhow::{Context, Result};
use redis::{ConnectionInfo, IntoConnectionInfo};
use serde::{Deserialize, Serialize};
use url::Url;

/// It shows as its host and port alone, since it may hold a password.
#[derive(Clone, Serialize, Deserialize)]
pub struct ServerAddress(Url);

impl ServerAddress {
    pub fn parse(text: &str) -> Result<Self> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "redis" | "rediss") && url.query().or(url.fragment()).is_none()
        };
        let address = Url::parse(text.trim()).ok().filter(is_plain).map(Self);
        address.filter(|address| address.connection_info().is_ok()).context(
            "it should be like redis://USER:PASSWORD@HOST:PORT/0 or rediss://HOST, with any /, ? or # \
             in a password percent-encoded",
        )
    }

    pub fn connection_info(&self) -> redis::RedisResult<ConnectionInfo> {
        let info = self.0.as_str().into_connection_info()?;
        // That would cost each process a round trip, and its user one more right.
        let settings = info.redis_settings().clone().set_skip_set_lib_name();
        let tcp = info.tcp_settings().clone().set_nodelay(true);
        Ok(info.set_redis_settings(settings).set_tcp_settings(tcp))
    }
}

impl fmt::Display for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.0.host_str().unwrap_or_default(), self.0.port().unwrap_or(6379))
    }
}

impl fmt::Debug for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
