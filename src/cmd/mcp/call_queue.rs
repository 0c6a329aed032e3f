//! Calls that take turns at a browser, in the order in which they came.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use anyhow::Result;

use crate::mcp::ToolCall;
use crate::pace::Site;
use crate::sync::Guarded;
use crate::text::counted;

/// How soon a call that is stopped leaves its queue.
pub const RECHECK: Duration = Duration::from_millis(100);

/// Those of one site, or of none, wait for each other.
#[derive(Default)]
pub struct CallQueue {
    places: Mutex<Vec<Arc<Option<Site>>>>,
    moved: Condvar,
}

/// Dropping it lets the next one go.
pub struct QueuedCall {
    queue: Arc<CallQueue>,
    site: Arc<Option<Site>>,
}

impl CallQueue {
    pub fn join(self: &Arc<Self>, site: Option<Site>) -> QueuedCall {
        let site = Arc::new(site);
        self.places.guard().push(Arc::clone(&site));
        QueuedCall { queue: Arc::clone(self), site }
    }
}

impl QueuedCall {
    /// Blocks until it is first. Those ahead are expected to take `each`.
    pub fn wait(&self, each: Duration, call: &ToolCall) -> Result<()> {
        loop {
            call.go_on()?;
            let places = self.queue.places.guard();
            let earlier = places.iter().take_while(|other| !Arc::ptr_eq(other, &self.site));
            let ahead = earlier.filter(|other| **other == self.site).count();
            if ahead == 0 {
                return Ok(());
            }
            let why = format!("waiting for {}", counted(ahead, "earlier call"));
            call.waits(each.saturating_mul(ahead as u32), why);
            drop(self.queue.moved.wait_timeout(places, RECHECK));
        }
    }
}

impl Drop for QueuedCall {
    fn drop(&mut self) {
        self.queue.places.guard().retain(|other| !Arc::ptr_eq(other, &self.site));
        self.queue.moved.notify_all();
    }
}
