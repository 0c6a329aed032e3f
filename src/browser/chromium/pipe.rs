//! The DevTools protocol over `--remote-debugging-pipe`: JSON messages that end in a zero byte.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{error, fmt};

use anyhow::{Context, Result, anyhow};
use headless_chrome::protocol::cdp::types::Method;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::sync::Guarded;
use crate::text::input;

/// For calls to the browser itself, which no page can hold up.
const BROWSER_TIMEOUT: Duration = Duration::from_secs(60);

pub type SessionId = String;
/// A tab's id is also that of its top frame.
pub type FrameId = String;

/// A command with nothing set, for `Navigate { url, ..blank() }`. The protocol's types have no
/// `Default`, but their fields have defaults.
pub fn blank<M: DeserializeOwned>() -> M {
    serde_json::from_str("{}").expect("the command has a field without a default")
}

/// As [`blank`], for a command with one field that has no default.
pub fn blank_but<M: DeserializeOwned>(field: &str, value: &str) -> M {
    serde_json::from_value(serde_json::json!({field: value}))
        .expect("the command needs another field")
}

/// The browser's own words for why a command failed.
#[derive(Debug, Deserialize)]
pub struct Refused {
    pub message: String,
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the browser said: {}", self.message)
    }
}

impl error::Error for Refused {}

/// A reply, to be read as only the fields that are needed: the typed ones lag behind Chromium.
pub struct Reply(Result<Box<RawValue>>);

impl Reply {
    pub fn read<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_str(self.0?.get()).context("the browser's reply made no sense")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    id: Option<u32>,
    #[serde(default)]
    pub method: &'a str,
    pub session_id: Option<&'a str>,
    #[serde(borrow, alias = "result")]
    params: Option<&'a RawValue>,
    error: Option<Refused>,
}

impl Message<'_> {
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params?.get()).ok()
    }
}

type Callback = Box<dyn FnOnce(Reply) + Send>;

pub struct Pipe {
    writer: Mutex<PipeWriter>,
    next_id: AtomicU32,
    /// `None` once the browser has gone.
    awaited: Mutex<Option<HashMap<u32, Callback>>>,
}

fn gone() -> Reply {
    Reply(Err(anyhow!("the browser has crashed or was closed")))
}

impl Pipe {
    pub(super) fn new(writer: PipeWriter) -> Self {
        Self {
            writer: Mutex::new(writer),
            next_id: AtomicU32::new(1),
            awaited: Mutex::new(Some(HashMap::new())),
        }
    }

    /// Sends a command whose reply doesn't matter. It never blocks on the browser's work.
    pub fn send<M: Method + Serialize>(&self, session: Option<&str>, method: M) {
        self.request(session, M::NAME, &method, |_| ());
    }

    /// Calls the browser itself, and waits. The reader's thread must not do this.
    pub fn call<M: Method + Serialize>(&self, method: M) -> Result<()> {
        self.ask::<serde::de::IgnoredAny>(M::NAME, &method).map(drop)
    }

    pub fn ask<T: DeserializeOwned>(&self, name: &str, params: &impl Serialize) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        self.request(None, name, params, move |reply| drop(sender.send(reply)));
        receiver.recv_timeout(BROWSER_TIMEOUT).ok().context("the browser does not answer")?.read()
    }

    pub fn request(
        &self,
        session: Option<&str>,
        name: &str,
        params: &impl Serialize,
        then: impl FnOnce(Reply) + Send + 'static,
    ) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut message = serde_json::json!({"id": id, "method": name});
        // A command without parameters serialises as null, which Chromium refuses.
        if let Ok(params @ serde_json::Value::Object(_)) = serde_json::to_value(params) {
            message["params"] = params;
        }
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        let mut awaited = self.awaited.guard();
        let Some(callbacks) = awaited.as_mut() else {
            drop(awaited);
            return then(gone());
        };
        callbacks.insert(id, Box::new(then));
        drop(awaited);
        // If the browser has gone, the reader is about to find out and tell everyone.
        let _ = self.writer.guard().write_all(format!("{message}\0").as_bytes());
    }

    /// Delivers replies and events, in order, until the browser has gone.
    pub fn read(&self, messages: PipeReader, mut on_event: impl FnMut(Message)) {
        let mut messages = BufReader::with_capacity(64 << 10, messages);
        loop {
            let mut bytes = Vec::new();
            let _ = messages.by_ref().take(input::LIMIT).read_until(0, &mut bytes);
            if bytes.pop() != Some(0) {
                break;
            }
            mend_surrogates(&mut bytes);
            let text = String::from_utf8_lossy(&bytes);
            let Ok(message) = serde_json::from_str::<Message>(&text) else { continue };
            let Some(id) = message.id else {
                on_event(message);
                continue;
            };
            let callback =
                self.awaited.guard().as_mut().and_then(|callbacks| callbacks.remove(&id));
            let result = message.params.map(RawValue::to_owned).context("an empty reply");
            if let Some(callback) = callback {
                callback(Reply(message.error.map_or(result, |refused| Err(refused.into()))));
            }
        }
        let abandoned = self.awaited.guard().take();
        abandoned.into_iter().flatten().for_each(|(_, callback)| callback(gone()));
    }
}

/// A page's strings may hold half a surrogate pair, which serde_json refuses. It becomes U+FFFD.
fn mend_surrogates(json: &mut [u8]) {
    let half = |json: &[u8], at: usize| match json.get(at..at + 6)? {
        [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => Some(true),
        [b'\\', b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', ..] => Some(false),
        _ => None,
    };
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        match (half(json, at), half(json, at + 6)) {
            (Some(true), Some(false)) => at += 10,
            (Some(_), _) => json[at..at + 6].copy_from_slice(b"\\ufffd"),
            (None, _) => {}
        }
        at += 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_half_pairs_are_mended() {
        let mut json = br#""\ud83d\ude00 \ud83d \ude00\ud83d\ud83d\ude00 \\ud83d""#.to_vec();
        mend_surrogates(&mut json);
        let text: String = serde_json::from_slice(&json).unwrap();
        assert_eq!(text, "😀 \u{fffd} \u{fffd}\u{fffd}😀 \\ud83d");
    }
}
