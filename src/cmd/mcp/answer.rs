//! What the tools have in common: the URLs that they take, and how a `Page` becomes their answer.

use std::sync::Arc;

use anyhow::{Result, ensure};
use url::Url;

use crate::mcp::ToolCall;
use crate::net::Network;
use crate::pace::Event;
use crate::page::Page;
use crate::text::{address, one_line};

/// How much of a text an agent gets unless it asks for another length.
pub const USUAL_CHARS: usize = 20_000;

pub fn check_scheme(url: &Url) -> Result<()> {
    ensure!(address::is_web(url), "only http and https are loaded, and no {}: URL", url.scheme());
    Ok(())
}

/// A listener that passes the gate's warnings on to the agent.
pub fn warner(call: &Arc<ToolCall>) -> impl Fn(&Event) + use<> {
    let call = Arc::clone(call);
    move |event| {
        if let Event::Warning(warning) = event {
            note(&call, warning);
        }
    }
}

/// Each is a block of its own, so that a page's text can't pass for one.
pub fn note(call: &ToolCall, note: &str) {
    call.say(format!("note: {}", one_line(note)));
}

/// Gives the page's notes, and then its failure.
pub fn conclude(mut page: Page, call: &ToolCall) -> Result<()> {
    page.notes.iter().flatten().for_each(|it| note(call, it));
    let Some(mut failure) = page.failure.take() else { return Ok(()) };
    failure.retry_at = failure.retry_at.or(page.retry_at);
    Err(failure.into())
}

/// Without a real proxy, a proxy's failure is the fence's refusal of an address.
pub fn explain_dead_end(page: &mut Page, network: &Network) {
    if let Some(failure) = page.failure.as_mut().filter(|_| network.proxies.all().count() == 0) {
        let meaning = "not sent: it has no address, or a private one that no --allow names";
        failure.message = failure.message.replace("net::ERR_PROXY_CONNECTION_FAILED", meaning);
    }
}
