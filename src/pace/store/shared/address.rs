//! Where the server is, and a connection to it.

use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, io, thread};

use anyhow::{Context, Result};
use redis::{Client, Connection, ConnectionInfo, IntoConnectionInfo, RedisResult};
use serde::{Deserialize, Serialize};
use url::Url;

/// For a connection, or for an answer.
pub const TIMEOUT: Duration = Duration::from_millis(900);
/// For all the steps of connecting together. The client sets no limit on the lookup of a name.
const SETUP_TIMEOUT: Duration = Duration::from_secs(3);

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

    pub fn connect(&self) -> RedisResult<Connection> {
        let info = self.connection_info()?;
        // The client would wait that long for the answer to each of its greetings.
        let greetings = u32::from(info.redis_settings().password().is_some())
            + u32::from(info.redis_settings().db() != 0);
        let (client, timeout) = (Client::open(info)?, TIMEOUT / greetings.max(1));
        let (finish, outcome) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || drop(finish.send(client.get_connection_with_timeout(timeout))))?;
        let timed_out = |_| io::Error::from(io::ErrorKind::TimedOut);
        let connection = outcome.recv_timeout(SETUP_TIMEOUT).map_err(timed_out)??;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }

    fn connection_info(&self) -> RedisResult<ConnectionInfo> {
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
