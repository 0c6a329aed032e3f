//! A request that Chromium has paused.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;

use headless_chrome::protocol::cdp::types::Method;
use headless_chrome::protocol::cdp::{Fetch, Network};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use url::Url;

use crate::browser::chromium::{FrameId, Message, blank_but};
use crate::browser::core::Core;
use crate::browser::state::{Load, State};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paused {
    pub request_id: String,
    pub request: Request,
    #[serde(default)]
    pub frame_id: FrameId,
    pub resource_type: String,
    pub network_id: Option<String>,
    pub redirected_request_id: Option<String>,
    pub response_status_code: Option<u16>,
    pub response_error_reason: Option<String>,
    #[serde(default)]
    pub response_headers: Vec<Header>,
}

#[derive(Deserialize)]
pub struct Request {
    pub url: Url,
    pub method: String,
    pub headers: HashMap<String, String>,
}

#[derive(Deserialize)]
pub struct Header {
    pub name: String,
    pub value: String,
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
    let spawned = thread::Builder::new().spawn(move || {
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
pub fn abort(core: &Core, request_id: &str) {
    let error_reason = Network::ErrorReason::Aborted;
    core.pipe.send(None, Fetch::FailRequest { request_id: request_id.into(), error_reason });
}

/// Ending a turn takes its queue's lock, which the reader must not wait for.
pub fn end_elsewhere(load: Option<Load>) {
    if let Some(turn) = load.and_then(|load| load.turn) {
        // Without a thread it ends here, which is only slower.
        let _ = thread::Builder::new().spawn(|| drop(turn));
    }
}

impl Paused {
    pub fn is_document(&self) -> bool {
        self.resource_type == "Document"
    }

    pub fn call_id(&self) -> &str {
        self.network_id.as_ref().unwrap_or(&self.request_id)
    }

    pub fn resume(&self, core: &Core, intercept_response: Option<bool>) {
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

    pub fn is_load(&self, state: &State) -> bool {
        state.is_load(&self.frame_id, &self.request_id)
    }

    /// Whether the running verb should hear of this request's trouble.
    pub fn concerns_the_verb(&self, state: &State) -> bool {
        if self.is_load(state) {
            return state.is_current(&self.frame_id);
        }
        // "Other" is what the browser wants for itself, such as an icon.
        self.resource_type != "Other" && state.is_on_current_site(&self.request.url)
    }
}
