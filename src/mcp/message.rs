//! What a client sends: lines of JSON-RPC.

use std::io::{self, BufRead, Read};

use serde::{Deserialize, Serialize};
use serde_json::Value;

const LONGEST_MESSAGE: usize = 1 << 20;
/// A longer message is still read this far, for its id, or its sender would go on waiting.
const LONGEST_LINE: usize = 64 << 20;

pub struct Message {
    /// `None` for a notification.
    pub id: Option<Value>,
    pub method: String,
    pub params: Value,
}

#[derive(Serialize)]
pub struct RpcError {
    pub code: i32,
    pub message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

/// A message that can't be served, and its id, which is null if that can't be read either.
pub struct Malformed(pub Value, pub RpcError);

impl RpcError {
    pub const PARSE: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const UNKNOWN_METHOD: i32 = -32601;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const UNSUPPORTED_VERSION: i32 = -32022;

    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: Value::Null }
    }
}

/// `None` at the end of the input.
pub fn read_line(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    input.take(LONGEST_LINE as u64).read_until(b'\n', &mut line)?;
    if line.len() == LONGEST_LINE && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(Some(line).filter(|line| !line.is_empty()))
}

pub fn parse_line(line: &[u8]) -> Result<Value, Malformed> {
    #[derive(Deserialize)]
    struct Envelope {
        id: Value,
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    // This skips the other fields, so it gets past half a surrogate pair in one.
    let id = || serde_json::from_slice(line).map_or(Value::Null, |it: Envelope| it.id);
    if line.len() > LONGEST_MESSAGE {
        let problem = format!("the message is longer than {} MiB", LONGEST_MESSAGE >> 20);
        return Err(malformed(id(), RpcError::INVALID_REQUEST, &problem));
    }
    serde_json::from_slice(line)
        .map_err(|it| malformed(id(), RpcError::PARSE, &format!("not JSON: {it}")))
}

impl Message {
    pub fn of(value: Value) -> Result<Self, Malformed> {
        let Value::Object(mut fields) = value else {
            return Err(malformed(
                Value::Null,
                RpcError::INVALID_REQUEST,
                "a message is a JSON object",
            ));
        };
        let (id, params) = (fields.remove("id"), fields.remove("params").unwrap_or_default());
        let problem = match fields.remove("method") {
            _ if fields.get("jsonrpc").is_none_or(|it| it != "2.0") => "jsonrpc must be \"2.0\"",
            _ if !id.as_ref().is_none_or(is_id) => "an id is a string or a number",
            _ if !params.is_null() && !params.is_object() => "params must be an object",
            Some(Value::String(method)) => return Ok(Self { id, method, params }),
            _ => "the message names no method",
        };
        Err(malformed(id.unwrap_or_default(), RpcError::INVALID_REQUEST, problem))
    }
}

/// A progress token has the same form.
pub fn is_id(value: &Value) -> bool {
    value.is_string() || value.is_number()
}

fn malformed(id: Value, code: i32, problem: &str) -> Malformed {
    Malformed(Some(id).filter(is_id).unwrap_or_default(), RpcError::new(code, problem))
}
