//! Talking to the watcher, which runs in the page's own world.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::run::{Pending, Round, Run};
use crate::browser::chromium::{Call, Reply, SessionId, cdp};

/// How long a page gets to go quiet.
pub const QUIET: Duration = Duration::from_millis(2700);
/// The longest timers that are waited for. A search often starts a whole second after typing, and
/// otherwise a timer that long is mostly a clock. While a gap is running, waiting costs nothing.
const TIMER_MS: u32 = 500;
const TIMER_IN_A_GAP_MS: u32 = 900;
const TIMER_AFTER_TYPING_MS: u32 = 1000;

/// What the page has done since the verb began.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Report {
    pub is_quiet: bool,
    pub notes: Vec<String>,
    /// When the last of the timers that weren't waited for is due.
    pub timer_ms: Option<u64>,
    pub downloads: bool,
    pub sets_cookies: bool,
    /// A field has kept only a part of the text that was put in.
    pub has_cut_text: bool,
}

impl Report {
    /// `None` for a page that has no watcher.
    pub fn read(reply: Reply) -> Option<Self> {
        serde_json::from_value(reply.read::<Value>().ok()?["result"]["value"].take()).ok()
    }
}

impl Run<'_> {
    /// Has the watchers of the tab, and of any frame in another process, forget what it has done so far.
    pub fn reset_watchers(&self, frame: Option<&SessionId>) -> Result<()> {
        for session in [&self.session()?].into_iter().chain(frame) {
            self.driver.pipe.send(Some(session), call("begin()"));
        }
        Ok(())
    }

    /// Sends an action's last input. The watcher is asked the moment that the page has taken it, and
    /// so mostly answers before the page gets busy with its next picture.
    pub fn send_last_input(
        &self,
        session: &str,
        input: Call,
        is_typing: bool,
    ) -> Result<Pending<Reply>> {
        let question = self.question(is_typing, self.first_limit());
        let (tab, pipe) = (self.session()?, Arc::clone(&self.driver.pipe));
        let ((taken, supply_taken), (report, supply_report)) = (self.expect(), self.expect());
        self.first_round.set(Some(self.round(vec![report])));
        self.driver.pipe.request(Some(session), input, move |reply| {
            pipe.request(Some(&tab), question, supply_report);
            supply_taken(reply);
        });
        Ok(taken)
    }

    /// Waits for what the page does at once about a key.
    pub fn await_key_taken(&self) -> Result<()> {
        self.try_call::<IgnoredAny>(&self.session()?, call("takeKey()")).map(drop)
    }

    /// Asks straight after a call that may be the whole action, without waiting for its reply.
    pub fn ask_early(&self, is_typing: bool) -> Result<()> {
        let round = self.ask_watchers(&[self.session()?], is_typing, self.first_limit());
        self.first_round.set(Some(round));
        Ok(())
    }

    /// Has each report once no short timer is pending, or when the verb's clock shows `limit`.
    pub fn ask_watchers(&self, sessions: &[SessionId], is_typing: bool, limit: Duration) -> Round {
        let before = self.round(Vec::new());
        let ask = |session: &SessionId| self.send(session, self.question(is_typing, limit));
        Round { replies: sessions.iter().map(ask).collect(), ..before }
    }

    fn first_limit(&self) -> Duration {
        (self.elapsed() + QUIET).min(self.last_moment())
    }

    fn question(&self, is_typing: bool, limit: Duration) -> Call {
        let horizon = match (is_typing, self.has_gap()) {
            (true, _) => TIMER_AFTER_TYPING_MS,
            (false, true) => TIMER_IN_A_GAP_MS,
            (false, false) => TIMER_MS,
        };
        call(&format!("quiet({horizon}, {})", limit.saturating_sub(self.elapsed()).as_millis()))
    }

    fn round(&self, replies: Vec<Pending<Reply>>) -> Round {
        self.look(|scene| Round {
            document: scene.document(),
            traffic: scene.verb.traffic,
            replies,
        })
    }
}

/// Where scripts are forbidden, as by `Content-Security-Policy: sandbox`, no timer fires.
fn call(method: &str) -> Call {
    let expression = format!(
        "!matchMedia('(scripting: none)').matches && self[Symbol.for('harnery')]?.{method}"
    );
    cdp!(Runtime::Evaluate {"expression": expression, "awaitPromise": true, "returnByValue": true})
}
