//! One verb's time with the browser: its calls, its waits and its result.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;

use super::refs::Refs;
use crate::browser::caller::Caller;
use crate::browser::chromium::{Call, Reply, SessionId};
use crate::browser::driver::Driver;
use crate::browser::machine::{ActiveVerb, Event, Machine, Tab, VerbEvent, VerbId};
use crate::page::Page;
use crate::sync::Guarded;
use crate::text::duration::show;

/// The most of `--timeout` that is kept back from waiting for a page, so that it can still be read.
const TIME_TO_READ: Duration = Duration::from_secs(2);

pub struct Run<'a> {
    pub driver: &'a Arc<Driver>,
    pub refs: &'a Mutex<Refs>,
    pub caller: &'a Caller,
    pub id: VerbId,
    pub page: Page,
    /// A question to the page's watcher that was asked along with the action.
    pub first_round: Cell<Option<Round>>,
    /// What the page's watcher has reported.
    pub has_cut_text: bool,
    pub has_set_cookies: bool,
    /// Sent when the verb ends, to undo what it has turned on.
    pub parting_calls: Vec<(Option<SessionId>, Call)>,
}

/// A tab's number, and how many documents it has had.
pub type Document = (u32, u64);

/// The watchers' replies to one question, and how things stood before it was asked.
pub struct Round {
    pub document: Option<Document>,
    pub traffic: u64,
    pub replies: Vec<Pending<Reply>>,
}

/// The machine as one verb sees it.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub machine: &'a Machine,
    pub verb: &'a ActiveVerb,
}

/// Something that another thread will supply.
pub struct Pending<T>(Arc<Mutex<Option<T>>>);

impl<T> Pending<T> {
    pub fn has_come(&self) -> bool {
        self.0.guard().is_some()
    }

    pub fn take(&self) -> Option<T> {
        self.0.guard().take()
    }
}

impl<'a> Scene<'a> {
    pub fn tab(self) -> Option<&'a Tab> {
        self.machine.tab(self.verb.tab()?)
    }

    pub fn document(self) -> Option<Document> {
        self.tab().map(|tab| (tab.number, tab.place.commits))
    }

    pub fn elapsed(self) -> Duration {
        self.verb.clock.elapsed(Instant::now())
    }
}

impl Run<'_> {
    pub fn tell(&self, event: VerbEvent) {
        self.driver.feed(Event::Verb(self.id, event));
    }

    fn scene_in<'m>(&self, machine: &'m Machine) -> Scene<'m> {
        Scene { machine, verb: machine.verb(self.id).expect("a verb ends only with its run") }
    }

    pub fn look<T>(&self, look: impl FnOnce(Scene) -> T) -> T {
        self.driver.read(|machine| look(self.scene_in(machine)))
    }

    pub fn tab<T>(&self, look: impl FnOnce(&Tab) -> T) -> Result<T> {
        self.look(|scene| match (scene.tab(), scene.verb.tab()) {
            (Some(tab), _) => Ok(look(tab)),
            (None, Some(_)) => bail!("the tab was closed"),
            (None, None) => bail!("no tab is open; use `open URL`"),
        })
    }

    pub fn session(&self) -> Result<SessionId> {
        self.tab(|tab| tab.session.clone())
    }

    /// The time that has counted toward `--timeout`.
    pub fn elapsed(&self) -> Duration {
        self.look(|scene| scene.elapsed())
    }

    pub fn timeout(&self) -> Duration {
        self.caller.settings.timeout
    }

    pub fn has_timed_out(&self) -> bool {
        self.elapsed() >= self.timeout()
    }

    /// When the verb must stop waiting for a page that it can also do without.
    pub fn last_moment(&self) -> Duration {
        self.timeout() - TIME_TO_READ.min(self.timeout() / 4)
    }

    fn check(&self, machine: &Machine) -> Result<()> {
        match machine {
            _ if self.caller.is_cancelled() => bail!("cancelled"),
            Machine { has_ended: true, .. } => bail!("the browser has crashed or was closed"),
            Machine { is_closing: true, .. } => bail!("the browser was closed"),
            _ => Ok(()),
        }
    }

    /// Sleeps until `holds`, or until the verb's clock shows `moment`. Says whether it holds.
    pub fn by(&self, moment: Duration, holds: impl Fn(Scene) -> bool) -> Result<bool> {
        let mut outcome = Ok(false);
        self.driver.sleep(|machine| {
            let scene = self.scene_in(machine);
            outcome = self.check(machine).map(|()| holds(scene));
            match (&outcome, moment.saturating_sub(scene.elapsed())) {
                (Ok(false), left) if !left.is_zero() && scene.verb.clock.is_stopped() => {
                    Duration::MAX
                }
                (Ok(false), left) => left,
                _ => Duration::ZERO,
            }
        });
        outcome
    }

    /// As [`Self::by`], for `limit` from now, and leaving time to read the page.
    pub fn within(&self, limit: Duration, holds: impl Fn(Scene) -> bool) -> Result<bool> {
        self.by((self.elapsed() + limit).min(self.last_moment()), holds)
    }

    /// As [`Self::by`], where running out of `--timeout` is an error.
    pub fn until(&self, holds: impl Fn(Scene) -> bool) -> Result<()> {
        match self.by(self.timeout(), holds)? {
            true => Ok(()),
            false => bail!("timed out after {}", show(self.timeout())),
        }
    }

    /// A place for a value, and the function that puts it there and wakes the verb.
    pub fn expect<T: Send + 'static>(&self) -> (Pending<T>, impl FnOnce(T) + Send + 'static) {
        let slot = Arc::new(Mutex::new(None));
        let (filled, driver) = (Arc::clone(&slot), Arc::clone(self.driver));
        (Pending(slot), move |value| {
            *filled.guard() = Some(value);
            driver.wake();
        })
    }

    /// Sends a call to a page, without waiting.
    pub fn send(&self, session: &str, call: Call) -> Pending<Reply> {
        let (reply, supply) = self.expect();
        self.driver.pipe.request(Some(session), call, supply);
        reply
    }

    /// A page answers only after any load that the gate is holding.
    pub fn reply(&self, reply: &Pending<Reply>) -> Result<Reply> {
        // Neither a closed tab nor a crashed one ever answers.
        self.until(|scene| reply.has_come() || scene.tab().is_none_or(Tab::has_crashed))?;
        reply.take().context("the tab has crashed or was closed")
    }

    pub fn call<T: DeserializeOwned>(&self, session: &str, call: Call) -> Result<T> {
        Ok(self.reply(&self.send(session, call))?.read()?)
    }

    /// As [`Self::call`], for what may have gone. `None` if the browser refuses.
    pub fn try_call<T: DeserializeOwned>(&self, session: &str, call: Call) -> Result<Option<T>> {
        let reply = self.reply(&self.send(session, call))?;
        Ok((!reply.is_refusal()).then(|| reply.read()).transpose()?)
    }

    pub fn call_browser<T: DeserializeOwned>(&self, call: Call) -> Result<T> {
        let (reply, supply) = self.expect();
        self.driver.pipe.request(None, call, supply);
        self.until(|_| reply.has_come())?;
        Ok(reply.take().context("the browser's reply was lost")?.read()?)
    }
}
