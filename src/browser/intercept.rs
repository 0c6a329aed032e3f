//! The one place where Chromium's requests are released.
//!
//! Every request pauses here. A top-level document takes a turn, and everything else waits only for
//! a deadline. Each is handled on a thread of its own, since the reader must never sleep.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use headless_chrome::protocol::cdp::types::Method;
use headless_chrome::protocol::cdp::{Fetch, Network, Target};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::Core;
use super::chromium::{Message, blank_but};
use super::state::{FrameId, Load, Response, State};
use crate::failure::Failure;
use crate::pace::{Access, Poll, Site, Turn, Waiter};
use crate::text::address;

/// A page that starts more than this under a deadline has the rest fail.
const MOST_HELD_PARTS: usize = 500;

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
    let epoch = core.state.read(|state| state.epoch);
    let (handler, id) = (Arc::clone(core), paused.request_id.clone());
    let spawned = thread::Builder::new().spawn(move || {
        if paused.response_status_code.is_some() || paused.response_error_reason.is_some() {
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
        thread::spawn(|| drop(turn));
    }
}

impl Core {
    /// Waits at the gate for as long as `is_wanted`, and shows the wait if `is_shown`.
    pub(super) fn hold(
        &self,
        mut waiter: Waiter,
        is_wanted: impl Fn(&State) -> bool,
        is_shown: impl Fn(&State) -> bool,
    ) -> Result<Option<Turn>> {
        let is_dropped = |state: &State| state.is_closing || state.has_ended || !is_wanted(state);
        let audience = || self.state.read(|state| state.caller().filter(|_| is_shown(state)));
        let mut nap = Duration::ZERO;
        while !self.state.wait_for(nap, is_dropped) {
            match waiter.poll()? {
                Poll::Pending(wait) => {
                    nap = wait.poll_in;
                    audience().inspect(|caller| caller.show_wait(wait));
                }
                Poll::Ready(turn) => {
                    audience().filter(|_| !nap.is_zero()).inspect(|caller| caller.end_wait());
                    return Ok((!self.state.read(is_dropped)).then_some(turn));
                }
            }
        }
        Ok(None)
    }
}

impl Paused {
    fn is_document(&self) -> bool {
        self.resource_type == "Document"
    }

    fn call_id(&self) -> &String {
        self.network_id.as_ref().unwrap_or(&self.request_id)
    }

    /// A service worker, a prefetch and a prerender would each load pages behind the gate's back.
    fn evades_the_gate(&self) -> bool {
        let gives_it_away =
            |(name, value): (&String, &String)| match name.to_ascii_lowercase().as_str() {
                "service-worker" => true,
                "sec-purpose" | "purpose" => value.contains("prefetch"),
                _ => false,
            };
        self.resource_type == "Prefetch" || self.request.headers.iter().any(gives_it_away)
    }

    fn is_top_level(&self, core: &Core) -> bool {
        if !self.is_document() || core.state.read(|state| state.tab(&self.frame_id).is_some()) {
            return self.is_document();
        }
        // A popup's first request can come before the news of its tab.
        let question = Target::GetTargetInfo { target_id: Some(self.frame_id.clone()) };
        let answer = core.pipe.ask::<Value>(Target::GetTargetInfo::NAME, &question);
        answer.is_ok_and(|answer| answer["targetInfo"]["type"] == "page")
    }

    fn on_request(&self, core: &Core, epoch: u64) {
        let is_unseen_icon = !core.options.headed
            && self.resource_type == "Other"
            && self.request.url.path() == "/favicon.ico";
        if self.evades_the_gate() || is_unseen_icon {
            return abort(core, &self.request_id);
        }
        let is_top_level = self.is_top_level(core);
        let cleared = if is_top_level {
            self.take_turn(core, epoch)
        } else {
            self.await_deadline(core, epoch)
        };
        let site = Site::of(&self.request.url);
        // After the wait, so that a sign-in or sign-out meanwhile counts.
        let lend_cookies = || core.sync_cookies(|cookies, pipe| cookies.lend(pipe, &site));
        match cleared
            .and_then(|cleared| if cleared { lend_cookies().map(|()| true) } else { Ok(false) })
        {
            Ok(true) => self.release(core, &site),
            stopped => self.stop(core, is_top_level, stopped.err().as_ref().map(Failure::from)),
        }
    }

    fn release(&self, core: &Core, site: &Site) {
        let is_own_call = is_call(&self.resource_type)
            && core.state.read(|state| state.tabs.iter().any(|tab| state.is_on(tab, site)));
        self.resume(core, Some(self.is_document() || is_own_call));
    }

    fn resume(&self, core: &Core, intercept_response: Option<bool>) {
        let unchanged = blank_but("requestId", &self.request_id);
        core.pipe.send(None, Fetch::ContinueRequest { intercept_response, ..unchanged });
    }

    fn stop(&self, core: &Core, is_top_level: bool, failure: Option<Failure>) {
        let unused_turn = core.state.change(|state| {
            let concerns_the_verb = match is_top_level {
                true => state.is_current(&self.frame_id),
                false => {
                    self.resource_type != "Other" && state.is_on_current_site(&self.request.url)
                }
            };
            if let Some(failure) = failure.filter(|_| concerns_the_verb) {
                state.report(failure);
            }
            state.errand.as_mut().map(|errand| errand.calls.remove(self.call_id()));
            let turn = self.own_load(state)?.turn.take();
            state.tab_mut(&self.frame_id)?.is_requesting = false;
            turn
        });
        abort(core, &self.request_id);
        drop(unused_turn);
    }

    /// Its tab's load, unless a later one has taken its place.
    fn own_load<'a>(&self, state: &'a mut State) -> Option<&'a mut Load> {
        state.loads.get_mut(&self.frame_id).filter(|load| load.request_id == self.request_id)
    }

    fn take_turn(&self, core: &Core, epoch: u64) -> Result<bool> {
        let (url, frame) = (&self.request.url, &self.frame_id);
        let is_verbs = core.state.read(|state| state.is_verbs_tab(frame));
        let (gate, access, earlier) = core.state.change(|state| {
            // An action has already waited out the interval for the form that it submits.
            let is_actions_own = state
                .errand
                .as_ref()
                .is_some_and(|errand| errand.is_action && errand.loads.is_empty());
            let access =
                if is_actions_own { Access::Read } else { Access::of_method(&self.request.method) };
            if let Some(errand) =
                state.errand.as_mut().filter(|_| self.redirected_request_id.is_none())
            {
                errand.loads.push(frame.clone());
                // The calls of a page that is being left may never be answered.
                errand.calls.retain(|_| !is_verbs);
            }
            if let Some(tab) = state.tab_mut(frame) {
                // A popup starts to load before its events are being listened to.
                tab.is_loading |= tab.url.as_str() == "about:blank";
                (tab.is_requesting, tab.announced, tab.parsed) = (true, None, None);
            }
            let load = Load {
                request_id: self.request_id.clone(),
                is_held: true,
                turn: None,
                response: None,
            };
            let gate = if is_verbs { state.gate() } else { state.lasting_gate.clone() };
            (gate, access, state.loads.insert(frame.clone(), load))
        });
        let waiter = match earlier
            .filter(|load| Some(&load.request_id) == self.redirected_request_id.as_ref())
        {
            Some(Load { turn: Some(turn), response: Some(from), .. }) => {
                turn.redirect(&from.url, from.pause.as_ref(), url, access)
            }
            _ => gate.enter(url, access),
        };

        let is_wanted = |state: &State| {
            let is_latest =
                state.loads.get(frame).is_some_and(|load| load.request_id == self.request_id);
            let is_refused = state.errand.as_ref().is_some_and(|errand| errand.refuses_loads);
            (state.epoch == epoch || !is_verbs)
                && is_latest
                && !(is_refused && state.is_current(frame))
        };
        let mut held = core.hold(waiter, is_wanted, |state| state.is_current(frame));
        let cleared = core.state.change(|state| {
            let load = self.own_load(state)?;
            load.is_held = false;
            let waited = load.turn.insert(held.as_mut().ok()?.take()?).waited();
            let is_current = state.is_current(frame);
            state
                .errand
                .iter_mut()
                .filter(|_| is_current)
                .for_each(|errand| errand.waited += waited);
            Some(())
        });
        held.map(|_| cleared.is_some())
    }

    fn await_deadline(&self, core: &Core, epoch: u64) -> Result<bool> {
        let url = &self.request.url;
        let gate = core.state.change(|state| {
            let is_own = state.is_on_current_site(url);
            if let Some(errand) =
                state.errand.as_mut().filter(|_| is_own && is_call(&self.resource_type))
            {
                errand.expect_answer(self.call_id().clone());
            }
            state.gate()
        });
        if gate.pause(url)?.is_none() {
            return Ok(true);
        }
        let held = core.state.change(|state| {
            state.held_parts += 1;
            state.held_parts
        });
        let is_wanted = |state: &State| state.epoch == epoch && held <= MOST_HELD_PARTS;
        let is_shown =
            |state: &State| state.errand.as_ref().is_some_and(|errand| errand.trouble.is_none());
        let turn = core.hold(gate.enter(url, Access::Part), is_wanted, is_shown);
        core.state.change(|state| state.held_parts -= 1);
        Ok(turn?.is_some())
    }

    fn on_response(&self, core: &Core) {
        let (url, status) = (&self.request.url, self.response_status_code);
        let headers = self.response_headers.iter().map(|header| (&header.name, &header.value));
        let gate = core.state.read(State::gate);
        let pause = status.and_then(|status| gate.record(url, status, headers.clone()));
        let has = |wanted: &str| headers.clone().any(|(name, _)| name.eq_ignore_ascii_case(wanted));
        let redirects =
            status.is_some_and(|status| (300..400).contains(&status)) && has("location");

        let ended_turn = core.state.change(|state| {
            let is_top_level = self.own_load(state).is_some();
            let concerns_the_verb = if is_top_level {
                state.is_current(&self.frame_id)
            } else {
                state.is_on_current_site(url)
            };
            if let Some(block) =
                pause.as_ref().filter(|pause| concerns_the_verb && pause.cause.is_block())
            {
                state.report(Failure::blocked(block));
            }
            state
                .errand
                .as_mut()
                .filter(|_| !redirects)
                .map(|errand| errand.calls.remove(self.call_id()));
            let status = status.ok_or_else(|| {
                format!(
                    "the load failed ({})",
                    self.response_error_reason.as_deref().unwrap_or_default()
                )
            });
            let response = Response { url: url.clone(), status, redirects, pause };
            if let Some(errand) =
                state.errand.as_mut().filter(|_| is_top_level && concerns_the_verb)
            {
                errand.response = Some(response.clone());
            }
            if let Some(tab) = state.tab_mut(&self.frame_id).filter(|_| is_top_level && !redirects)
            {
                // Either a document or a download comes of it.
                let brings_something =
                    response.status.as_ref().is_ok_and(|status| !matches!(status, 204 | 205));
                (tab.is_requesting, tab.announced) = (false, brings_something.then(Instant::now));
            }
            let load = self.own_load(state)?;
            load.response = Some(response);
            load.turn.take_if(|_| !redirects)
        });
        self.resume(core, None);
        drop(ended_turn);
        core.save_cookies_soon();
    }
}

/// Gives a proxy the credentials of its URL. A site's own challenge is for a person to answer.
pub fn on_challenge(core: &Core, params: &Value) {
    use Fetch::AuthChallengeResponseResponse as Answer;

    let url = params["request"]["url"].as_str().and_then(|url| url.parse().ok());
    let proxy = url.filter(|_| params["authChallenge"]["source"] == "Proxy");
    let proxy = proxy.and_then(|url| core.options.network.proxies.for_url(&url));
    let request_id = params["requestId"].as_str().unwrap_or_default().to_owned();
    // A second challenge for one request means that the credentials are wrong.
    let is_first =
        core.state.change(|state| state.last_challenged.replace(request_id.clone())).as_ref()
            != Some(&request_id);
    let (username, password) = proxy.and_then(address::credentials).filter(|_| is_first).unzip();
    let response = match username {
        Some(_) => Answer::ProvideCredentials,
        None if core.options.headed => Answer::Default,
        None => Answer::CancelAuth,
    };
    let auth_challenge_response = Fetch::AuthChallengeResponse { response, username, password };
    core.pipe.send(None, Fetch::ContinueWithAuth { request_id, auth_challenge_response });
}
