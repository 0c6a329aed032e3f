//! The protocol's two eras. An older client opens with `initialize`. A current one names its
//! revision in every request, and expects a few more fields in every result.

use serde_json::{Value, json};

use super::message::RpcError;

const CURRENT: &str = "2026-07-28";
/// Newest first.
const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// What the server offers changes only with its binary.
const FRESH_FOR_MS: u32 = 3_600_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Era {
    Handshake,
    Current,
}

impl Era {
    pub fn of(method: &str, params: &Value) -> Result<Self, RpcError> {
        let meta = &params["_meta"];
        let missing = |key| RpcError::new(RpcError::INVALID_PARAMS, format!("_meta lacks {key}"));
        match meta[VERSION_KEY].as_str() {
            None if method == "server/discover" => Err(missing(VERSION_KEY)),
            None => Ok(Self::Handshake),
            Some(version) if !versions().contains(&version) => Err(RpcError {
                data: json!({"supported": versions(), "requested": version}),
                ..RpcError::new(RpcError::UNSUPPORTED_VERSION, "unsupported protocol version")
            }),
            Some(_) if !meta[CAPABILITIES_KEY].is_object() => Err(missing(CAPABILITIES_KEY)),
            Some(_) => Ok(Self::Current),
        }
    }

    pub fn result(self, mut result: Value) -> Value {
        if self == Self::Current {
            result["resultType"] = "complete".into();
            result["_meta"] = json!({SERVER_KEY: server_info()});
        }
        result
    }

    /// As [`Self::result`], for one that a client may keep.
    pub fn lasting_result(self, mut result: Value) -> Value {
        if self == Self::Current {
            result["ttlMs"] = FRESH_FOR_MS.into();
            result["cacheScope"] = "private".into();
        }
        self.result(result)
    }
}

fn versions() -> Vec<&'static str> {
    [CURRENT].into_iter().chain(WITH_HANDSHAKE).collect()
}

fn server_info() -> Value {
    json!({"name": "harnery", "version": env!("CARGO_PKG_VERSION")})
}

pub fn discovery() -> Value {
    json!({"supportedVersions": versions(), "capabilities": {"tools": {}}})
}

/// The client's revision if it is known, and else the newest that has a handshake.
pub fn handshake(params: &Value) -> Value {
    let known = WITH_HANDSHAKE.into_iter().find(|known| params["protocolVersion"] == *known);
    json!({
        "protocolVersion": known.unwrap_or(WITH_HANDSHAKE[0]),
        "capabilities": {"tools": {}},
        "serverInfo": server_info(),
    })
}
