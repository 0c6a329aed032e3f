//! The thread that reads Chromium's pipe. It never waits.

use std::io::PipeReader;
use std::sync::Arc;

use serde_json::{Value, json};

use super::network_events::{self, Paused};
use super::page_events;
use super::shared::Driver;
use crate::browser::chromium::{Call, Message, cdp};
use crate::browser::machine::Event;
use crate::browser::sign_ins::SignIns;
use crate::text::address;

const WATCHER: &str = concat!(
    "(() => {",
    include_str!("../page/watcher/ledger.js"),
    include_str!("../page/watcher/timers.js"),
    include_str!("../page/watcher/jobs.js"),
    include_str!("../page/watcher/messages.js"),
    include_str!("../page/watcher/drawing.js"),
    include_str!("../page/watcher/notes.js"),
    include_str!("../page/watcher/events.js"),
    include_str!("../page/watcher/rest.js"),
    "})()"
);

pub struct EventReader {
    driver: Arc<Driver>,
    sign_ins: Arc<SignIns>,
    last_challenged: String,
}

/// Has every target of these kinds attached, and paused until it has been set up.
pub fn attach_to_all(kinds: &[&str]) -> Call {
    let filter: Vec<_> = kinds.iter().map(|kind| json!({"type": kind})).collect();
    cdp!(Target::SetAutoAttach {
        "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter,
    })
}

impl EventReader {
    pub fn new(driver: Arc<Driver>, sign_ins: Arc<SignIns>) -> Self {
        Self { driver, sign_ins, last_challenged: String::new() }
    }

    pub fn run(mut self, messages: PipeReader) {
        let driver = Arc::clone(&self.driver);
        driver.pipe.read(messages, |message| {
            self.event_of(&message).into_iter().for_each(|event| driver.feed(event));
        });
        driver.feed(Event::Ended);
    }

    /// Deals with what is no business of the machine's, and translates the rest.
    fn event_of(&mut self, message: &Message) -> Option<Event> {
        match message.method.split_once('.')? {
            ("Fetch", "requestPaused") => self.on_paused(message),
            ("Fetch", "authRequired") => {
                self.answer_challenge(&message.read()?);
                None
            }
            ("Target", "attachedToTarget") => {
                self.set_up(message.session_id, &message.read()?);
                None
            }
            ("Network", name) => {
                let event = network_events::translate(name, message)?;
                Some(Event::Network(message.session_id.into(), event))
            }
            ("DOMStorage", _) => {
                self.sign_ins.note_storage_change(message.read()?);
                None
            }
            ("Page" | "Target" | "Browser" | "Inspector", _) => page_events::translate(message),
            _ => None,
        }
    }

    fn on_paused(&self, message: &Message) -> Option<Event> {
        let Some(paused) = message.read::<Paused>() else {
            // What can't be understood can't be gated, and must not be left hanging.
            self.driver.abort(message.read::<Value>()?["requestId"].as_str()?);
            return None;
        };
        if self.sign_ins.is_blank_page(paused.url()) {
            let blank = cdp!(Fetch::FulfillRequest {
                "requestId": paused.request_id,
                "responseCode": 200,
                "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
                "body": "",
            });
            self.driver.pipe.send(None, blank);
            None
        } else if paused.evades_the_gate() || (paused.is_icon() && !self.driver.options.headed) {
            self.driver.abort(&paused.request_id);
            None
        } else {
            Some(paused.into_event())
        }
    }

    fn set_up(&self, parent: &str, attached: &Value) -> Option<()> {
        let (session, info) = (attached["sessionId"].as_str()?, &attached["targetInfo"]);
        let (id, kind, options) =
            (info["targetId"].as_str()?, info["type"].as_str()?, &self.driver.options);
        if !matches!(kind, "page" | "iframe" | "worker") {
            return None;
        }
        let send = |call| self.driver.pipe.send(Some(session), call);
        send(cdp!(Network::Enable {
            "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1,
        }));
        send(attach_to_all(&["iframe", "worker"]));
        if kind != "worker" {
            send(cdp!(Page::Enable));
            if options.jar.is_some() {
                send(cdp!(DOMStorage::Enable));
            }
        }
        if kind != "worker" && !options.is_for_person {
            send(
                cdp!(Page::AddScriptToEvaluateOnNewDocument {"source": WATCHER, "runImmediately": true}),
            );
        }
        if let Some(size) = options.fixed_viewport().filter(|_| kind == "page") {
            send(cdp!(Emulation::SetDeviceMetricsOverride {
                "width": size.width, "height": size.height, "deviceScaleFactor": 0, "mobile": false,
            }));
        }

        let (id, session) = (id.to_owned(), session.to_owned());
        self.driver.feed(if kind == "page" {
            Event::TabOpened { tab: id, session, opener: info["openerId"].as_str().map(Into::into) }
        } else {
            Event::ChildAttached {
                parent: parent.into(),
                session,
                frame: (kind == "iframe").then_some(id),
            }
        });
        // Only now, since the machine may have more to set up.
        send(cdp!(Runtime::RunIfWaitingForDebugger));
        Some(())
    }

    /// Gives a proxy the credentials of its URL. A site's own challenge is for a person to answer.
    fn answer_challenge(&mut self, challenge: &Value) {
        let (options, request) =
            (&self.driver.options, challenge["requestId"].as_str().unwrap_or_default());
        let url = challenge["request"]["url"].as_str().and_then(|url| url.parse().ok());
        let proxy = url.filter(|_| challenge["authChallenge"]["source"] == "Proxy");
        let proxy = proxy.and_then(|url| options.network.proxies.for_url(&url));
        // A second challenge for one request means that the credentials are wrong.
        let is_first = std::mem::replace(&mut self.last_challenged, request.into()) != request;
        let answer = match proxy.and_then(address::credentials).filter(|_| is_first) {
            Some((username, password)) => {
                json!({"response": "ProvideCredentials", "username": username, "password": password})
            }
            None if options.headed => json!({"response": "Default"}),
            None => json!({"response": "CancelAuth"}),
        };
        let answer =
            cdp!(Fetch::ContinueWithAuth {"requestId": request, "authChallengeResponse": answer});
        self.driver.pipe.send(None, answer);
    }
}
