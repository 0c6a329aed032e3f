//! The loop that reads requests. A tool's call gets threads of its own, so none delays another.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::{io, thread};

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

use super::call::ToolCall;
use super::era::{self, Era};
use super::message::{self, Malformed, Message, RpcError, is_id};
use super::reply::Replies;
use crate::failure::Failure;
use crate::sync::Guarded;
use crate::text::excerpt;

const MOST_CALLS: usize = 256;

pub type Job = Box<dyn FnOnce(&Arc<ToolCall>) -> Result<()> + Send>;

pub trait Tools {
    /// As `tools/list` gives them.
    fn list(&self) -> Value;

    /// `None` if there is no such tool. It is asked in the order of the requests, and must not block.
    fn job(&self, name: &str, arguments: Value) -> Option<Job>;
}

struct Server<T> {
    tools: T,
    /// The calls that have not been answered or cancelled, by their ids.
    calls: Arc<Mutex<HashMap<Value, Arc<ToolCall>>>>,
}

/// Serves until the client closes our input, and cancels whatever is left.
pub fn serve(tools: impl Tools) -> Result<()> {
    let server = Server { tools, calls: Arc::default() };
    let mut input = io::stdin().lock();
    let ended = loop {
        match message::read_line(&mut input) {
            Ok(Some(line)) if line.trim_ascii().is_empty() => {}
            Ok(Some(line)) => server.on_line(&line),
            ended => break ended,
        }
    };
    let ids: Vec<_> = server.calls.guard().keys().cloned().collect();
    ids.iter().for_each(|id| server.cancel(id));
    ended.map(drop).context("cannot read standard input")
}

impl<T: Tools> Server<T> {
    fn on_line(&self, line: &[u8]) {
        let (is_batch, messages) = match message::parse_line(line) {
            Ok(Value::Array(batch)) if !batch.is_empty() => {
                (true, batch.into_iter().map(Message::of).collect())
            }
            parsed => (false, vec![parsed.and_then(Message::of)]),
        };
        let replies = Replies::new(is_batch);
        for message in messages {
            match message {
                Ok(Message { id: Some(id), method, params }) => {
                    let outcome = self.on_request(&id, &method, params, &replies).transpose();
                    outcome.into_iter().for_each(|outcome| replies.add(&id, outcome));
                }
                Ok(Message { method, params, .. }) if method == "notifications/cancelled" => {
                    self.cancel(&params["requestId"]);
                }
                Ok(_) => {}
                Err(Malformed(id, error)) => replies.add(&id, Err(error)),
            }
        }
    }

    /// `None` if the reply comes later.
    fn on_request(
        &self,
        id: &Value,
        method: &str,
        params: Value,
        replies: &Arc<Replies>,
    ) -> Result<Option<Value>, RpcError> {
        let era = Era::of(method, &params)?;
        Ok(Some(match method {
            "initialize" => era::handshake(&params),
            "server/discover" => era.lasting_result(era::discovery()),
            "ping" => era.result(json!({})),
            "tools/list" => era.lasting_result(json!({"tools": self.tools.list()})),
            "tools/call" => return self.begin_call(id, era, params, replies).map(|()| None),
            _ => {
                let problem = format!("there is no method '{}'", excerpt(method));
                return Err(RpcError::new(RpcError::UNKNOWN_METHOD, problem));
            }
        }))
    }

    fn begin_call(
        &self,
        id: &Value,
        era: Era,
        mut params: Value,
        replies: &Arc<Replies>,
    ) -> Result<(), RpcError> {
        let mut calls = self.calls.guard();
        let refusal = |problem| Err(RpcError::new(RpcError::INVALID_REQUEST, problem));
        if calls.contains_key(id) {
            return refusal("a call with this id is still running".into());
        } else if calls.len() >= MOST_CALLS {
            return refusal(format!("{MOST_CALLS} calls are running already"));
        }
        let arguments = Some(params["arguments"].take()).filter(|it| !it.is_null());
        let name = params["name"].as_str().unwrap_or_default();
        let job = self.tools.job(name, arguments.unwrap_or(json!({}))).ok_or_else(|| {
            RpcError::new(RpcError::INVALID_PARAMS, format!("there is no tool '{}'", excerpt(name)))
        })?;

        let (call, watcher) =
            ToolCall::begin(Some(params["_meta"]["progressToken"].clone()).filter(is_id));
        calls.insert(id.clone(), Arc::clone(&call));
        let working = Arc::clone(&call);
        thread::spawn(move || working.end(job(&working)));
        let (id, calls, replies) = (id.clone(), Arc::clone(&self.calls), Arc::clone(replies));
        thread::spawn(move || {
            let result = watcher.result();
            let mut calls = calls.guard();
            // A cancelled call gets no reply, and its id may be another's by now.
            if calls.get(&id).is_some_and(|running| Arc::ptr_eq(running, &call)) {
                calls.remove(&id);
                replies.add(&id, Ok(era.result(result)));
            }
        });
        Ok(())
    }

    fn cancel(&self, id: &Value) {
        let call = self.calls.guard().remove(id);
        call.inspect(|call| call.stop(Failure::from(&anyhow!("cancelled"))));
    }
}
