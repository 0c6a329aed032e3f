//! A request that Chromium has paused, and what comes of it.

use url::Url;

use crate::browser::chromium::FrameId;
use crate::pace::Verdict;

/// Names one hop of a request, while it is paused.
pub type RequestId = String;
/// Names a request in what its page reports, through all its hops.
pub type NetworkId = String;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    /// Of a tab or of a frame.
    Document,
    /// A call whose body the page may never read. When it is paused, it looks like an `Xhr`.
    Fetch,
    Xhr,
    /// Of events. When it is paused, it too looks like an `Xhr`.
    Stream,
    Beacon,
    /// A script or a style sheet, on which a page's content can depend.
    Code,
    /// A picture, a font, a sound or a film.
    Media,
    /// Such as an icon or a worker's script.
    Other,
}

impl ResourceKind {
    pub fn is_call(self) -> bool {
        matches!(self, Self::Fetch | Self::Xhr)
    }

    pub fn is_call_or_beacon(self) -> bool {
        self.is_call() || self == Self::Beacon
    }

    pub fn is_asset(self) -> bool {
        matches!(self, Self::Code | Self::Media)
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub id: RequestId,
    /// A download and a shared worker's request have none.
    pub network_id: Option<NetworkId>,
    pub frame: FrameId,
    pub kind: ResourceKind,
    pub method: String,
    pub url: Url,
    /// Whether it has an `Authorization` header, as a call to an app's own API mostly does.
    pub is_authorized: bool,
    pub redirected_from: Option<RequestId>,
}

impl Request {
    pub fn is_named(&self, id: &str) -> bool {
        self.id == id || self.network_id.as_deref() == Some(id)
    }
}

/// A request as its page reports it, before or after it is paused.
#[derive(Debug)]
pub struct RequestStart {
    pub id: NetworkId,
    /// Empty for a worker's.
    pub frame: FrameId,
    pub url: Url,
    pub kind: ResourceKind,
    pub author: Author,
}

/// Who made a request, as far as its stack shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    /// A script that was given to `eval`.
    Eval,
    /// It has no stack, or only one of code that was made from a string.
    Unknown,
    /// The page's code, in answer to who knows what.
    Page,
    /// The page's markup, a timer from before the verb, or a redirect.
    Routine,
}

#[derive(Clone, Debug)]
pub struct Head {
    pub status: u16,
    pub headers: Vec<(String, String)>,
}

impl Head {
    /// Whether it is of something other than a page, such as a PDF or a picture.
    pub fn is_of_file(&self) -> bool {
        let kind = self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        self.status == 200 && kind.is_some_and(|(_, it)| !it.to_ascii_lowercase().contains("html"))
    }
}

/// The end of a load.
#[derive(Clone, Debug)]
pub struct Response {
    pub url: Url,
    /// Or why no response came.
    pub verdict: Result<Verdict, String>,
}
