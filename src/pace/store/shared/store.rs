//! Joins the server to this machine's files.
//!
//! The gate above sees every time by this machine's clock, moved there from the server's. So a wrong
//! clock costs nothing, and a waiter can go from one store to the other.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use anyhow::{Result, anyhow};

use super::address::ServerAddress;
use super::seen::{PassedOn, Seen};
use super::server::{Server, Stored};
use crate::pace::moment::{Moment, Skew};
use crate::pace::rule::Rule;
use crate::pace::site::Site;
use crate::pace::state::SiteState;
use crate::pace::store::files::FileStore;
use crate::pace::store::site_files::{file_name, sites_in};
use crate::pace::store::{Change, Store, StoreError, StoreErrorKind};
use crate::sync::Guarded;

/// A failed server is left alone for this many times as long as it took to fail, so that a list doesn't
/// wait for it at each URL.
const BACK_OFF: u32 = 10;

pub struct SharedStore {
    server: Server,
    own: FileStore,
    seen_folder: PathBuf,
    /// Whether a site, such as `localhost`, is another one on each machine.
    is_local: Box<dyn Fn(&Site) -> bool + Send + Sync>,
    /// It is measured once, so that a time comes back from the server exactly as it went.
    skew: OnceLock<Skew>,
    last_failure: Mutex<Option<(Instant, String)>>,
}

impl fmt::Debug for SharedStore {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "SharedStore({})", self.server.address)
    }
}

impl SharedStore {
    pub fn new(
        address: ServerAddress,
        folder: &Path,
        is_local: impl Fn(&Site) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self {
            server: Server::new(address),
            own: FileStore::new(folder.into()),
            seen_folder: folder.join("seen"),
            is_local: Box::new(is_local),
            skew: OnceLock::new(),
            last_failure: Mutex::default(),
        }
    }

    /// Asks the server, unless it has just failed. The error says what to do.
    fn ask<T>(&self, request: impl FnOnce(&Server) -> redis::RedisResult<T>) -> Result<T, String> {
        let began = Instant::now();
        let recent = self.last_failure.guard().clone().filter(|(retry_at, _)| began < *retry_at);
        recent.map_or(Ok(()), |(_, failure)| Err(failure))?;
        request(&self.server).map_err(|error| {
            let cause =
                if error.is_timeout() { "it doesn't answer".into() } else { error.to_string() };
            // A server that doesn't know a command quotes its arguments, which may be the password.
            let cause = cause.split(", with args").next().unwrap_or_default();
            let failure =
                format!("cannot use the store at {}: {cause}; mend that", self.server.address);
            *self.last_failure.guard() =
                Some((Instant::now() + began.elapsed() * BACK_OFF, failure.clone()));
            failure
        })
    }

    /// Also gives what it has seen there, whether or not the server took the change.
    fn update_on_server(
        &self,
        site: &Site,
        seen: &Seen,
        change: Change,
    ) -> (Result<(), String>, Option<Seen>) {
        let (own, _) = self.own.read(site);
        let (mut read, mut written) = (None, None);
        let on_server = |Stored { queue, record }: &mut Stored, now: Moment| {
            let skew = *self.skew.get_or_init(|| Skew::between(Moment::now(), now));
            record.learn(&seen.record, now);
            read = Some(record.clone());
            let (brakes, damage) = (record.brakes.clone(), own.damage.clone());
            let mut state =
                SiteState { queue: std::mem::take(queue), brakes, damage, is_snapshot: false };
            state.shift(-skew);
            state.absorb(&seen.passed_on.news_in(&own), now.shifted(-skew));
            change(&mut state, now.shifted(-skew));
            state.shift(skew);
            *queue = state.queue;
            record.change_to(state.brakes, now);
            written = Some(record.clone());
        };
        let result = self.ask(|server| server.update(site, on_server)).and_then(|readable| {
            let advice = format!("discard it with `harnery pace forget {site}`");
            readable.map_err(|_| format!("the store's record of {site} is damaged; {advice}"))
        });
        let (record, passed_on) = match written.filter(|_| result.is_ok()) {
            Some(record) => (Some(record), PassedOn::of(&own)),
            None => (read, seen.passed_on.clone()),
        };
        (
            result,
            record.zip(self.skew.get()).map(|(record, skew)| Seen {
                record,
                skew: *skew,
                passed_on,
            }),
        )
    }

    /// Ends the own gate's pauses that a person has ended on the server.
    fn follow_clearings(&self, site: &Site, seen: &Seen) {
        let is_cleared = |rule: &Rule, now: Moment| {
            rule.deadline(now).is_some()
                && seen.record.was_cleared(&rule.origin)
                && seen.passed_on.rules.of(&rule.origin) == Some(rule)
        };
        if seen.passed_on.rules.live(Moment::now()).any(|rule| is_cleared(rule, Moment::now())) {
            let _ = self.own.update(site, &mut |state, now| {
                state.brakes.rules.remove(|it| is_cleared(it, now))
            });
        }
    }

    /// The machine's own gate, with the deadlines that it has seen.
    fn update_alone(
        &self,
        site: &Site,
        seen: Seen,
        failure: &str,
        change: Change,
    ) -> Result<(), StoreError> {
        let mut known = SiteState { brakes: seen.record.brakes, ..SiteState::default() };
        known.shift(-seen.skew);
        self.own.update(site, &mut |state, now| {
            let own_rules = state.brakes.rules.clone();
            state.absorb(&known, now);
            if state.queue.next_turn() == seen.passed_on.next_turn {
                // The last load went through the server.
                state.queue.assume_a_recent_load(now);
            }
            state.damage = Some(failure.into());
            let before = state.brakes.rules.clone();
            change(state, now);
            state.brakes.rules.revert_unchanged(&before, &own_rules);
        })
    }
}

impl Store for SharedStore {
    fn read(&self, site: &Site) -> (SiteState, Moment) {
        if (self.is_local)(site) {
            return self.own.read(site);
        }
        let mut read = Default::default();
        let _ = self.update(site, &mut |state, now| read = (state.clone(), now));
        read
    }

    fn update(&self, site: &Site, change: Change) -> Result<(), StoreError> {
        if (self.is_local)(site) {
            return self.own.update(site, change);
        }
        let path = self.seen_folder.join(file_name(site));
        let mut seen = Seen::read(&path);
        let (result, newer) = self.update_on_server(site, &seen, change);
        let mut kept = Ok(());
        if let Some(newer) = newer.filter(|newer| newer.outdates(&seen)) {
            self.follow_clearings(site, &newer);
            kept = newer.clone().write(&path);
            seen = newer;
        }
        if let Err(failure) = result {
            return self.update_alone(site, seen, &failure, change);
        }
        let message = |error| format!("cannot write {}: {error}", path.display());
        kept.map_err(|error| StoreError { kind: StoreErrorKind::Unsynced, message: message(error) })
    }

    fn sites(&self) -> (Vec<Site>, Option<String>) {
        let ((mut sites, damage), shared) = (self.own.sites(), self.ask(Server::sites));
        sites.extend(sites_in(&self.seen_folder).chain(shared.iter().flatten().cloned()));
        (sites, shared.err().or(damage))
    }

    fn discard_damaged(&self, site: Option<&Site>) -> Result<bool> {
        let discard = |server: &Server| match site.filter(|site| !(self.is_local)(site)) {
            Some(site) if server.update(site, |_, _| ())?.is_err() => {
                server.remove(site).map(|()| true)
            }
            _ => Ok(false),
        };
        Ok(self.own.discard_damaged(site)?
            | self.ask(discard).map_err(|failure| anyhow!(failure))?)
    }
}
