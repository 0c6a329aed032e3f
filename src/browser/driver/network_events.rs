//! Chromium's news of requests, in the machine's terms. There is much of it, so only the fields that
//! are needed are parsed.

use std::collections::HashMap;

use serde::Deserialize;
use url::Url;

use super::initiator::Initiator;
use crate::browser::chromium::{FrameId, Message};
use crate::browser::machine::{
    Author, Event, Head, NetworkEvent, Request, RequestStart, ResourceKind,
};
use crate::pace::{Origin, Site};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paused {
    pub request_id: String,
    request: PausedRequest,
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
struct PausedRequest {
    url: Url,
    method: String,
    headers: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

/// The fields of all the `Network` events that are read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NetworkReport {
    request_id: String,
    #[serde(default)]
    frame_id: FrameId,
    #[serde(default, rename = "type")]
    resource_type: String,
    #[serde(alias = "response")]
    request: Option<Exchange>,
    redirect_response: Option<Exchange>,
    initiator: Option<Initiator>,
    status_code: Option<u16>,
    #[serde(default)]
    headers: HashMap<String, String>,
    #[serde(default)]
    has_extra_info: bool,
}

#[derive(Deserialize)]
struct Exchange {
    url: String,
    #[serde(default)]
    protocol: String,
}

fn kind_of(resource_type: &str) -> ResourceKind {
    match resource_type {
        "Document" => ResourceKind::Document,
        "Fetch" => ResourceKind::Fetch,
        "XHR" => ResourceKind::Xhr,
        "EventSource" => ResourceKind::Stream,
        "Ping" => ResourceKind::Beacon,
        "Script" | "Stylesheet" => ResourceKind::Code,
        "Image" | "Font" | "Media" => ResourceKind::Media,
        _ => ResourceKind::Other,
    }
}

impl Paused {
    pub fn url(&self) -> &Url {
        &self.request.url
    }

    /// A service worker, a prefetch and a prerender would each load pages behind the gate's back.
    pub fn evades_the_gate(&self) -> bool {
        let gives_it_away =
            |(name, value): (&String, &String)| match name.to_ascii_lowercase().as_str() {
                "service-worker" => true,
                "sec-purpose" | "purpose" => value.contains("prefetch"),
                _ => false,
            };
        self.resource_type == "Prefetch" || self.request.headers.iter().any(gives_it_away)
    }

    pub fn is_icon(&self) -> bool {
        self.resource_type == "Other" && self.url().path() == "/favicon.ico"
    }

    pub fn into_event(self) -> Event {
        let mut names = self.request.headers.keys();
        let request = Request {
            is_authorized: names.any(|name| name.eq_ignore_ascii_case("authorization")),
            id: self.request_id,
            network_id: self.network_id,
            frame: self.frame_id,
            kind: kind_of(&self.resource_type),
            method: self.request.method,
            url: self.request.url,
            redirected_from: self.redirected_request_id,
        };
        let headers = self.response_headers.into_iter().map(|it| (it.name, it.value)).collect();
        match (self.response_status_code, self.response_error_reason) {
            (Some(status), _) => Event::Answered(request, Ok(Head { status, headers })),
            (None, Some(reason)) => Event::Answered(request, Err(reason)),
            (None, None) => Event::Paused(request),
        }
    }
}

pub fn translate(name: &str, message: &Message) -> Option<NetworkEvent> {
    let read = || message.read::<NetworkReport>();
    Some(match name {
        "requestWillBeSent" => {
            let news = read()?;
            let (url, kind) = (news.request?.url.parse().ok()?, kind_of(&news.resource_type));
            // Hops within a site share one turn.
            let last_hop = news.redirect_response.and_then(|hop| hop.url.parse().ok());
            let is_new = last_hop.is_none_or(|hop| Site::of(&hop) != Site::of(&url));
            let initiator = news.initiator.filter(|_| is_new);
            let author = initiator.map_or(Author::Routine, |initiator| initiator.author(kind));
            let (id, frame) = (news.request_id, news.frame_id);
            NetworkEvent::Started(RequestStart { id, frame, url, kind, author })
        }
        "responseReceivedExtraInfo" => {
            let NetworkReport { request_id, status_code, headers, .. } = read()?;
            // A header that came several times has its values on lines of their own.
            let lines = headers.iter().flat_map(|(name, values)| {
                values.lines().map(move |value| (name.clone(), value.to_owned()))
            });
            NetworkEvent::HeadArrived(
                request_id,
                Head { status: status_code?, headers: lines.collect() },
            )
        }
        "responseReceived" => {
            let NetworkReport { request_id: id, request: response, has_extra_info, .. } = read()?;
            let multiplexed = response.filter(|it| matches!(it.protocol.as_str(), "h2" | "h3"));
            let multiplexed =
                multiplexed.and_then(|it| it.url.parse().ok()).as_ref().map(Origin::of);
            NetworkEvent::Responded { id, is_cached: !has_extra_info, multiplexed }
        }
        "loadingFinished" => NetworkEvent::Finished(read()?.request_id),
        "loadingFailed" => NetworkEvent::Failed(read()?.request_id),
        "webSocketFrameSent" | "webSocketCreated" => NetworkEvent::SocketSent,
        _ => return None,
    })
}
