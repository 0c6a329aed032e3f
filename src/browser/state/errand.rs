//! The verb that is running.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::load::Response;
use crate::browser::Caller;
use crate::browser::chromium::FrameId;
use crate::failure::{Exit, Failure};

/// What the verb wants, and what has happened during it.
pub struct Errand {
    pub caller: Arc<Caller>,
    pub is_action: bool,
    /// How dialogs are answered. `None` leaves them to the person at the window.
    pub confirms: Option<bool>,
    pub popup_announced: Option<Instant>,
    /// The tabs in which a load has started, one entry for each.
    pub loads: Vec<FrameId>,
    /// The last that the current tab got.
    pub response: Option<Response>,
    /// Set when the verb has seen enough, so that a page which reloads itself can be read.
    pub refuses_loads: bool,
    /// The page's own calls to its site that have no answer yet.
    pub calls: HashSet<String>,
    pub calls_seen: usize,
    pub waited: Duration,
    pub trouble: Option<Failure>,
    pub download: Option<String>,
}

impl Errand {
    pub fn new(caller: &Arc<Caller>) -> Self {
        Self {
            caller: Arc::clone(caller),
            is_action: false,
            confirms: Some(false),
            popup_announced: None,
            loads: Vec::new(),
            response: None,
            refuses_loads: false,
            calls: HashSet::new(),
            calls_seen: 0,
            waited: Duration::ZERO,
            trouble: None,
            download: None,
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.trouble.as_ref().is_some_and(|trouble| trouble.exit == Exit::Paused)
    }

    pub fn note_answer(&mut self, call: &str) {
        self.calls.remove(call);
    }
}
