//! The DevTools protocol over `--remote-debugging-pipe`: JSON messages that end in a zero byte.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Read};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::json;

use super::message::{Call, CallError, Message, Reply};
use super::outbox::Outbox;
use crate::sync::Guarded;
use crate::text::input;

type Callback = Box<dyn FnOnce(Reply) + Send>;

pub struct Pipe {
    outbox: Outbox,
    next_id: AtomicU32,
    /// `None` once the browser has gone.
    awaited: Mutex<Option<HashMap<u32, Callback>>>,
}

impl Pipe {
    pub(super) fn new(writer: PipeWriter) -> Self {
        let awaited = Mutex::new(Some(HashMap::new()));
        Self { outbox: Outbox::new(writer), next_id: AtomicU32::new(1), awaited }
    }

    /// Sends a call whose reply doesn't matter. It never blocks.
    pub fn send(&self, session: Option<&str>, call: Call) {
        self.request(session, call, drop);
    }

    /// Calls, and waits for `limit` at most. The reader's thread must not do this.
    pub fn ask<T: DeserializeOwned>(
        &self,
        session: Option<&str>,
        call: Call,
        limit: Duration,
    ) -> Result<T, CallError> {
        let (sender, receiver) = mpsc::channel();
        self.request(session, call, move |reply| drop(sender.send(reply)));
        receiver.recv_timeout(limit).map_err(|_| CallError::Silent)?.read()
    }

    /// `then` runs on the reader's thread, in order with the events.
    pub fn request(
        &self,
        session: Option<&str>,
        call: Call,
        then: impl FnOnce(Reply) + Send + 'static,
    ) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut message = json!({"id": id, "method": call.method});
        message["params"] = call.params;
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        let mut awaited = self.awaited.guard();
        let Some(callbacks) = awaited.as_mut() else {
            drop(awaited);
            return then(Reply(Err(CallError::Gone)));
        };
        callbacks.insert(id, Box::new(then));
        drop(awaited);
        self.outbox.send(format!("{message}\0").into());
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
            if let Some(callback) = callback {
                callback(message.into_reply());
            }
        }
        let abandoned = self.awaited.guard().take().into_iter().flatten();
        abandoned.for_each(|(_, callback)| callback(Reply(Err(CallError::Gone))));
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
