//! A site's keys on the server.
//!
//! `harnery:state:SITE` is its state without the tickets, and is written only if it is unchanged
//! since it was read. `harnery:line:SITE` has a field for each ticket. Waiters renew theirs at will,
//! since with a slow server their conflicts would starve the one whose turn it is. A far client
//! could still lose to a near one every time, so after two conflicts it sets `harnery:claim:SITE`,
//! which makes the others wait for its change, or for a second at most.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;
use std::{mem, thread};

use redis::{Commands, Connection, Pipeline, RedisResult, Value};
use serde::{Deserialize, Serialize};

use super::address::{ServerAddress, TIMEOUT};
use super::record::Record;
use crate::pace::moment::Moment;
use crate::pace::queue::Queue;
use crate::pace::site::Site;
use crate::pace::state::SiteState;
use crate::sync::Guarded;

/// How long a last load is kept, in case the next machine keeps a longer gap.
const IDLE: Duration = Duration::from_secs(60);
const NEWEST: &str = "newest";

#[derive(Default, Serialize, Deserialize)]
pub struct Stored {
    pub queue: Queue,
    pub record: Record,
}

/// The text of the state and of the line.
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
        self.with_connection(|connection| {
            let mut claim = None;
            for attempt in 1.. {
                match try_update(site, claim, &mut change, connection)? {
                    Attempt::Done => break,
                    Attempt::Damaged(damage) => return Ok(Err(damage)),
                    Attempt::Conflict => claim = claim.or((attempt > 1).then(|| fastrand::u64(..))),
                    Attempt::GaveWay => thread::sleep(Duration::from_millis(fastrand::u64(1..10))),
                }
            }
            Ok(Ok(()))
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
        work_on(self.address.connect()?)
    }
}

enum Attempt {
    Done,
    Damaged(serde_json::Error),
    /// The state was changed after it had been read.
    Conflict,
    /// Another client has claimed the next change.
    GaveWay,
}

fn try_update(
    site: &Site,
    claim: Option<u64>,
    change: &mut impl FnMut(&mut Stored, Moment),
    connection: &mut Connection,
) -> RedisResult<Attempt> {
    let [state_key, line_key, claim_key] =
        ["state", "line", "claim"].map(|it| format!("harnery:{it}:{site}"));
    let mut read = redis::pipe();
    if let Some(claim) = claim {
        read.cmd("SET").arg((&claim_key, claim, "NX", "PX", TIMEOUT.as_millis() as u64));
    }
    read.cmd("UNWATCH").cmd("WATCH").arg((&state_key, &claim_key));
    read.get(&claim_key).get(&state_key).hgetall(&line_key).cmd("TIME");
    let answers = send(&read, connection)?.split_off(read.len() - 4);
    let (claimed, state, line, (seconds, micros)): (Option<u64>, Option<String>, _, _) =
        redis::from_redis_value(Value::Array(answers))?;
    let now = Moment::EPOCH + Duration::from_secs(seconds) + Duration::from_micros(micros);
    let mut stored = match Stored::from_keys(state.as_deref(), &line) {
        Ok(stored) => stored,
        Err(damage) => return Ok(Attempt::Damaged(damage)),
    };
    // After the clock is set back, tickets that were drawn together would get the same id.
    let ids_could_clash = stored.queue.newest.at >= now;
    let old = stored.keys();
    change(&mut stored, now);
    let new = stored.keys();

    let sets_state =
        new.state != old.state || (ids_could_clash && new.line[NEWEST] != old.line[NEWEST]);
    let has_claim = claimed.is_some() && claimed == claim;
    let (mut write, lifetime) = (redis::pipe(), stored.lifetime(now));
    match sets_state {
        true if claimed.is_some() && !has_claim => return Ok(Attempt::GaveWay),
        true => write.cmd("MULTI").set_ex(&state_key, &new.state, lifetime),
        false if new.line == old.line && !has_claim => return Ok(Attempt::Done),
        false => write.cmd("UNWATCH").cmd("MULTI"),
    };
    for (field, value) in new.line.iter().filter(|(field, it)| old.line.get(*field) != Some(it)) {
        write.hset(&line_key, field, value);
    }
    for field in old.line.keys().filter(|field| !new.line.contains_key(*field)) {
        write.hdel(&line_key, field);
    }
    if has_claim {
        write.del(&claim_key);
    }
    write.expire(&line_key, lifetime as i64).cmd("EXEC");
    Ok(if send(&write, connection)?.last() == Some(&Value::Nil) {
        Attempt::Conflict
    } else {
        Attempt::Done
    })
}

/// Stops at the first failure, where the pipeline's own `query` would time out once for each command.
fn send(pipeline: &Pipeline, connection: &mut Connection) -> RedisResult<Vec<Value>> {
    connection.send_packed_command(&pipeline.get_packed_pipeline())?;
    (0..pipeline.len()).map(|_| connection.recv_response()?.extract_error()).collect()
}
