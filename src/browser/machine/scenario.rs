//! Plays a trace of events to the machine, with a stand-in for the gate and a clock of its own.
//!
//! A request is named by its path, and a tab by its session. What the machine commands is logged as
//! short lines, such as `send /a`.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use url::Url;

use super::command::{Command, Want};
use super::event::{Event, GateEvent, NetworkEvent, PageEvent, VerbEvent};
use super::ids::{GateTicket, VerbId};
use super::request::{Author, Head, Request, RequestStart, ResourceKind};
use super::state::Machine;
use super::tab::Tab;
use super::verb::{ActiveVerb, Dialogs};
use crate::pace::{Cause, Origin, Pause, Trigger, Verdict};

pub const TAB: &str = "tab";

pub struct Scenario {
    pub machine: Machine,
    pub now: Instant,
    alarm: Option<Instant>,
    /// Whether the gate holds what needs a turn, and whether it holds everything.
    pub is_in_gap: bool,
    pub is_paused: bool,
    /// The path of each ticket, and for a waiter whether it needs a turn.
    pub waiters: BTreeMap<GateTicket, (String, bool)>,
    pub turns: BTreeMap<GateTicket, (String, bool)>,
    requests: BTreeMap<String, Request>,
    log: Vec<String>,
}

/// A path is on example.com.
pub fn url(text: &str) -> Url {
    Url::parse("https://example.com").and_then(|base| base.join(text)).unwrap()
}

impl Scenario {
    /// One tab, at rest on example.com.
    pub fn new() -> Self {
        let now = Instant::now();
        let (waiters, turns, requests, log) = Default::default();
        let (machine, alarm, is_in_gap, is_paused) = (Machine::new(false, now), None, false, false);
        let mut scenario =
            Self { machine, now, alarm, is_in_gap, is_paused, waiters, turns, requests, log };
        scenario.open(TAB, None).page(TAB, PageEvent::Committed(TAB.into(), url("/")));
        scenario
    }

    pub fn feed(&mut self, event: Event) -> &mut Self {
        let mut events = VecDeque::from([event]);
        while let Some(event) = events.pop_front() {
            for command in self.machine.on(event, self.now) {
                events.extend(self.carry_out(command).map(Event::Gate));
            }
        }
        self
    }

    fn carry_out(&mut self, command: Command) -> Option<GateEvent> {
        match command {
            Command::Queue { ticket, url, want, .. } => {
                let shared = match want {
                    Want::Load { after, .. } => Some(after.and_then(|it| self.turns.remove(&it))),
                    Want::Deadline => None,
                };
                let path = url.path().to_owned();
                match &shared {
                    Some(Some(_)) => self.log.push(format!("share {path}")),
                    Some(None) => self.log.push(format!("queue {path}")),
                    None => {}
                }
                self.waiters.insert(ticket, (path, shared.is_some()));
                let is_held = self.is_paused || (self.is_in_gap && shared == Some(None));
                return Some(if is_held { GateEvent::Held(ticket) } else { self.grant(ticket) });
            }
            Command::Finish(ticket) => self.end(ticket, "finish"),
            Command::GiveBack(ticket) => self.end(ticket, "give back"),
            Command::Record { request, url, head: Head { status, .. }, .. } => {
                self.is_paused |= status == 429;
                return Some(GateEvent::Recorded(request, verdict(url, status)));
            }
            Command::Send { request, .. } => self.log.push(format!("send {request}")),
            Command::Abort(request) => self.log.push(format!("abort {request}")),
            Command::AnswerDialog { accepts, .. } => self.log.push(format!("accept {accepts}")),
            Command::WakeAt(time) => self.alarm = Some(time),
            Command::Deliver(_)
            | Command::DeliverDocument(..)
            | Command::DeliverAsDownload(..)
            | Command::SetSockets { .. }
            | Command::StopTracing(_) => {}
        }
        None
    }

    fn grant(&mut self, ticket: GateTicket) -> GateEvent {
        self.turns.extend(self.waiters.remove_entry(&ticket));
        GateEvent::Granted(ticket)
    }

    fn end(&mut self, ticket: GateTicket, how: &str) {
        if let Some((path, true)) = self.waiters.remove(&ticket).or(self.turns.remove(&ticket)) {
            self.log.push(format!("{how} {path}"));
        }
    }

    /// Ends any pause, and lets the first waiter through.
    pub fn let_one_through(&mut self) -> &mut Self {
        self.is_paused = false;
        let Some(&first) = self.waiters.keys().next() else { return self };
        let granted = self.grant(first);
        self.feed(Event::Gate(granted))
    }

    pub fn wait(&mut self, millis: u64) -> &mut Self {
        let end = self.now + Duration::from_millis(millis);
        while let Some(alarm) = self.alarm.take_if(|alarm| *alarm <= end) {
            self.now = self.now.max(alarm);
            self.feed(Event::Alarm);
        }
        self.now = end;
        self
    }

    pub fn open(&mut self, tab: &str, opener: Option<&str>) -> &mut Self {
        self.feed(Event::TabOpened {
            tab: tab.into(),
            session: tab.into(),
            opener: opener.map(Into::into),
        })
    }

    pub fn page(&mut self, tab: &str, event: PageEvent) -> &mut Self {
        self.feed(Event::Page(tab.into(), event))
    }

    pub fn network(&mut self, event: NetworkEvent) -> &mut Self {
        self.feed(Event::Network(TAB.into(), event))
    }

    pub fn verb(&mut self, number: u64, event: VerbEvent) -> &mut Self {
        self.feed(Event::Verb(VerbId(number), event))
    }

    /// A verb asks for its site's turn, and acts.
    pub fn act(&mut self, number: u64) -> &mut Self {
        self.verb(number, VerbEvent::Began { drives: true })
            .verb(number, VerbEvent::Claims { url: url("/action"), method: "ACTION" });
        while self.active(number).has_unmet_claim() {
            self.let_one_through();
        }
        self.verb(number, VerbEvent::Acts(Dialogs::Cancel))
    }

    pub fn pause(
        &mut self,
        frame: &str,
        kind: ResourceKind,
        text: &str,
        last_hop: Option<&str>,
    ) -> &mut Self {
        let request = Request {
            id: text.into(),
            network_id: Some(text.into()),
            frame: frame.into(),
            kind,
            method: "GET".into(),
            url: url(text),
            is_authorized: text.starts_with("//api."),
            redirected_from: last_hop.map(Into::into),
        };
        self.requests.insert(text.into(), request.clone());
        self.feed(Event::Paused(request))
    }

    pub fn load(&mut self, tab: &str, text: &str) -> &mut Self {
        self.pause(tab, ResourceKind::Document, text, None)
    }

    pub fn report(&mut self, kind: ResourceKind, text: &str, author: Author) -> &mut Self {
        let start =
            RequestStart { id: text.into(), frame: TAB.into(), url: url(text), kind, author };
        self.network(NetworkEvent::Started(start))
    }

    pub fn call(&mut self, text: &str) -> &mut Self {
        self.report(ResourceKind::Fetch, text, Author::Page).pause(
            TAB,
            ResourceKind::Xhr,
            text,
            None,
        )
    }

    pub fn answer(&mut self, text: &str, status: u16) -> &mut Self {
        let request = self.requests[text].clone();
        self.feed(Event::Answered(request, Ok(Head { status, headers: Vec::new() })))
    }

    pub fn tab(&self) -> &Tab {
        self.machine.tab(TAB).unwrap()
    }

    pub fn active(&self, number: u64) -> &ActiveVerb {
        self.machine.verb(VerbId(number)).unwrap()
    }

    pub fn take_log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.log)
    }

    /// Checks what has been commanded since the last check.
    #[track_caller]
    pub fn saw(&mut self, expected: &str) -> &mut Self {
        assert_eq!(self.take_log().join(", "), expected);
        self
    }
}

fn verdict(url: Url, status: u16) -> Verdict {
    let cause = Cause { status, trigger: Trigger::RetryAfter };
    let pause = (status == 429).then(|| Pause { origin: Origin::of(&url), cause, until: None });
    Verdict { url, status, redirects: status == 302, sign_in: false, pause }
}
