//! A request that Chromium has paused, and what comes of it.

use url::Url;

use crate::browser::chromium::FrameId;
use crate::pace::Verdict;

/// Names one hop of a request, while it is paused.
pub type RequestId = String;
/// Names a request in what its page reports, through all its hops.
pub type NetworkId = String;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Of a tab or of a frame.
    Document,
    /// A call whose body the page may never read. When it is paused, it looks like an `Xhr`.
    Fetch,
    Xhr,
    Beacon,
    /// A script or a style sheet, on which a page's content can depend.
    Code,
    /// A picture, a font, a sound or a film.
    Media,
    /// Such as an icon, a stream of events or a worker's script.
    Other,
}

impl Kind {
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
    pub kind: Kind,
    pub method: String,
    pub url: Url,
    pub redirected_from: Option<RequestId>,
}

impl Request {
    pub fn is_named(&self, id: &str) -> bool {
        self.id == id || self.network_id.as_deref() == Some(id)
    }
}

#[derive(Debug)]
pub struct Head {
    pub status: u16,
    pub headers: Vec<(String, String)>,
}

/// The end of a load.
#[derive(Clone, Debug)]
pub struct Response {
    pub url: Url,
    /// Or why no response came.
    pub verdict: Result<Verdict, String>,
}
