//! The one thread that waits at the gate, and the one place where Chromium's requests are let go.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use url::Url;

use super::cached_heads::CachedHeads;
use super::shared::Driver;
use crate::browser::caller::Caller;
use crate::browser::chromium::cdp;
use crate::browser::machine::{Command, Event, GateEvent, GateTicket, Want};
use crate::browser::sign_ins::SignIns;
use crate::failure::Failure;
use crate::pace::{Access, Poll, Turn, Waiter};

pub struct Gatekeeper {
    driver: Arc<Driver>,
    sign_ins: Arc<SignIns>,
    waiters: BTreeMap<GateTicket, Waiting>,
    turns: BTreeMap<GateTicket, Turn>,
    alarm: Option<Instant>,
    cached_heads: CachedHeads,
}

struct Waiting {
    waiter: Waiter,
    next_poll: Instant,
    /// Who has been told of the wait.
    audience: Option<Arc<Caller>>,
}

impl Gatekeeper {
    pub fn new(driver: Arc<Driver>, sign_ins: Arc<SignIns>) -> Self {
        let (waiters, turns, alarm, cached_heads) = Default::default();
        Self { driver, sign_ins, waiters, turns, alarm, cached_heads }
    }

    /// Runs until it is dismissed. Its waiters and turns end with it.
    pub fn run(mut self, commands: &Receiver<Option<Command>>) {
        loop {
            let next = self.waiters.values().map(|it| it.next_poll).chain(self.alarm).min();
            let patience =
                next.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
            // Commands come first, since one of them may be the news of a block.
            match commands.recv_timeout(patience) {
                Ok(Some(command)) => self.carry_out(command),
                Err(RecvTimeoutError::Timeout) => self.attend_to_time(),
                Ok(None) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn attend_to_time(&mut self) {
        let now = Instant::now();
        if self.alarm.take_if(|alarm| *alarm <= now).is_some() {
            self.driver.feed(Event::Alarm);
        }
        let due = self.waiters.iter().filter(|(_, waiting)| waiting.next_poll <= now);
        if let Some((&ticket, _)) = due.min_by_key(|(_, waiting)| waiting.next_poll) {
            self.poll(ticket);
        }
    }

    fn carry_out(&mut self, command: Command) {
        match command {
            Command::Queue { ticket, url, want, verb } => {
                let gate = self.driver.gate(verb);
                let waiter = match want {
                    Want::Deadline => gate.enter(&url, Access::Part),
                    Want::Load { method, after } => {
                        match after.and_then(|it| self.turns.remove(&it)) {
                            Some(turn) => Waiter::after(turn, &url, &method),
                            None => gate.enter_load(&url, &method),
                        }
                    }
                };
                let waiting = Waiting { waiter, next_poll: Instant::now(), audience: None };
                self.waiters.insert(ticket, waiting);
                self.poll(ticket);
            }
            Command::Finish(ticket) => drop(self.turns.remove(&ticket)),
            Command::GiveBack(ticket) => {
                self.stop_waiting(ticket);
                if let Some(turn) = self.turns.remove(&ticket) {
                    turn.give_back();
                }
            }
            Command::Record { request, url, mut head, turn, verb } => {
                if self.cached_heads.has(&url, &head) {
                    head.headers.clear();
                }
                let headers = head.headers.iter().map(|(name, value)| (name, value));
                let verdict = match turn.and_then(|turn| self.turns.get_mut(&turn)) {
                    Some(turn) => turn.record(head.status, headers),
                    None => self.driver.gate(verb).record(&url, head.status, headers),
                };
                if verdict.pause.is_some() {
                    self.cached_heads.remember(&url, &head);
                }
                self.driver.feed(Event::Gate(GateEvent::Recorded(request, verdict)));
            }
            Command::Send { request, url, is_load, pauses_response } => {
                self.send(request, &url, is_load, pauses_response);
            }
            Command::DeliverDocument(request, url) => match self.sign_ins.lend_storage(&url) {
                Ok(()) => self.driver.deliver(&request),
                Err(error) => self.fail(request, &error),
            },
            Command::WakeAt(time) => self.alarm = Some(time),
            // The driver has carried these out itself.
            Command::Deliver(_)
            | Command::DeliverAsDownload(..)
            | Command::Abort(_)
            | Command::AnswerDialog { .. }
            | Command::SetSockets { .. }
            | Command::StopTracing(_) => {}
        }
    }

    fn poll(&mut self, ticket: GateTicket) {
        let Some(waiting) = self.waiters.get_mut(&ticket) else { return };
        let news = match waiting.waiter.poll() {
            Ok(Poll::Pending(wait)) => {
                waiting.next_poll = Instant::now() + wait.poll_in;
                self.driver.feed(Event::Gate(GateEvent::Held(ticket)));
                let audience = self.driver.read(|machine| machine.audience_of(ticket));
                waiting.audience = audience.and_then(|verb| self.driver.caller(verb));
                return waiting.audience.iter().for_each(|caller| caller.show_wait(wait.clone()));
            }
            Ok(Poll::Ready(turn)) => {
                self.turns.insert(ticket, turn);
                GateEvent::Granted(ticket)
            }
            Err(refusal) => GateEvent::Refused(ticket, Failure::from(&refusal.into())),
        };
        self.stop_waiting(ticket);
        self.driver.feed(Event::Gate(news));
    }

    fn stop_waiting(&mut self, ticket: GateTicket) {
        if let Some(Waiting { audience: Some(caller), .. }) = self.waiters.remove(&ticket) {
            caller.end_wait();
        }
    }

    fn send(&self, request: String, url: &Url, is_load: bool, pauses_response: bool) {
        // After the wait, so that a sign-in or sign-out meanwhile counts.
        if let Err(error) = self.sign_ins.lend_cookies(url, is_load) {
            return self.fail(request, &error);
        }
        let driver = Arc::clone(&self.driver);
        let call = cdp!(Fetch::ContinueRequest {"requestId": request, "interceptResponse": pauses_response});
        self.driver.pipe.request(None, call, move |reply| {
            if reply.is_refusal() {
                driver.feed(Event::Unsent(request, None));
            }
        });
    }

    fn fail(&self, request: String, error: &anyhow::Error) {
        self.driver.feed(Event::Unsent(request.clone(), Some(error.into())));
        self.driver.abort(&request);
    }
}
