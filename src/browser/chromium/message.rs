//! What goes down the pipe, and what comes back.

use std::{error, fmt};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

pub type SessionId = String;
/// A tab's id is also that of its top frame.
pub type FrameId = String;

pub struct Call {
    pub method: &'static str,
    pub params: Value,
}

/// A call, such as `cdp!(Page::Navigate {"url": url})`. The compiler checks the method's name. Its
/// parameters are plain JSON, since the protocol's types have no defaults and lag behind Chromium.
macro_rules! cdp {
    ($domain:ident::$method:ident $({ $($params:tt)* })?) => {{
        use headless_chrome::protocol::cdp::{$domain, types::Method};
        let params = serde_json::json!({ $($($params)*)? });
        $crate::browser::chromium::Call { method: <$domain::$method as Method>::NAME, params }
    }};
}
pub(crate) use cdp;

#[derive(Debug)]
pub enum CallError {
    /// In the browser's own words.
    Refused(String),
    Unreadable,
    Silent,
    Gone,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused(words) => write!(f, "the browser said: {words}"),
            Self::Unreadable => f.write_str("the browser's reply made no sense"),
            Self::Silent => f.write_str("the browser does not answer"),
            Self::Gone => f.write_str("the browser has crashed or was closed"),
        }
    }
}

impl error::Error for CallError {}

/// A reply, to be read as only the fields that are needed.
pub struct Reply(pub(super) Result<Box<RawValue>, CallError>);

impl Reply {
    pub fn is_refusal(&self) -> bool {
        matches!(self.0, Err(CallError::Refused(_)))
    }

    pub fn read<T: DeserializeOwned>(self) -> Result<T, CallError> {
        serde_json::from_str(self.0?.get()).map_err(|_| CallError::Unreadable)
    }
}

/// An event or a reply.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    pub(super) id: Option<u32>,
    #[serde(default)]
    pub method: &'a str,
    #[serde(default)]
    pub session_id: &'a str,
    #[serde(borrow, alias = "result")]
    params: Option<&'a RawValue>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

impl Message<'_> {
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params?.get()).ok()
    }

    pub(super) fn into_reply(self) -> Reply {
        Reply(match self.error {
            Some(refusal) => Err(CallError::Refused(refusal.message)),
            None => self.params.map(RawValue::to_owned).ok_or(CallError::Unreadable),
        })
    }
}
