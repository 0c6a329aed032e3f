//! A body as text or as Markdown, by what its `Content-Type` says.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use url::Url;

use crate::http::{HeaderMap, header};
use crate::markdown::{self, Scope};
use crate::text::{excerpt, parameter, printable};

pub const ACCEPT_MARKDOWN: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";

pub struct ContentType {
    /// Such as `text/html`, or empty.
    media: String,
    charset: Option<String>,
}

impl ContentType {
    pub fn of(headers: &HeaderMap) -> Self {
        let value = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let value = value.unwrap_or_default().to_ascii_lowercase();
        let media = value.split(';').next().unwrap_or_default().trim().into();
        Self { media, charset: parameter(&value, "charset").map(Into::into) }
    }

    fn is_html(&self) -> bool {
        matches!(self.media.as_str(), "" | "text/html" | "application/xhtml+xml")
    }

    fn decode<'a>(&self, bytes: &'a [u8]) -> Cow<'a, str> {
        markdown::decode(bytes, self.charset.as_deref(), self.is_html())
    }

    /// `None` unless the bytes are text, every one of them.
    pub fn text(&self, bytes: &[u8]) -> Option<String> {
        let text = self.decode(bytes);
        let is_whole = !text.contains('\u{fffd}') || text.as_bytes() == bytes;
        (is_whole && !text.contains('\0')).then(|| text.into_owned())
    }

    /// HTML is converted, and any other text passes through.
    pub fn markdown(&self, bytes: &[u8], url: &Url, scope: Scope) -> Result<String> {
        let text = self.decode(bytes);
        let is_declared = self.media.starts_with("text/") || self.media.ends_with("xml");
        let kind = if self.media.is_empty() { "not text".into() } else { excerpt(&self.media) };
        ensure!(
            is_declared || self.text(bytes).is_some(),
            "it is {kind}, which has no Markdown; `harnery fetch -o FILE` saves it as it is"
        );
        if self.is_html() {
            return markdown::from_html(&text, url, scope);
        }
        Ok(printable(&text.replace("\r\n", "\n")).into_owned())
    }
}
