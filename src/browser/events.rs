//! Keeps the state up to date with the browser's events. This runs on the reader, so it never waits.

use std::sync::Arc;
use std::time::Instant;

use headless_chrome::protocol::cdp::types::Method;
use headless_chrome::protocol::cdp::{Emulation, Page, Runtime, Target};
use serde_json::{Value, json};
use url::Url;

use super::chromium::{Message, Pipe, blank};
use super::core::Core;
use super::intercept;
use super::state::{State, Tab};
use crate::text::{address, excerpt};

/// Has every target of this kind attached, and paused until it has been set up.
pub fn attach_to_all(pipe: &Pipe, session: Option<&str>, kind: &str) {
    // The typed command can't express a filter.
    let params = json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{"type": kind}]});
    pipe.request(session, Target::SetAutoAttach::NAME, &params, |_| ());
}

pub fn handle(core: &Arc<Core>, event: &Message) {
    let session = event.session_id.unwrap_or_default();
    let params = || event.read::<Value>().unwrap_or_default();
    match event.method {
        "Fetch.requestPaused" => intercept::on_paused(core, event),
        "Fetch.authRequired" => intercept::on_challenge(core, &params()),
        "Target.attachedToTarget" => attached(core, &params()),
        "Target.detachedFromTarget" => detached(core, text(&params()["sessionId"])),
        "Page.javascriptDialogOpening" => answer_dialog(core, session, &params()),
        "Browser.downloadWillBegin" => download_began(core, &params()),
        "Page.windowOpen"
        | "Network.requestWillBeSent"
        | "Network.responseReceived"
        | "Network.loadingFailed" => {
            let params = params();
            core.state.change(|state| errand_event(state, event.method, &params));
        }
        method if method.starts_with("Page.") || method.starts_with("Inspector.") => {
            let params = params();
            core.state.change(|state| {
                let tab = state.tabs.iter_mut().find(|tab| tab.session == session);
                tab.map(|tab| tab_event(tab, method, &params))
            });
        }
        _ => {}
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn url_of(value: &Value) -> Option<Url> {
    text(value).parse().ok()
}

fn attached(core: &Core, params: &Value) {
    let (session, info) = (text(&params["sessionId"]), &params["targetInfo"]);
    let (id, pipe) = (text(&info["targetId"]).to_owned(), &core.pipe);
    let is_tab = info["type"] == "page";
    pipe.send(Some(session), blank::<Page::Enable>());
    attach_to_all(pipe, Some(session), "iframe");
    if let Some(size) = core.options.fixed_viewport().filter(|_| is_tab) {
        let metrics = Emulation::SetDeviceMetricsOverride {
            width: size.width,
            height: size.height,
            ..blank()
        };
        pipe.send(Some(session), metrics);
    }
    pipe.send(Some(session), Runtime::RunIfWaitingForDebugger(None));

    core.state.change(|state| {
        if !is_tab {
            state.remote_frames.insert(id, session.into());
            return;
        }
        let stays_put = !state.current_tab().is_some_and(Tab::is_busy);
        let action = state.errand.as_mut().filter(|errand| errand.is_action);
        let is_actions_popup = action.is_some() && stays_put;
        let announced =
            action.and_then(|errand| errand.popup_announced.take()).map(|_| Instant::now());
        if is_actions_popup || state.current.is_none() {
            state.current = Some(id.clone());
        }
        state.tabs_opened += 1;
        state.tabs.push(Tab {
            is_loading: state.loads.contains_key(&id),
            id,
            is_requesting: false,
            session: session.into(),
            number: state.tabs_opened,
            url: Url::parse("about:blank").expect("it is a URL"),
            announced,
            commits: 0,
            parsed: None,
            has_crashed: false,
        });
    });
}

fn detached(core: &Core, session: &str) {
    let abandoned_load = core.state.change(|state| {
        state.remote_frames.retain(|_, own| own != session);
        let tab = state.tabs.remove(state.tabs.iter().position(|tab| tab.session == session)?);
        if state.is_current(&tab.id) {
            state.current = state.tabs.last().map(|tab| tab.id.clone());
        }
        state.drop_load(&tab.id)
    });
    intercept::end_elsewhere(abandoned_load);
}

fn tab_event(tab: &mut Tab, method: &str, params: &Value) {
    let frame = params.get("frameId").or(params["frame"].get("id"));
    if frame.is_some_and(|frame| *frame != *tab.id) {
        return;
    }
    match method {
        "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => {
            tab.announced = Some(Instant::now());
        }
        "Page.frameScheduledNavigation" if params["delay"] == 0 => {
            tab.announced = Some(Instant::now())
        }
        "Page.frameStartedLoading" | "Page.frameStartedNavigating" => {
            (tab.is_loading, tab.announced, tab.has_crashed) = (true, None, false);
        }
        "Page.frameStoppedLoading" => (tab.is_loading, tab.is_requesting) = (false, false),
        "Page.frameNavigated" => {
            let frame = &params["frame"];
            let url = format!("{}{}", text(&frame["url"]), text(&frame["urlFragment"]));
            if let Some(url) = url_of(&frame["unreachableUrl"]).or(url.parse().ok()) {
                tab.url = url;
            }
            (tab.commits, tab.parsed) = (tab.commits + 1, None);
            tab.announced.take_if(|_| tab.is_loading);
        }
        "Page.navigatedWithinDocument" => {
            tab.url = url_of(&params["url"]).unwrap_or_else(|| tab.url.clone());
            tab.announced = None;
        }
        "Page.domContentEventFired" => tab.parsed = Some(Instant::now()),
        "Inspector.targetCrashed" => (tab.has_crashed, tab.is_loading) = (true, false),
        _ => {}
    }
}

fn download_began(core: &Core, params: &Value) {
    let download = url_of(&params["url"]).as_ref().map(address::brief);
    core.state.change(|state| {
        if let Some(tab) = state.tab_mut(text(&params["frameId"])) {
            tab.announced = None;
        }
        state.update_errand(|errand| errand.download = download);
    });
}

fn errand_event(state: &mut State, method: &str, params: &Value) {
    let request = text(&params["requestId"]);
    match method {
        "Page.windowOpen" => {
            let announced = url_of(&params["url"]).filter(address::is_web).map(|_| Instant::now());
            state.update_errand(|errand| errand.popup_announced = announced);
        }
        "Network.requestWillBeSent" if intercept::is_call(text(&params["type"])) => {
            if let Some(url) = url_of(&params["request"]["url"]) {
                state.expect_answer(&url, request);
            }
        }
        "Network.responseReceived" | "Network.loadingFailed" => {
            state.update_errand(|errand| errand.note_answer(request));
        }
        _ => {}
    }
}

/// An unanswered dialog freezes its tab. Leaving a page is always agreed to; a question is
/// answered Cancel unless the verb says otherwise.
fn answer_dialog(core: &Core, session: &str, params: &Value) {
    let (caller, confirms) = core.state.read(|state| match &state.errand {
        Some(errand) => (state.caller(), errand.confirms),
        None => (None, (!core.options.headed).then_some(false)),
    });
    let Some(confirms) = confirms else { return };
    let kind = text(&params["type"]);
    let accept = confirms || matches!(kind, "alert" | "beforeunload");
    if let Some(caller) = caller.filter(|_| kind != "beforeunload") {
        let answer = if accept { "OK" } else { "Cancel (--confirm answers OK)" };
        caller.note(&format!(
            "the page's {kind} \"{}\" was answered {answer}",
            excerpt(text(&params["message"]))
        ));
    }
    let prompt_text = params["defaultPrompt"].as_str().map(Into::into);
    core.pipe.send(Some(session), Page::HandleJavaScriptDialog { accept, prompt_text });
}
