//! The one place where Chromium's requests are released.
//!
//! Every request pauses here. A top-level document takes a turn, and everything else waits only for
//! a deadline. Each has a thread to itself while it waits, since the reader must never sleep.

mod challenge;
mod request;
mod response;

pub use challenge::on_challenge;

use std::collections::HashMap;
use std::sync::Arc;

use headless_chrome::protocol::cdp::types::Method;
use headless_chrome::protocol::cdp::{Fetch, Network};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use url::Url;

use super::Core;
use super::chromium::{Message, blank_but};
use super::state::{FrameId, Load, State};
use crate::threads;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused {
    request_id: String,
    request: Request,
    #[serde(default)]
    frame_id: FrameId,
    resource_type: String,
    network_id: Option<String>,
    redirected_request_id: Option<String>,
    response_status_code: Option<u16>,
    response_error_reason: Option<String>,
    #[serde(default)]
    response_headers: Vec<Header>,
}

#[derive(Deserialize)]
struct Request {
    url: Url,
    method: String,
    headers: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

/// Whether the resource type is that of a page's own call, by XHR or `fetch`.
pub fn is_call(resource_type: &str) -> bool {
    matches!(resource_type, "XHR" | "Fetch")
}

pub fn on_paused(core: &Arc<Core>, event: &Message) {
    let Some(paused) = event.read::<Paused>() else {
        // What can't be understood can't be gated, and must not be left hanging.
        let params = event.read::<Value>().unwrap_or_default();
        return abort(core, params["requestId"].as_str().unwrap_or_default());
    };
    let is_answered =
        paused.response_status_code.is_some() || paused.response_error_reason.is_some();
    // Noted here, in order with the replies that a verb is waiting for.
    if !is_answered && is_call(&paused.resource_type) {
        core.state.change(|state| state.expect_answer(&paused.request.url, paused.call_id()));
    }
    let epoch = core.state.read(|state| state.epoch);
    let (handler, id) = (Arc::clone(core), paused.request_id.clone());
    let spawned = threads::run(move || {
        if is_answered {
            paused.on_response(&handler);
        } else {
            paused.on_request(&handler, epoch);
        }
    });
    if spawned.is_err() {
        abort(core, &id);
    }
}

/// `Aborted` leaves the old page in its tab, where other reasons put an error page.
fn abort(core: &Core, request_id: &str) {
    let error_reason = Network::ErrorReason::Aborted;
    core.pipe.send(None, Fetch::FailRequest { request_id: request_id.into(), error_reason });
}

/// Ending a turn takes the ledger's lock, which the reader must not wait for.
pub fn end_elsewhere(load: Option<Load>) {
    if let Some(turn) = load.and_then(|load| load.turn) {
        // Without a thread it ends here, which is only slower.
        let _ = threads::run(|| drop(turn));
    }
}

impl Paused {
    fn is_document(&self) -> bool {
        self.resource_type == "Document"
    }

    fn call_id(&self) -> &str {
        self.network_id.as_ref().unwrap_or(&self.request_id)
    }

    fn resume(&self, core: &Core, intercept_response: Option<bool>) {
        let unchanged = blank_but("requestId", &self.request_id);
        let resume = Fetch::ContinueRequest { intercept_response, ..unchanged };
        let (state, call) = (core.state.clone(), self.call_id().to_owned());
        core.pipe.request(None, Fetch::ContinueRequest::NAME, &resume, move |reply| {
            // The page has given the request up, so no answer will come.
            if reply.read::<IgnoredAny>().is_err() {
                state.change(|state| state.update_errand(|errand| errand.note_answer(&call)));
            }
        });
    }

    fn is_load(&self, state: &State) -> bool {
        state.is_load(&self.frame_id, &self.request_id)
    }

    /// Whether the running verb should hear of this request's trouble.
    fn concerns_the_verb(&self, state: &State) -> bool {
        if self.is_load(state) {
            return state.is_current(&self.frame_id);
        }
        // "Other" is what the browser wants for itself, such as an icon.
        self.resource_type != "Other" && state.is_on_current_site(&self.request.url)
    }
}
