//! `wait`.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::json;

use super::request::Condition;
use super::run::Run;
use crate::text::duration::show;
use crate::text::excerpt;

/// The page is asked to watch for this long at a time, so that a block or a new document is noticed.
const SLICE: Duration = Duration::from_millis(250);
/// How often the page's text is read, which takes in its frames and shadow roots.
const READING_INTERVAL: Duration = Duration::from_millis(100);

impl Run<'_> {
    pub fn wait(&self, condition: &Condition) -> Result<()> {
        loop {
            let is_met = self.watch_for(condition);
            if self.has_timed_out() && !is_met.as_ref().is_ok_and(|is_met| *is_met) {
                bail!("{} within {}", failure_of(condition), show(self.timeout()));
            }
            if is_met? || self.look(|scene| scene.verb.is_blocked()) {
                return Ok(());
            }
        }
    }

    /// Watches for a short while, and says whether the condition is met.
    fn watch_for(&self, condition: &Condition) -> Result<bool> {
        let after = |time: Duration| (self.elapsed() + time).min(self.timeout());
        let slice = SLICE.min(self.timeout().saturating_sub(self.elapsed())).as_millis() as u64;
        match condition {
            Condition::Shown(target) => {
                self.invoke_at(target, "visibility", json!([target, true, slice]))
            }
            Condition::Gone(target) => {
                let has_gone = self.at_live_target(target, |run, world| {
                    run.invoke(world, "visibility", json!([target, false, slice]))
                });
                Ok(has_gone?.unwrap_or(true))
            }
            Condition::Text(wanted) => {
                let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
                let is_shown = squeezed(&self.text(None)?).contains(&squeezed(wanted));
                Ok(is_shown || self.by(after(READING_INTERVAL), |_| false)?)
            }
            Condition::Url(part) => {
                self.session()?;
                self.by(after(SLICE), |scene| {
                    scene
                        .tab()
                        .is_some_and(|tab| tab.is_parsed() && tab.place.url.as_str().contains(part))
                })
            }
            Condition::Time(time) => {
                let start = Instant::now();
                // A wait of the page's at the gate stops the verb's clock, but not this one.
                while start.elapsed() < *time && !self.has_timed_out() {
                    self.by(Duration::ZERO, |_| false)?;
                    thread::sleep(time.saturating_sub(start.elapsed()).min(READING_INTERVAL));
                }
                Ok(start.elapsed() >= *time)
            }
        }
    }
}

fn failure_of(condition: &Condition) -> String {
    match condition {
        Condition::Shown(target) => format!("{target} did not appear"),
        Condition::Gone(target) => format!("{target} did not go"),
        Condition::Text(text) => format!("the text '{}' did not appear", excerpt(text)),
        Condition::Url(part) => format!("the URL did not come to hold '{}'", excerpt(part)),
        Condition::Time(time) => format!("{} did not pass", show(*time)),
    }
}
