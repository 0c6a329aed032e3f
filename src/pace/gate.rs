//! The gate: the pure queue and rules, joined to the clock and the disk.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use url::Url;

use super::headers::Headers;
use super::ledger::Ledger;
use super::moment::Moment;
use super::policy::Policy;
use super::queue::Claim;
use super::report::{Error, Event, Pause};
use super::rule::{Rule, Rules};
use super::rulebook::Rulebook;
use super::signal::Signal;
use super::site::{self, Origin, Site};
use super::turn::Turn;
use super::waiter::{Access, Waiter};
use crate::disk::Home;
use crate::sync::Guarded;
use crate::text::address;

/// The gate that every process of the user shares. Clones are cheap.
#[derive(Clone)]
pub struct Gate {
    pub(super) files: Arc<Files>,
    policy: Arc<Policy>,
    listener: Arc<dyn Fn(&Event) + Send + Sync>,
    warned: Arc<Mutex<HashSet<String>>>,
}

#[derive(Debug)]
pub(super) struct Files {
    pub ledger: Ledger,
    pub rulebook: Rulebook,
}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Gate").field("files", &self.files).field("policy", &self.policy).finish()
    }
}

impl Gate {
    /// The user's gate, with the environment's policy.
    pub fn new() -> Result<Self, Error> {
        let home = Home::from_env().map_err(|error| Error::Setting(format!("{error:#}")))?;
        Ok(Self::in_home(&home, Policy::from_env()?))
    }

    /// A gate whose files are in `folder`, as `HARNERY_HOME` would put them.
    pub fn at(folder: impl Into<PathBuf>, policy: Policy) -> Self {
        Self::in_home(&Home::at(folder.into()), policy)
    }

    pub(crate) fn in_home(home: &Home, policy: Policy) -> Self {
        let ledger = Ledger::new(home.cache.join("pace.json"));
        let rulebook = Rulebook::new(home.state.join("rules.json"));
        Self {
            files: Arc::new(Files { ledger, rulebook }),
            policy: Arc::new(policy),
            listener: Arc::new(|_| ()),
            warned: Arc::default(),
        }
    }

    /// The same gate under another policy.
    #[must_use]
    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy: Arc::new(policy), ..self }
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
        Self { listener: Arc::new(listener), warned: Arc::default(), ..self }
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Blocks until a read of `url` may leave.
    pub fn wait(&self, url: &str) -> Result<Turn, Error> {
        let url = site::parse_url(url).map_err(|error| Error::Url(format!("{error:#}")))?;
        self.enter(&url, Access::Read).wait()
    }

    /// Prepares to wait for `url`. The place in the queue is taken at the first poll.
    pub fn enter(&self, url: &Url, access: Access) -> Waiter {
        Waiter::new(self.clone(), url, access)
    }

    /// The pause that holds the URL's origin now, or the refusal if it is past the ceiling.
    pub fn pause(&self, url: &Url) -> Result<Option<Pause>, Error> {
        let rules = self.rules(&Site::of(url), false)?;
        self.pause_in(&rules, &Origin::of(url), Moment::now())
    }

    pub(super) fn pause_in(
        &self,
        rules: &Rules,
        origin: &Origin,
        now: Moment,
    ) -> Result<Option<Pause>, Error> {
        let Some((rule, deadline)) = rules.of(origin).zip(rules.deadline(origin, now)) else {
            return Ok(None);
        };
        let pause =
            Pause { origin: origin.clone(), cause: rule.cause, until: Some(deadline.into()) };
        if deadline - now > self.policy.max_wait() {
            return Err(Error::PastCeiling(pause));
        }
        Ok(Some(pause))
    }

    /// The rules of a claim's site, unless they refuse it.
    pub(super) fn rules_for(
        &self,
        site: &Site,
        claim: &Claim,
        now: Moment,
    ) -> Result<Rules, Error> {
        let rules = self.rules(site, claim.writes)?;
        self.pause_in(&rules, &claim.origin, now)?;
        Ok(rules)
    }

    /// A site's rules. If the file is damaged a write is refused, and a read goes on with a warning.
    fn rules(&self, site: &Site, for_a_write: bool) -> Result<Rules, Error> {
        let (rules, damage) = self.files.rulebook.of(site);
        match damage {
            Some(damage) if for_a_write => return Err(Error::RulesDamaged(format!("{damage:#}"))),
            Some(damage) => self.warn(format!("{damage:#}; reading on without its rules")),
            None => {}
        }
        Ok(rules)
    }

    /// Takes in the head of a real response. Any rule is on disk when this returns.
    pub(crate) fn record<N: AsRef<str>, V: AsRef<[u8]>>(
        &self,
        url: &Url,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Option<Pause> {
        let now = Moment::now();
        let signal =
            Signal::read(status, &Headers::new(headers, now)).filter(|_| address::is_web(url))?;
        let origin = Origin::of(url);
        let window = (!self.policy.is_exempt(url)).then(|| self.policy.window_for(url));
        if window.is_none() && signal.stated.is_none() {
            return Some(Pause { origin, cause: signal.cause, until: None });
        }
        let blank = Rule::new(Site::of(url), origin.clone(), signal.cause);
        let (rule, trouble) =
            self.files.rulebook.raise(&blank, |rule| rule.raise(signal, window, now));
        if let Some(trouble) = trouble {
            self.warn(format!("{trouble:#}; other processes won't know of this pause"));
        }
        Some(Pause { origin, cause: signal.cause, until: rule.deadline(now).map(Into::into) })
    }

    pub(super) fn tell(&self, event: &Event) {
        (self.listener)(event);
    }

    pub(super) fn warn(&self, warning: String) {
        if self.warned.guard().insert(warning.clone()) {
            self.tell(&Event::Warning(warning));
        }
    }
}
