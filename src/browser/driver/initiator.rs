//! Telling from a request's stack who made it.

use serde::Deserialize;

use crate::browser::machine::{Author, ResourceKind};

/// What stack traces call a script that was given to `eval`.
pub const EVAL_SOURCE: &str = "harnery-eval";
/// The task in which the page's watcher runs a timer from before the verb.
const EARLIER_TIMER: &str = "harnery-earlier-timer";

#[derive(Deserialize)]
pub struct Initiator {
    #[serde(rename = "type")]
    kind: String,
    stack: Option<Stack>,
}

/// Chromium gives only the top frame of the call itself, but all those of the tasks that led to it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stack {
    #[serde(default)]
    description: String,
    call_frames: Vec<CallFrame>,
    /// The stack that set the timer or awaited the promise.
    parent: Option<Box<Stack>>,
}

#[derive(Deserialize)]
struct CallFrame {
    url: String,
}

impl Initiator {
    pub fn author(&self, kind: ResourceKind) -> Author {
        let tasks = || std::iter::successors(self.stack.as_ref(), |task| task.parent.as_deref());
        let sources = || tasks().flat_map(|task| &task.call_frames).map(|frame| &*frame.url);
        // The pictures and chunks that an app loads are its own, whoever has set it going.
        let depth = if kind.is_asset() { 1 } else { usize::MAX };
        if sources().take(depth).any(|source| source == EVAL_SOURCE) {
            Author::Eval
        } else if self.kind == "parser" || tasks().any(|task| task.description == EARLIER_TIMER) {
            Author::Routine
        } else if sources().any(is_file) {
            Author::Page
        } else {
            Author::Unknown
        }
    }
}

/// Whether the code came from the site, rather than from a string.
fn is_file(source: &str) -> bool {
    !matches!(source.split(':').next(), Some("" | "about" | "blob" | "data"))
}
