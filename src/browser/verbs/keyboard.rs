//! `fill`, `type`, `select` and `press`.

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::keys::Key;
use super::request::Target;
use super::run::Run;
use crate::browser::chromium::cdp;

/// How a field that is ready for it takes its text.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Filling {
    /// Our script has put it in.
    Done,
    Paste,
    /// It listens for keys, and would not notice a paste.
    Keys,
    /// A paste, after a key has selected the old text.
    Editor,
}

/// Only a code is spread over boxes. After this many keys, the next doesn't wait for the page's timers.
const LONGEST_CODE: usize = 32;
const SELECT_ALL: &str = if cfg!(target_os = "macos") { "Meta+a" } else { "Control+a" };
const TO_THE_END: &str = if cfg!(target_os = "macos") { "Meta+ArrowDown" } else { "Control+End" };

impl Run<'_> {
    pub fn fill(&self, target: &Target, text: &str) -> Result<()> {
        let filling = self.at_target(target, |run, world| {
            let filling = run.start_script(world, "startFilling", json!([target, text]));
            // One process takes its calls in order.
            if world.session == run.session()? {
                run.ask_early(true)?;
            }
            run.finish_script(&filling)
        })?;
        if !matches!(filling, Filling::Done) {
            self.first_round.take();
        }
        if matches!(filling, Filling::Editor) {
            self.strike(&Key::parse(SELECT_ALL)?)?;
        }
        match filling {
            Filling::Done => Ok(()),
            _ if text.is_empty() => self.strike(&Key::parse("Delete")?),
            Filling::Keys => self.strike_each(text),
            Filling::Paste | Filling::Editor => {
                let paste = cdp!(Input::InsertText {"text": text});
                self.await_input(&self.send_last_input(&self.session()?, paste, true)?)
            }
        }
    }

    pub fn type_keys(&self, target: &Target, text: &str) -> Result<()> {
        if self.invoke_at(target, "startTyping", json!([target, text]))? {
            self.strike(&Key::parse(TO_THE_END)?)?;
        }
        self.strike_each(text)
    }

    pub fn select(&self, target: &Target, value: &str) -> Result<()> {
        self.invoke_at(target, "select", json!([target, value]))
    }

    pub fn press(&self, key: &Key) -> Result<()> {
        // Keys take another way to the page than calls do, and must not overtake those.
        self.try_call::<IgnoredAny>(&self.session()?, cdp!(Runtime::Evaluate {"expression": "0"}))?;
        self.strike(key)
    }

    /// One by one, since a page may move the focus after each.
    fn strike_each(&self, text: &str) -> Result<()> {
        for (index, letter) in text.replace("\r\n", "\n").chars().enumerate() {
            if (1..LONGEST_CODE).contains(&index) {
                self.await_key_taken()?;
            }
            self.strike(&Key::typing(letter))?;
        }
        Ok(())
    }

    fn strike(&self, key: &Key) -> Result<()> {
        let session = self.session()?;
        let [_, up] = key.events().map(|event| self.send(&session, event));
        self.await_input(&up)
    }
}
