//! Talking to the watcher, which runs in the page's own world.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::browser::chromium::{Call, Reply, cdp};

/// What the page has done since the verb began.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Report {
    pub is_quiet: bool,
    pub notes: Vec<String>,
    /// When the last of the timers that weren't waited for is due.
    pub timer_ms: Option<u64>,
    pub downloads: bool,
    pub sets_cookies: bool,
    /// A field has kept only a part of the text that was put in.
    pub has_cut_text: bool,
}

impl Report {
    /// `None` for a page that has no watcher.
    pub fn read(reply: Reply) -> Option<Self> {
        serde_json::from_value(reply.read::<Value>().ok()?["result"]["value"].take()).ok()
    }
}

/// Has it forget what the page has done so far.
pub fn begin() -> Call {
    call("begin()")
}

/// Has it report once no timer of up to `horizon_ms` is pending, or after `patience`.
pub fn await_quiet(horizon_ms: u32, patience: Duration) -> Call {
    call(&format!("quiet({horizon_ms}, {})", patience.as_millis()))
}

/// Where scripts are forbidden, as by `Content-Security-Policy: sandbox`, no timer fires.
fn call(method: &str) -> Call {
    let expression = format!(
        "!matchMedia('(scripting: none)').matches && self[Symbol.for('harnery')]?.{method}"
    );
    cdp!(Runtime::Evaluate {"expression": expression, "awaitPromise": true, "returnByValue": true})
}
