//! What the server sends.

use std::mem;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::message::RpcError;
use crate::output;
use crate::sync::Guarded;

/// The replies to one line. They are sent when the last of its requests lets go of them, since a
/// batch, which the 2025-03-26 revision allows, is answered in one piece.
pub struct Replies {
    is_batch: bool,
    gathered: Mutex<Vec<Value>>,
}

impl Replies {
    pub fn new(is_batch: bool) -> Arc<Self> {
        Arc::new(Self { is_batch, gathered: Mutex::default() })
    }

    pub fn add(&self, id: &Value, outcome: Result<Value, RpcError>) {
        let mut reply = json!({"jsonrpc": "2.0"});
        // Unlike plain JSON-RPC, the protocol has no null id.
        if !id.is_null() {
            reply["id"] = id.clone();
        }
        match outcome {
            Ok(result) => reply["result"] = result,
            Err(error) => reply["error"] = json!(error),
        }
        self.gathered.guard().push(reply);
    }
}

impl Drop for Replies {
    fn drop(&mut self) {
        match &mem::take(&mut *self.gathered.guard())[..] {
            [] => {}
            [reply] if !self.is_batch => send(reply),
            replies => send(&replies),
        }
    }
}

pub fn notify(method: &str, params: Value) {
    send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
}

fn send(message: &impl serde::Serialize) {
    // A client that has gone has closed our input too, and that ends the server.
    let _ = output::print_json(message);
}
