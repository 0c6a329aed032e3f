//! URLs that are fetched one after another.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use url::Url;

use super::urls::ListPosition;
use crate::http::Load;
use crate::pace::Origin;
use crate::sync::Guarded;

pub struct ListedUrl {
    pub index: usize,
    pub url: Url,
    pub place: ListPosition,
}

/// A site's URLs that no lane has begun. An exempt host has several lanes on one backlog, so that
/// its bodies arrive nearly in order.
#[derive(Clone, Default)]
pub struct Backlog(Arc<Mutex<Waiting>>);

#[derive(Default)]
struct Waiting {
    urls: VecDeque<ListedUrl>,
    lanes: usize,
}

impl Backlog {
    /// Adds a URL, and says whether a new lane is to serve it.
    pub fn push(&self, listed: ListedUrl, most_lanes: usize) -> bool {
        let mut waiting = self.0.guard();
        waiting.urls.push_back(listed);
        let needs_lane = waiting.lanes < most_lanes;
        waiting.lanes += usize::from(needs_lane);
        needs_lane
    }
}

pub struct Lane {
    pub id: usize,
    backlog: Backlog,
    /// The URL that is waiting for the gate or for its retry.
    pub held: Option<(ListedUrl, Box<Load>)>,
}

impl Lane {
    pub fn new(id: usize, backlog: Backlog) -> Self {
        Self { id, backlog, held: None }
    }

    /// The next URL, with its load if that has begun.
    pub fn take(&mut self) -> Option<(ListedUrl, Option<Box<Load>>)> {
        match self.held.take() {
            Some((listed, load)) => Some((listed, Some(load))),
            None => Some((self.backlog.0.guard().urls.pop_front()?, None)),
        }
    }

    /// Looks at the next URL, and at how many come after it. If there is none, the lane has ended.
    pub fn peek_or_end<T>(&self, look: impl FnOnce(&Url, usize) -> T) -> Option<T> {
        let Waiting { urls, lanes } = &mut *self.backlog.0.guard();
        let seen = match &self.held {
            Some((listed, _)) => Some(look(&listed.url, urls.len())),
            None => urls.front().map(|listed| look(&listed.url, urls.len() - 1)),
        };
        *lanes -= usize::from(seen.is_none());
        seen
    }

    /// Removes the URLs of every other origin, and returns them.
    pub fn keep_only(&self, origin: &Origin) -> VecDeque<ListedUrl> {
        let urls = &mut self.backlog.0.guard().urls;
        let others;
        (*urls, others) = urls.drain(..).partition(|listed| Origin::of(&listed.url) == *origin);
        others
    }
}
