//! The machine, as its threads share it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::browser::caller::Caller;
use crate::browser::chromium::{Call, Options, Pipe, cdp};
use crate::browser::machine::{Command, Event, Head, Machine, VerbEvent, VerbId};
use crate::pace::Gate;
use crate::sync::Guarded;

pub struct Driver {
    pub pipe: Arc<Pipe>,
    pub options: Options,
    /// Where Chromium puts a file until it is whole.
    pub downloads: PathBuf,
    machine: Mutex<Machine>,
    changed: Condvar,
    /// Apart from `changed`, so that a thread which waits only for the end sleeps through the rest.
    ended: Condvar,
    callers: Mutex<Callers>,
    /// The commands that touch a file, and so are the gatekeeper's. `None` dismisses it.
    slow_commands: mpsc::Sender<Option<Command>>,
}

struct Callers {
    verbs_begun: u64,
    running: HashMap<VerbId, Arc<Caller>>,
    /// For requests that come while no verb is running.
    lasting_gate: Gate,
}

impl Driver {
    pub fn new(
        pipe: Arc<Pipe>,
        options: Options,
        downloads: PathBuf,
        lasting_gate: Gate,
    ) -> (Arc<Self>, mpsc::Receiver<Option<Command>>) {
        let (slow_commands, inbox) = mpsc::channel();
        let machine = Mutex::new(Machine::new(options.headed, Instant::now()));
        let callers = Mutex::new(Callers { verbs_begun: 0, running: HashMap::new(), lasting_gate });
        let (changed, ended) = Default::default();
        (
            Arc::new(Self {
                pipe,
                options,
                downloads,
                machine,
                changed,
                ended,
                callers,
                slow_commands,
            }),
            inbox,
        )
    }

    /// Never waits for anything but the machine. Its lock keeps the commands in order.
    pub fn feed(&self, event: Event) {
        let mut machine = self.machine.guard();
        for command in machine.on(event, Instant::now()) {
            match command {
                Command::Deliver(request) => self.deliver(&request),
                Command::DeliverAsDownload(request, head) => {
                    self.deliver_as_download(&request, head)
                }
                Command::Abort(request) => self.abort(&request),
                Command::AnswerDialog { session, accepts, text } => self.pipe.send(
                    Some(&session),
                    cdp!(Page::HandleJavaScriptDialog {
                        "accept": accepts,
                        "promptText": text.unwrap_or_default(),
                    }),
                ),
                Command::StopTracing(session) => {
                    self.pipe.send(Some(&session), cdp!(Debugger::Disable))
                }
                Command::SetSockets { session, work } => self.set_sockets(&session, work),
                slow => drop(self.slow_commands.send(Some(slow))),
            }
        }
        if machine.has_ended {
            self.ended.notify_all();
        }
        drop(machine);
        self.changed.notify_all();
    }

    pub fn await_end(&self, limit: Duration) -> bool {
        let waited = self.ended.wait_timeout_while(self.machine.guard(), limit, |it| !it.has_ended);
        waited.unwrap_or_else(PoisonError::into_inner).0.has_ended
    }

    pub fn deliver(&self, request: &str) {
        self.pipe.send(None, cdp!(Fetch::ContinueRequest {"requestId": request}));
    }

    fn deliver_as_download(&self, request: &str, Head { status, mut headers }: Head) {
        headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-disposition"));
        headers.push(("Content-Disposition".into(), "attachment".into()));
        let headers: Vec<_> =
            headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        let delivery = cdp!(Fetch::ContinueResponse {
            "requestId": request, "responseCode": status, "responseHeaders": headers,
        });
        self.pipe.send(None, delivery);
    }

    fn set_sockets(&self, session: &str, work: bool) {
        let offline = |scheme| {
            json!({
                "urlPattern": format!("{scheme}://*:*/*"), "offline": true,
                "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1,
            })
        };
        let rules = if work { Vec::new() } else { ["ws", "wss"].map(offline).into() };
        // headless_chrome doesn't know this method yet.
        let method = "Network.emulateNetworkConditionsByRule";
        let params = json!({"matchedNetworkConditions": rules});
        self.pipe.send(Some(session), Call { method, params });
    }

    /// `Aborted` leaves the old page in its tab, where other reasons put an error page.
    pub fn abort(&self, request: &str) {
        let abort = cdp!(Fetch::FailRequest {"requestId": request, "errorReason": "Aborted"});
        self.pipe.send(None, abort);
    }

    pub fn dismiss_gatekeeper(&self) {
        let _ = self.slow_commands.send(None);
    }

    pub fn read<T>(&self, look: impl FnOnce(&Machine) -> T) -> T {
        look(&self.machine.guard())
    }

    /// Sleeps for as long as `time_left` says, asking it again whenever something changes.
    pub fn sleep(&self, mut time_left: impl FnMut(&Machine) -> Duration) {
        let mut machine = self.machine.guard();
        loop {
            let left = time_left(&machine);
            if left.is_zero() {
                return;
            }
            let woken = self.changed.wait_timeout(machine, left);
            machine = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Has the sleepers look again, after a change outside the machine.
    pub fn wake(&self) {
        drop(self.machine.guard());
        self.changed.notify_all();
    }

    pub fn begin_verb(&self, caller: &Arc<Caller>, beginning: VerbEvent) -> VerbId {
        let mut callers = self.callers.guard();
        callers.verbs_begun += 1;
        let id = VerbId(callers.verbs_begun);
        callers.running.insert(id, Arc::clone(caller));
        callers.lasting_gate = caller.lasting_gate();
        drop(callers);
        self.feed(Event::Verb(id, beginning));
        id
    }

    pub fn end_verb(&self, id: VerbId) {
        self.feed(Event::Verb(id, VerbEvent::Ended));
        self.callers.guard().running.remove(&id);
    }

    pub fn cancel(&self, caller: &Arc<Caller>) {
        caller.cancel();
        let callers = self.callers.guard();
        let running = callers.running.iter().find(|(_, other)| Arc::ptr_eq(other, caller));
        let id = running.map(|(id, _)| *id);
        drop(callers);
        id.into_iter().for_each(|id| self.feed(Event::Verb(id, VerbEvent::GaveUp)));
    }

    pub fn caller(&self, verb: VerbId) -> Option<Arc<Caller>> {
        self.callers.guard().running.get(&verb).cloned()
    }

    /// The gate under the verb's settings, for as long as the verb runs.
    pub fn gate(&self, verb: Option<VerbId>) -> Gate {
        let callers = self.callers.guard();
        let caller = verb.and_then(|verb| callers.running.get(&verb));
        caller.map_or(&callers.lasting_gate, |caller| &caller.gate).clone()
    }
}
