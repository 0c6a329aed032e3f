//! The command on whose behalf a verb runs.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::disk::Home;
use crate::http::RobotsClient;
use crate::net::Network;
use crate::pace::{Event, Gate, Policy, Reason, Wait};
use crate::page::Page;
use crate::sync::Guarded;

/// What a verb's caller is told while it runs.
#[derive(Serialize, Deserialize)]
pub enum Notice {
    Gate(Event),
    Note(String),
}

/// What belongs to each verb rather than to the browser.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub home: Home,
    pub policy: Policy,
    /// The policy for loads that pages start after the verb: its flags don't outlive it.
    pub lasting_policy: Policy,
    pub timeout: Duration,
    /// Whether a ref that no snapshot has given out yet means "take one first".
    pub implies_snapshots: bool,
}

impl Settings {
    /// The gate's refusal of a URL, which is worth knowing before a browser is started for it.
    pub fn refusal_of(&self, url: &Url) -> Option<Page> {
        let fenced = self.policy.fence.as_ref().and_then(|fence| fence.admit(url).err());
        let refusal = fenced.or_else(|| self.gate().pause(url).err())?;
        Some(Page { url: Page::of(url).url, ..Page::failed(refusal) })
    }

    fn gate(&self) -> Gate {
        Gate::at(&self.home.state, self.policy.clone())
    }
}

pub struct Caller {
    pub(super) settings: Settings,
    pub(super) gate: Gate,
    listener: Arc<dyn Fn(Notice) + Send + Sync>,
    cancelled: AtomicBool,
    /// The wait that it last heard of. Many requests can be held for one reason.
    shown: Mutex<Option<Reason>>,
    notes: Mutex<HashSet<String>>,
}

impl Caller {
    pub fn new(settings: Settings, listener: impl Fn(Notice) + Send + Sync + 'static) -> Arc<Self> {
        let listener = Arc::new(listener);
        let warned = Arc::clone(&listener);
        let gate = settings.gate().on_event(move |event| {
            if let Event::Warning(_) = event {
                warned(Notice::Gate(event.clone()));
            }
        });
        let (cancelled, shown, notes) = Default::default();
        Arc::new(Self { settings, gate, listener, cancelled, shown, notes })
    }

    pub(super) fn lasting_gate(&self) -> Gate {
        let mut policy = self.settings.lasting_policy.clone();
        policy.command.clone_from(&self.settings.policy.command);
        self.gate.clone().with_policy(policy).on_event(|_| ())
    }

    /// Has robots.txt fetched by the same way as the browser's own requests.
    pub(super) fn use_network(&self, network: &Network) {
        self.gate.fetch_robots_with(RobotsClient::on(network, self.settings.timeout));
    }

    pub(super) fn cancel(&self) {
        self.cancelled.store(true, Ordering::SeqCst);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::SeqCst)
    }

    /// A page can raise dialogs without end, so notes don't repeat and there are only so many.
    pub(super) fn note(&self, note: &str) {
        let mut notes = self.notes.guard();
        if notes.len() < 20 && notes.insert(note.into()) {
            (self.listener)(Notice::Note(note.into()));
        }
    }

    pub fn warn(&self, warning: String) {
        (self.listener)(Notice::Gate(Event::Warning(warning)));
    }

    pub(super) fn show_wait(&self, mut wait: Wait) {
        if !wait.remaining.is_zero() {
            wait.is_new =
                self.shown.guard().replace(wait.reason.clone()).as_ref() != Some(&wait.reason);
            (self.listener)(Notice::Gate(Event::Waiting(wait)));
        }
    }

    pub(super) fn end_wait(&self) {
        if self.shown.guard().take().is_some() {
            (self.listener)(Notice::Gate(Event::Released));
        }
    }
}
