//! Chromium doesn't say that a paused response is from its cache, where a spent quota never changes.

use std::collections::VecDeque;

use url::Url;

use crate::browser::machine::Head;

const MOST_KEPT: usize = 100;

/// The successes that have asked for a pause, by their URL and `Date`.
#[derive(Default)]
pub struct CachedHeads(VecDeque<(Url, String)>);

impl CachedHeads {
    pub fn remember(&mut self, url: &Url, head: &Head) {
        self.0.truncate(MOST_KEPT - 1);
        if let Some(key) = key(url, head) {
            self.0.push_front(key);
        }
    }

    /// A response that the server has sent after that pause has a later date.
    pub fn has(&self, url: &Url, head: &Head) -> bool {
        !self.0.is_empty() && key(url, head).is_some_and(|key| self.0.contains(&key))
    }
}

fn key(url: &Url, head: &Head) -> Option<(Url, String)> {
    let date = head.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("date"));
    date.filter(|_| head.status == 200).map(|(_, date)| (url.clone(), date.clone()))
}
