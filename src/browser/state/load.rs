//! A top-level request and its response.

use url::Url;

use crate::pace::{Turn, Verdict};

/// A tab's latest top-level request.
pub struct Load {
    pub request_id: String,
    pub is_held: bool,
    /// From its release to its response headers, or to its next hop.
    pub turn: Option<Turn>,
    pub response: Option<Response>,
}

#[derive(Clone)]
pub struct Response {
    pub url: Url,
    /// Or why none came.
    pub verdict: Result<Verdict, String>,
}

impl Response {
    pub fn redirects(&self) -> bool {
        self.verdict.as_ref().is_ok_and(|verdict| verdict.redirects)
    }

    pub fn is_final(&self) -> bool {
        self.verdict.is_ok() && !self.redirects()
    }
}
