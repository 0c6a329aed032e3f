//! `-C -`: goes on with a download, but only if the server still has the same version of it.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::http::{Head, HeaderMap, Response, header};
use crate::output::AtomicFile;
use crate::text::{date, fingerprint};

/// Without `-C`, the part of a smaller file isn't worth leaving behind.
const WORTH_KEEPING: u64 = 8 << 20;

/// What tells one version of a file from another. It is the label of a kept part.
#[derive(PartialEq, Serialize, Deserialize)]
struct Version {
    /// A fingerprint, since the URL may hold a secret.
    url: String,
    size: u64,
    etag: Option<String>,
    modified: Option<String>,
}

impl Version {
    fn of(url: &Url, head: &Head, size: u64) -> Self {
        let [etag, modified] =
            [header::ETAG, header::LAST_MODIFIED].map(|name| head.text(name).map(Into::into));
        Self { url: fingerprint(url.as_str()), size, etag, modified }
    }

    fn strong_etag(&self) -> Option<&str> {
        self.etag.as_deref().filter(|etag| !etag.starts_with("W/"))
    }

    /// A file can change again within the second in which it was served.
    fn is_certain(&self, head: &Head) -> bool {
        let modified = self.modified.as_deref().and_then(date::parse);
        let served = head.text(header::DATE).and_then(date::parse);
        self.strong_etag().is_some()
            || modified.is_some_and(|modified| served.is_none_or(|served| served > modified))
    }
}

/// The start of a file, left by an earlier try.
pub struct PartialFile {
    version: Version,
    pub length: u64,
}

impl PartialFile {
    pub fn left_in(file: &AtomicFile, url: &Url) -> Option<Self> {
        let (label, length) = file.earlier_part()?;
        let version: Version = serde_json::from_str(label).ok()?;
        // One byte is always asked for, so that even a whole part has its version checked.
        let length = length.min(version.size.checked_sub(1)?);
        (version.url == fingerprint(url.as_str())).then_some(Self { version, length })
    }

    pub fn request_for_the_rest(&self) -> Result<HeaderMap> {
        let validator = self.version.strong_etag().or(self.version.modified.as_deref());
        Ok(HeaderMap::from_iter([
            (header::RANGE, format!("bytes={}-", self.length).try_into()?),
            (header::IF_RANGE, validator.unwrap_or_default().try_into()?),
        ]))
    }

    /// Some servers ignore `If-Range`, so a 206 alone proves nothing.
    pub fn is_continued_by(&self, url: &Url, head: &Head) -> bool {
        let Version { size, etag, .. } = &self.version;
        let now = Version::of(url, head, *size);
        // With a strong tag, a 206 need not repeat the date.
        let is_same = now == self.version || (now.strong_etag().is_some() && now.etag == *etag);
        let is_packed = head.items(header::CONTENT_ENCODING).any(|coding| coding != "identity");
        is_same && !is_packed && head.content_range() == Some([self.length, size - 1, *size])
    }

    pub fn rest(&self) -> u64 {
        self.version.size - self.length
    }
}

/// The label under which to keep this body if it is cut short.
pub fn label(url: &Url, response: &Response, is_asked_for: bool) -> Option<String> {
    let Response { head, body, .. } = response;
    let size = body.length.filter(|size| is_asked_for || *size >= WORTH_KEEPING)?;
    let version = Version::of(url, head, size);
    let can_resume = head.status == 200 && body.is_verbatim() && version.is_certain(head);
    can_resume.then(|| serde_json::to_string(&version).ok())?
}
