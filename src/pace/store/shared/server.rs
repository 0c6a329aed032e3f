//! A site's two keys on the server.
//!
//! `harnery:state:SITE` is its state without the tickets, and is written only if it is unchanged
//! since it was read. `harnery:line:SITE` has a field for each ticket. Waiters renew theirs at will,
//! since with a slow server their conflicts would starve the one whose turn it is.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Mutex;
use std::time::Duration;

use redis::{Client, Commands, Connection, Pipeline, RedisResult, Value};
use serde::{Deserialize, Serialize};

use super::address::ServerAddress;
use super::record::Record;
use crate::pace::moment::Moment;
use crate::pace::queue::Queue;
use crate::pace::site::Site;
use crate::pace::state::SiteState;
use crate::sync::Guarded;

/// For a connection, or for an answer.
const TIMEOUT: Duration = Duration::from_millis(900);
/// How long a last load is kept, in case the next machine keeps a longer gap.
const IDLE: Duration = Duration::from_secs(60);
const NEWEST: &str = "newest";

#[derive(Default, Serialize, Deserialize)]
pub struct Stored {
    pub queue: Queue,
    pub record: Record,
}

/// The text of the two keys.
struct Keys {
    state: String,
    line: BTreeMap<String, String>,
}

impl Stored {
    fn from_keys(state: Option<&str>, line: &BTreeMap<String, String>) -> serde_json::Result<Self> {
        let mut stored: Self = state.map_or_else(|| Ok(Self::default()), serde_json::from_str)?;
        stored.queue.newest =
            line.get(NEWEST).and_then(|id| serde_json::from_str(id).ok()).unwrap_or_default();
        stored.queue.tickets =
            line.values().filter_map(|it| serde_json::from_str(it).ok()).collect();
        stored.queue.tickets.sort_by_key(|ticket| ticket.id);
        Ok(stored)
    }

    fn keys(&mut self) -> Keys {
        fn json(value: &impl Serialize) -> String {
            serde_json::to_string(value).expect("its maps have text for keys")
        }
        let (tickets, newest) =
            (mem::take(&mut self.queue.tickets), mem::take(&mut self.queue.newest));
        let fields = tickets.iter().map(|ticket| (json(&ticket.id), json(ticket)));
        let keys = Keys {
            state: json(self),
            line: fields.chain([(NEWEST.into(), json(&newest))]).collect(),
        };
        (self.queue.tickets, self.queue.newest) = (tickets, newest);
        keys
    }

    /// Seconds until it can no longer matter, or up to twice as many.
    fn lifetime(&self, now: Moment) -> u64 {
        let mut state = SiteState {
            queue: self.queue.clone(),
            brakes: self.record.brakes.clone(),
            ..SiteState::default()
        };
        let mut is_over =
            |then: Moment| then >= self.record.matters_until() && state.is_spent(then, IDLE);
        (6..32)
            .map(|power| 1 << power)
            .find(|it| is_over(now + Duration::from_secs(*it)))
            .unwrap_or(1 << 32)
    }
}

pub struct Server {
    pub address: ServerAddress,
    idle_connections: Mutex<Vec<Connection>>,
}

impl Server {
    pub fn new(address: ServerAddress) -> Self {
        Self { address, idle_connections: Mutex::default() }
    }

    /// Runs `change` with the server's time until it has met no other. The inner error is for a state
    /// that can't be read.
    pub fn update(
        &self,
        site: &Site,
        mut change: impl FnMut(&mut Stored, Moment),
    ) -> RedisResult<serde_json::Result<()>> {
        let (state_key, line_key) =
            (format!("harnery:state:{site}"), format!("harnery:line:{site}"));
        self.with_connection(|connection| {
            loop {
                let mut read = redis::pipe();
                read.cmd("UNWATCH")
                    .cmd("WATCH")
                    .arg(&state_key)
                    .get(&state_key)
                    .hgetall(&line_key)
                    .cmd("TIME");
                let (_, _, state, line, (seconds, micros)): ((), (), Option<String>, _, _) =
                    redis::from_redis_value(Value::Array(send(&read, connection)?))?;
                let now =
                    Moment::EPOCH + Duration::from_secs(seconds) + Duration::from_micros(micros);
                let mut stored = match Stored::from_keys(state.as_deref(), &line) {
                    Ok(stored) => stored,
                    Err(damage) => return Ok(Err(damage)),
                };
                // After the clock is set back, tickets that were drawn together would get the same id.
                let ids_could_clash = stored.queue.newest.at >= now;
                let old = stored.keys();
                change(&mut stored, now);
                let new = stored.keys();

                let sets_state = new.state != old.state
                    || (ids_could_clash && new.line[NEWEST] != old.line[NEWEST]);
                if !sets_state && new.line == old.line {
                    return Ok(Ok(()));
                }
                let (mut write, lifetime) = (redis::pipe(), stored.lifetime(now));
                if sets_state {
                    write.cmd("MULTI").set_ex(&state_key, &new.state, lifetime);
                } else {
                    write.cmd("UNWATCH").cmd("MULTI");
                }
                for (field, value) in
                    new.line.iter().filter(|(field, it)| old.line.get(*field) != Some(it))
                {
                    write.hset(&line_key, field, value);
                }
                for field in old.line.keys().filter(|field| !new.line.contains_key(*field)) {
                    write.hdel(&line_key, field);
                }
                write.expire(&line_key, lifetime as i64).cmd("EXEC");
                if send(&write, connection)?.last() != Some(&Value::Nil) {
                    return Ok(Ok(()));
                }
            }
        })
    }

    pub fn remove(&self, site: &Site) -> RedisResult<()> {
        self.with_connection(|connection| connection.del(format!("harnery:state:{site}")))
    }

    pub fn sites(&self) -> RedisResult<Vec<Site>> {
        let site = |key: String| Site::named(key.splitn(3, ':').nth(2).unwrap_or_default());
        self.with_connection(|connection| {
            let pattern = redis::ScanOptions::default().with_pattern("harnery:*").with_count(1000);
            connection.scan_options(pattern)?.map(|key| key.map(site)).collect()
        })
    }

    /// A kept connection that the server has closed is replaced, once.
    fn with_connection<T>(
        &self,
        mut work: impl FnMut(&mut Connection) -> RedisResult<T>,
    ) -> RedisResult<T> {
        let mut work_on = |mut connection: Connection| {
            work(&mut connection).inspect(|_| self.idle_connections.guard().push(connection))
        };
        let kept = self.idle_connections.guard().pop();
        match kept.map(&mut work_on) {
            Some(Err(error)) if error.is_connection_dropped() && !error.is_timeout() => {}
            Some(result) => return result,
            None => {}
        }
        let info = self.address.connection_info()?;
        // The client would wait that long for the answer to each of its greetings.
        let greetings = u32::from(info.redis_settings().password().is_some())
            + u32::from(info.redis_settings().db() != 0);
        let connection =
            Client::open(info)?.get_connection_with_timeout(TIMEOUT / greetings.max(1))?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        work_on(connection)
    }
}

/// Stops at the first failure, where the pipeline's own `query` would time out once for each command.
fn send(pipeline: &Pipeline, connection: &mut Connection) -> RedisResult<Vec<Value>> {
    connection.send_packed_command(&pipeline.get_packed_pipeline())?;
    (0..pipeline.len()).map(|_| connection.recv_response()?.extract_error()).collect()
}
