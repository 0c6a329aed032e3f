//! URLs that are fetched one after another.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use url::Url;

use crate::http::Load;
use crate::pace::Origin;
use crate::sync::Guarded;

/// A URL and its index in the list.
pub type ListedUrl = (usize, Url);

pub struct Lane {
    pub id: usize,
    /// The lanes of an exempt host share theirs, so that its bodies arrive nearly in order.
    entries: Arc<Mutex<VecDeque<ListedUrl>>>,
    /// The entry that the gate is holding.
    pub held: Option<(ListedUrl, Box<Load>)>,
}

impl Lane {
    pub fn sharing(entries: VecDeque<ListedUrl>, ids: impl Iterator<Item = usize>) -> Vec<Self> {
        let entries = Arc::new(Mutex::new(entries));
        ids.map(|id| Self { id, entries: Arc::clone(&entries), held: None }).collect()
    }

    /// The next entry, with its load if that has begun.
    pub fn take(&mut self) -> Option<(ListedUrl, Option<Box<Load>>)> {
        match self.held.take() {
            Some((entry, load)) => Some((entry, Some(load))),
            None => Some((self.entries.guard().pop_front()?, None)),
        }
    }

    /// Looks at the next URL, and at how many come after it.
    pub fn peek<T>(&self, look: impl FnOnce(&Url, usize) -> T) -> Option<T> {
        let entries = self.entries.guard();
        match &self.held {
            Some(((_, url), _)) => Some(look(url, entries.len())),
            None => entries.front().map(|(_, url)| look(url, entries.len() - 1)),
        }
    }

    /// Removes the entries of every other origin, and returns them.
    pub fn keep_only(&self, origin: &Origin) -> VecDeque<ListedUrl> {
        let mut entries = self.entries.guard();
        let others;
        (*entries, others) = entries.drain(..).partition(|(_, url)| Origin::of(url) == *origin);
        others
    }
}
