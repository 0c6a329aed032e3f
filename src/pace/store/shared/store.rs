//! Joins the server to this machine's files.
//!
//! The gate above sees every time by this machine's clock, moved there from the server's. So a wrong
//! clock costs nothing, and a waiter can go from one store to the other.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::address::ServerAddress;
use super::record::Record;
use super::seen::Seen;
use super::server::{Server, Stored};
use crate::pace::moment::{Moment, Skew};
use crate::pace::site::Site;
use crate::pace::state::SiteState;
use crate::pace::store::files::FileStore;
use crate::pace::store::site_files::{file_name, sites_in};
use crate::pace::store::{Change, Store, StoreError, StoreErrorKind};
use crate::sync::Guarded;

/// How long a process leaves a failed server alone, so that a list doesn't wait for it at each URL.
const RETRY_AFTER: Duration = Duration::from_secs(10);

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
        let recent = self.last_failure.guard().clone().filter(|(at, _)| at.elapsed() < RETRY_AFTER);
        recent.map_or(Ok(()), |(_, failure)| Err(failure))?;
        request(&self.server).map_err(|error| {
            let cause =
                if error.is_timeout() { "it doesn't answer".into() } else { error.to_string() };
            let failure =
                format!("cannot use the store at {}: {cause}; mend that", self.server.address);
            self.last_failure.guard().insert((Instant::now(), failure)).1.clone()
        })
    }

    /// Also gives the newest record that is known, whether or not the server took the change.
    fn update_on_server(
        &self,
        site: &Site,
        seen: &Seen,
        change: Change,
    ) -> (Result<(), String>, Option<Record>) {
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
            state.absorb(&own, now.shifted(-skew));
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
        if result.is_ok() && own.has_something_to_pass_on() {
            // The server has it now, and a copy here would bring back a rule that is forgotten there.
            let _ = self.own.update(site, &mut |state, _| state.drop_what_was_passed_on(&own));
        }
        let record = if result.is_ok() { written } else { read };
        (result, record)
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
            state.queue.assume_a_recent_load(now);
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
        let (result, record) = self.update_on_server(site, &seen, change);
        let mut kept = Ok(());
        if let Some((record, skew)) =
            record.zip(self.skew.get()).filter(|(it, _)| it.outdates(&seen.record))
        {
            seen = Seen { record, skew: *skew };
            kept = seen.clone().write(&path);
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
