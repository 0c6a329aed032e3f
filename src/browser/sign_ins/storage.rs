//! Local storage, between the jar's folder and the browser.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::jar_copy::JarCopy;
use crate::browser::chromium::{CallError, Pipe, cdp};
use crate::cookies::{Items, Stamp};
use crate::text::address;

const PATIENCE: Duration = Duration::from_secs(30);
/// An item that is over the origin's quota is left out, as it would be for a page.
const WRITE: &str = "(page, changes) => location.href === page && !changes.forEach(([name, value]) => {
  try { value === null ? localStorage.removeItem(name) : localStorage.setItem(name, value) } catch {}
})";

/// Chromium's news that an item was set or removed, or with no key, that all were removed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StorageChange {
    storage_id: StorageId,
    key: Option<String>,
    new_value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StorageId {
    storage_key: String,
    is_local_storage: bool,
}

impl StorageChange {
    /// `None` for session storage, and for what a frame keeps under another site's page.
    pub fn origin(&self) -> Option<&str> {
        let StorageId { storage_key, is_local_storage } = &self.storage_id;
        let is_kept =
            *is_local_storage && storage_key.starts_with("http") && !storage_key.contains('^');
        is_kept.then(|| storage_key.trim_end_matches('/'))
    }

    fn apply(&self, items: &mut Items) {
        match &self.key {
            Some(name) => set(items, name, self.new_value.as_deref()),
            None => items.clear(),
        }
    }
}

pub struct StorageSync {
    pipe: Arc<Pipe>,
    /// A path that is answered with an empty page, and never sent.
    blank_path: String,
    lent: HashMap<String, Loan>,
}

/// An origin's items in the jar, as they were when last seen.
#[derive(Default)]
struct Loan {
    stamps: Option<[Option<Stamp>; 2]>,
    items: Items,
}

impl StorageSync {
    pub fn new(pipe: Arc<Pipe>, blank_path: String) -> Self {
        Self { pipe, blank_path, lent: HashMap::new() }
    }

    pub fn is_current(&self, jar: &JarCopy, url: &Url) -> bool {
        let origin = url.origin().ascii_serialization();
        let is_as_lent = |loan: &Loan| loan.stamps == Some(stamps(jar, &origin));
        !address::is_web(url) || self.lent.get(&origin).is_some_and(is_as_lent)
    }

    /// Makes sure that the browser has the jar's current items for the URL's origin.
    pub fn lend(&mut self, jar: &JarCopy, url: &Url) -> Result<()> {
        if self.is_current(jar, url) {
            return Ok(());
        }
        let origin = url.origin().ascii_serialization();
        let stamps = Some(stamps(jar, &origin));
        let items = jar.file.storage().read(&origin, &jar.origins)?;
        let loan = self.lent.entry(origin.clone()).or_default();
        let changes = differences(&loan.items, &items);
        if !changes.is_empty() {
            let changes = json!(changes);
            self.write(&origin, &changes)
                .with_context(|| format!("cannot give {origin} its local storage"))?;
        }
        self.lent.insert(origin, Loan { stamps, items });
        Ok(())
    }

    /// Puts what pages have changed into the jar. What is saved leaves `changes`.
    pub fn push(&mut self, jar: &JarCopy, changes: &mut Vec<StorageChange>) -> Result<()> {
        while let Some(origin) = changes.first().and_then(StorageChange::origin).map(String::from) {
            let is_its = |change: &StorageChange| change.origin() == Some(&origin);
            let loan = self.lent.entry(origin.clone()).or_default();
            let mut current = loan.items.clone();
            changes.iter().filter(|it| is_its(it)).for_each(|change| change.apply(&mut current));
            // A tab also reports what we have put in, and that must not undo a later change elsewhere.
            let news = differences(&loan.items, &current);
            if !news.is_empty() {
                jar.file.storage().update(&origin, &jar.origins, |items| {
                    news.iter().for_each(|(name, value)| set(items, name, *value));
                })?;
            }
            loan.items = current;
            changes.retain(|change| !is_its(change));
        }
        Ok(())
    }

    /// Only a page of the origin can write its storage, so an empty one is opened out of sight.
    fn write(&self, origin: &str, changes: &Value) -> Result<()> {
        let page = format!("{origin}{}", self.blank_path);
        let open = cdp!(Target::CreateTarget {"url": page, "hidden": true, "background": true});
        let target = self.pipe.ask::<Value>(None, open, PATIENCE)?["targetId"].take();
        let written = self.write_in(&target, &format!("({WRITE})({}, {changes})", json!(page)));
        self.pipe.send(None, cdp!(Target::CloseTarget {"targetId": target}));
        written
    }

    fn write_in(&self, target: &Value, expression: &str) -> Result<()> {
        let attach = cdp!(Target::AttachToTarget {"targetId": target, "flatten": true});
        let attached: Value = self.pipe.ask(None, attach, PATIENCE)?;
        for _ in 0..500 {
            let write = cdp!(Runtime::Evaluate {"expression": expression});
            match self.pipe.ask::<Value>(attached["sessionId"].as_str(), write, PATIENCE) {
                Ok(reply) if reply["result"]["value"] == true => return Ok(()),
                // The page isn't there yet.
                Ok(_) | Err(CallError::Refused(_)) => std::thread::sleep(Duration::from_millis(10)),
                Err(error) => return Err(error.into()),
            }
        }
        bail!("the browser did not open a page for it")
    }
}

/// The jar's own file speaks for an origin only while the folder doesn't.
fn stamps(jar: &JarCopy, origin: &str) -> [Option<Stamp>; 2] {
    let own = jar.file.storage().stamp(origin);
    [own, jar.stamp.filter(|_| own.is_none())]
}

/// What turns `old` into `new`. An item that has gone has no value.
fn differences<'a>(old: &'a Items, new: &'a Items) -> Vec<(&'a str, Option<&'a str>)> {
    let set = new.iter().filter(|(name, value)| old.get(*name) != Some(value));
    let removed = old.keys().filter(|name| !new.contains_key(*name));
    let set = set.map(|(name, value)| (name.as_str(), Some(value.as_str())));
    set.chain(removed.map(|name| (name.as_str(), None))).collect()
}

fn set(items: &mut Items, name: &str, value: Option<&str>) {
    match value {
        Some(value) => items.insert(name.into(), value.into()),
        None => items.remove(name),
    };
}
