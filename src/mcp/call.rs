//! One call of a tool: its time limit, its progress, its cancellation and its result.
//!
//! The tool works on a thread of its own and reports to another, which answers on time even if the
//! tool is stuck on a silent server.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::{Value, json};

use super::reply;
use crate::failure::Failure;
use crate::sync::Guarded;
use crate::text::duration::show;

/// Clients give up after about a minute.
pub const CALL_LIMIT: Duration = Duration::from_secs(50);
/// Nothing starts later, so that what is sent has time to be answered.
pub const LAST_START: Duration = Duration::from_secs(45);
/// A tool that is stopped has half of this to say how far it got.
const WIND_DOWN: Duration = Duration::from_secs(1);
const PROGRESS_EVERY: Duration = Duration::from_secs(1);

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Content {
    Text { text: String },
    Image { data: String, mime_type: String },
}

enum Update {
    /// For about this much longer, and why.
    Waiting(Duration, String),
    Content(Content),
    Ended(Result<(), Failure>),
}

pub struct ToolCall {
    began: Instant,
    updates: Sender<Update>,
    stop: Mutex<Stop>,
}

#[derive(Default)]
struct Stop {
    why: Option<Failure>,
    /// Ends what the tool is doing now.
    interrupt: Option<Box<dyn FnOnce() + Send>>,
}

/// The side of a call that faces the client.
pub struct Watcher {
    call: Arc<ToolCall>,
    updates: Receiver<Update>,
    progress_token: Option<Value>,
    last_progress: Option<Instant>,
}

impl ToolCall {
    pub(super) fn begin(progress_token: Option<Value>) -> (Arc<Self>, Watcher) {
        let (sender, updates) = mpsc::channel();
        let call =
            Arc::new(Self { began: Instant::now(), updates: sender, stop: Mutex::default() });
        (Arc::clone(&call), Watcher { call, updates, progress_token, last_progress: None })
    }

    /// An error once nothing more may be started.
    pub fn go_on(&self) -> Result<()> {
        if self.began.elapsed() > LAST_START {
            self.stop(out_of_time());
        }
        self.why_stopped().map_or(Ok(()), |why| Err(why.into()))
    }

    pub fn why_stopped(&self) -> Option<Failure> {
        self.stop.guard().why.clone()
    }

    /// Replaces any earlier `interrupt`. Ask [`Self::go_on`] afterwards, in case it came too late.
    pub fn on_stop(&self, interrupt: impl FnOnce() + Send + 'static) {
        self.stop.guard().interrupt = Some(Box::new(interrupt));
    }

    /// Never blocks, so a thread that serves the gate may call it. Zero is for a wait of unknown length.
    pub fn waits(&self, remaining: Duration, why: String) {
        self.tell(Update::Waiting(remaining, why));
    }

    pub fn add(&self, content: Content) {
        self.tell(Update::Content(content));
    }

    pub fn say(&self, text: impl Into<String>) {
        self.add(Content::Text { text: text.into() });
    }

    pub(super) fn end(&self, done: Result<()>) {
        self.tell(Update::Ended(done.map_err(|error| Failure::from(&error))));
    }

    pub(super) fn stop(&self, why: Failure) {
        let mut stop = self.stop.guard();
        stop.why.get_or_insert(why);
        let interrupt = stop.interrupt.take();
        drop(stop);
        interrupt.into_iter().for_each(|interrupt| interrupt());
    }

    fn tell(&self, update: Update) {
        // After the answer nobody listens.
        let _ = self.updates.send(update);
    }
}

impl Watcher {
    /// Blocks until the tool has ended or the time is up, and gives the call's result.
    pub fn result(mut self) -> Value {
        let mut content = Vec::new();
        let outcome = self.gather(&mut content, CALL_LIMIT - WIND_DOWN).or_else(|| {
            self.call.stop(out_of_time());
            self.gather(&mut content, CALL_LIMIT - WIND_DOWN / 2)
        });
        let failure = outcome.map_or_else(|| self.call.why_stopped(), Result::err);
        // It holds the call, which would never be freed.
        self.call.stop.guard().interrupt = None;
        let text = match &failure {
            Some(Failure { message, retry_at: Some(time), .. }) => {
                Some(format!("error: {message}\nretry_at: {time}"))
            }
            Some(failure) => Some(format!("error: {failure}")),
            None => content.is_empty().then(|| "done".into()),
        };
        content.extend(text.map(|text| Content::Text { text }));
        json!({"content": content, "isError": failure.is_some()})
    }

    /// How the tool ended, or `None` if it is still at work when the call is `until` old.
    fn gather(
        &mut self,
        content: &mut Vec<Content>,
        until: Duration,
    ) -> Option<Result<(), Failure>> {
        loop {
            match self.updates.recv_timeout(until.checked_sub(self.call.began.elapsed())?).ok()? {
                Update::Waiting(remaining, why) => self.on_wait(remaining, &why),
                Update::Content(more) => content.push(more),
                Update::Ended(outcome) => return Some(outcome),
            }
        }
    }

    fn on_wait(&mut self, remaining: Duration, why: &str) {
        let elapsed = self.call.began.elapsed();
        let turn = elapsed.saturating_add(remaining);
        if turn > LAST_START && !remaining.is_zero() {
            let problem = format!("stopped, as a call can't last that long: {why}");
            return self.call.stop(Failure::postponed(problem, SystemTime::now() + remaining));
        }
        let is_due = self.last_progress.is_none_or(|last| last.elapsed() >= PROGRESS_EVERY);
        let is_wanted = is_due && self.call.why_stopped().is_none();
        if let Some(token) = self.progress_token.as_ref().filter(|_| is_wanted) {
            self.last_progress = Some(Instant::now());
            let mut progress = json!({
                "progressToken": token,
                "progress": elapsed.as_secs_f64(),
                "message": why,
            });
            if !remaining.is_zero() {
                progress["total"] = turn.as_secs_f64().into();
            }
            reply::notify("notifications/progress", progress);
        }
    }
}

fn out_of_time() -> Failure {
    Failure::from(&anyhow!("stopped, as a call returns within {}", show(CALL_LIMIT)))
}
