//! The gate: where a caller starts.

use std::path::PathBuf;
use std::sync::Arc;

use url::Url;

use super::context::Context;
use super::policy::Policy;
use super::report::{Error, Event, Pause, Verdict};
use super::request::{Access, Request};
use super::site;
use super::store::Store;
use super::store::files::FileStore;
use super::turn::{self, Turn};
use super::waiter::Waiter;
use crate::disk::Home;

/// The gate that every process of the user shares. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Gate(pub(super) Context);

impl Gate {
    /// The user's gate, with the environment's policy.
    pub fn new() -> Result<Self, Error> {
        let home = Home::from_env().map_err(|error| Error::Setting(format!("{error:#}")))?;
        Ok(Self::at(home.state, Policy::from_env()?))
    }

    /// A gate whose files are in `folder`, as `HARNERY_HOME` would put them.
    pub fn at(folder: impl Into<PathBuf>, policy: Policy) -> Self {
        Self::over(Arc::new(FileStore::new(folder.into())), policy)
    }

    pub(super) fn over(store: Arc<dyn Store>, policy: Policy) -> Self {
        let (policy, listener) = (Arc::new(policy), Arc::new(|_: &Event| ()));
        Self(Context { store, policy, listener, warned: Arc::default() })
    }

    /// The same gate under another policy.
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
        let url = site::parse_url(url).map_err(|error| Error::Url(format!("{error:#}")))?;
        self.enter(&url, Access::Read).wait()
    }

    /// Prepares to wait for `url`. The place in the queue is taken at the first poll.
    pub fn enter(&self, url: &Url, access: Access) -> Waiter {
        Waiter::new(self.0.clone(), Request::new(url, access, self.policy()))
    }

    /// As [`Self::enter`], for a load with this HTTP method.
    pub(crate) fn enter_load(&self, url: &Url, method: &str) -> Waiter {
        self.enter(url, Access::of_method(method))
    }

    /// The pause that holds the URL's origin now, or the refusal if it is past the ceiling.
    pub fn pause(&self, url: &Url) -> Result<Option<Pause>, Error> {
        let request = Request::new(url, Access::Part, self.policy());
        let (state, now) = self.0.store.read(&request.site);
        self.0.check(&request, &state, now)
    }

    /// Takes in the head of a response to a page's own request. A load's goes to its [`Turn`].
    pub(crate) fn record<N: AsRef<str>, V: AsRef<[u8]>>(
        &self,
        url: &Url,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Verdict {
        let request = Request::new(url, Access::Part, self.policy());
        turn::judge(&self.0, &request, &[], status, headers)
    }
}
