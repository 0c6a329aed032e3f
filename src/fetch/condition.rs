//! `-z`: a body that is wanted only if it is newer, or older, than some time.

use std::fs;
use std::time::SystemTime;

use anyhow::Result;

use crate::http::{Head, HeaderValue, header};
use crate::text::date;

#[derive(Clone, Copy)]
pub struct TimeCondition {
    time: SystemTime,
    wants_older: bool,
}

impl TimeCondition {
    /// Reads a date or a file's name, after a `-` for "older". `None` if it is neither.
    pub fn parse(text: &str) -> Option<Self> {
        let wants_older = text.starts_with('-');
        let text = text.strip_prefix(['-', '+']).unwrap_or(text);
        let stated = || date::parse(text).or_else(|| date::parse(&format!("{text} 00:00:00")));
        let of_file = fs::metadata(text).and_then(|file| file.modified()).ok();
        let time = of_file.or_else(|| stated()?.try_into().ok())?;
        Some(Self { time: time.max(SystemTime::UNIX_EPOCH), wants_older })
    }

    pub fn header(&self) -> Result<(header::HeaderName, HeaderValue)> {
        let name =
            if self.wants_older { header::IF_UNMODIFIED_SINCE } else { header::IF_MODIFIED_SINCE };
        Ok((name, httpdate::fmt_http_date(self.time).try_into()?))
    }

    /// Whether a server that ignored the header has sent a body which isn't wanted.
    pub(super) fn rules_out(&self, head: &Head) -> bool {
        let modified = head.text(header::LAST_MODIFIED).and_then(date::parse);
        let modified = modified.and_then(|time| SystemTime::try_from(time).ok());
        modified.is_some_and(|modified| (modified > self.time) == self.wants_older)
    }
}
