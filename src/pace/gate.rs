//! The gate: where a caller starts.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::context::Context;
use super::error::Error;
use super::judge::Chain;
use super::log::{Log, LogLine};
use super::policy::Policy;
use super::report::{Event, Pause, Verdict};
use super::request::{Access, Request};
use super::robots::{RobotsCache, RobotsSource};
use super::rule::Rule;
use super::site::Site;
use super::store::Store;
use super::store::files::FileStore;
use super::store::shared::SharedStore;
use super::turn::Turn;
use super::typed_url::parse_url;
use super::waiter::Waiter;
use crate::disk::Home;

/// The gate that every process of the user shares. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Gate(pub(super) Context);

impl Gate {
    /// The user's gate, with the policy of the settings file and the environment.
    pub fn new() -> Result<Self, Error> {
        let home = Home::from_env().map_err(|error| Error::Setting(format!("{error:#}")))?;
        Ok(Self::at(home.state, Policy::from_env()?))
    }

    /// A gate whose files are in `folder`, as `HARNERY_HOME` would put them.
    pub fn at(folder: impl Into<PathBuf>, policy: Policy) -> Self {
        let folder = folder.into();
        let store: Arc<dyn Store> = match policy.store.clone() {
            Some(address) => {
                let policy = policy.clone();
                Arc::new(SharedStore::new(address, &folder, move |site| policy.is_local(site)))
            }
            None => Arc::new(FileStore::new(folder.clone())),
        };
        Self::over(store, &folder, policy)
    }

    /// The log and robots.txt stay in `folder`, wherever the store is.
    pub(super) fn over(store: Arc<dyn Store>, folder: &Path, policy: Policy) -> Self {
        let (policy, listener) = (Arc::new(policy), Arc::new(|_: &Event| ()));
        let (log, robots) = (Log(folder.join("log")), RobotsCache::new(folder.join("robots")));
        let (log, robots) = (Arc::new(log), Arc::new(robots));
        Self(Context { store, policy, log, robots, listener, warned: Arc::default() })
    }

    /// The same gate under another policy. It keeps its store.
    #[must_use]
    pub fn with_policy(self, policy: Policy) -> Self {
        Self(Context { policy: Arc::new(policy), ..self.0 })
    }

    /// The same gate without the gap. Rules still hold.
    #[must_use]
    pub fn without_gap(self) -> Self {
        let policy = self.policy().clone().with_gap(false);
        self.with_policy(policy)
    }

    /// The same gate, which tells `listener` of waits and warnings.
    #[must_use]
    pub fn on_event(self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self(Context { listener: Arc::new(listener), warned: Arc::default(), ..self.0 })
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.0.policy
    }

    /// Blocks until a read of `url` may leave.
    pub fn wait(&self, url: &str) -> Result<Turn, Error> {
        let url = parse_url(url).map_err(|error| Error::Url(format!("{error:#}")))?;
        self.enter(&url, Access::Read).wait()
    }

    /// Prepares to wait for `url`. The place in the queue is taken at the first poll.
    pub fn enter(&self, url: &Url, access: Access) -> Waiter {
        Waiter::new(self.0.clone(), Request::new(url, access, self.policy()))
    }

    /// As [`Self::enter`], for a load with this HTTP method.
    pub(crate) fn enter_load(&self, url: &Url, method: &str) -> Waiter {
        Waiter::new(self.0.clone(), Request::load(url, method, self.policy()))
    }

    /// The pause that holds the URL's origin now, or the refusal if it is past the ceiling.
    pub fn pause(&self, url: &Url) -> Result<Option<Pause>, Error> {
        let request = Request::new(url, Access::Part, self.policy());
        let (state, now) = self.0.store.read(&request.site);
        self.0.check(&request, None, &state, now)?;
        Ok(self.0.rules(&state).pause(&request.origin, now))
    }

    /// Takes in the head of a response to a page's own request. A load's goes to its [`Turn`].
    pub(crate) fn record<N: AsRef<str>, V: AsRef<[u8]>>(
        &self,
        url: &Url,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Verdict {
        let request = Request::new(url, Access::Part, self.policy());
        Chain { context: &self.0, earlier: &[], last: &request }.judge(status, headers)
    }

    /// Lets this gate and its clones fetch a robots.txt that no process has read yet.
    pub(crate) fn fetch_robots_with(&self, source: impl RobotsSource + 'static) {
        self.0.robots.set_source(source);
    }

    /// A person has signed in to the site, so its refusals and challenges no longer hold it.
    pub(crate) fn end_refusals(&self, site: &Site) {
        self.0.amend_rules(site, |rules| rules.iter_mut().for_each(Rule::end_refusals));
    }

    /// What was sent in the last `span`.
    pub(crate) fn log(&self, span: Duration) -> Vec<LogLine> {
        self.0.log.read(span)
    }
}
