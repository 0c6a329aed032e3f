//! `-v`: each request and response, fit to paste into a bug report.

use ureq::http::header::{self, HeaderMap, HeaderName};
use url::Position;

use super::head::Head;
use super::request::{HARMLESS, Request};
use crate::text::address;

const HIDDEN: &str = "[hidden]";

/// Takes each line.
pub struct Verbose(pub Box<dyn Fn(&str) + Send + Sync>);

impl Verbose {
    /// The user may put a secret in any header, so only those known to hold none are shown.
    pub(super) fn request(&self, request: &Request, headers: &HeaderMap) {
        let Request { url, template } = request;
        let query = if url.query().is_some() { "?..." } else { "" };
        self.0(&format!("> {} {}{query} HTTP/1.1", template.method, url.path()));
        if !headers.contains_key(header::HOST) {
            self.0(&format!("> host: {}", &url[Position::BeforeHost..Position::AfterPort]));
        }
        let plain = [header::HOST, header::CONTENT_LENGTH, header::ORIGIN, header::IF_RANGE];
        self.headers('>', headers, |name| HARMLESS.contains(name) || plain.contains(name));
    }

    pub(super) fn response(&self, head: &Head) {
        const SECRET: [&str; 8] =
            ["cookie", "token", "key", "secret", "session", "authorization", "csrf", "jwt"];
        self.0(&format!("< {}", head.shown().lines().next().unwrap_or_default()));
        self.headers('<', &head.headers, |name| {
            !SECRET.iter().any(|it| name.as_str().contains(it))
        });
    }

    fn headers(&self, mark: char, headers: &HeaderMap, is_plain: impl Fn(&HeaderName) -> bool) {
        for (name, value) in headers {
            let value = String::from_utf8_lossy(value.as_bytes());
            // It may hold a URL, and so credentials, a query or a token in a fragment.
            let brief = address::brief_text(&value);
            let shown = if is_plain(name) { &brief } else { HIDDEN };
            self.0(&format!("{mark} {name}: {shown}"));
        }
        self.0(&mark.to_string());
    }
}
