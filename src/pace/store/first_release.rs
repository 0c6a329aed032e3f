//! `rules.json`, format version 1, in which the first release kept every site's rules.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::disk::{self, Lock};
use crate::pace::moment::Moment;
use crate::pace::rule::{Deadline, Rule};
use crate::pace::signal::{Cause, Trigger};
use crate::pace::site::{Origin, Site};
use crate::text::input;

pub type RulesBySite = HashMap<Site, Vec<Rule>>;

#[derive(Deserialize)]
struct Contents {
    version: u32,
    rules: Vec<SiteRule>,
}

#[derive(Deserialize)]
struct SiteRule {
    site: Site,
    origin: Origin,
    deadline_us: Moment,
    cause: Cause,
    interval_us: u64,
    blocked_at_us: Moment,
}

impl From<SiteRule> for Rule {
    fn from(old: SiteRule) -> Self {
        let deadline = Some(Deadline { until: old.deadline_us, cause: old.cause });
        let is_stated = matches!(old.cause.trigger, Trigger::RetryAfter | Trigger::Quota);
        let (stated, inferred) = if is_stated { (deadline, None) } else { (None, deadline) };
        let (interval, blocked_at) = (Duration::from_micros(old.interval_us), old.blocked_at_us);
        Self { origin: old.origin, stated, inferred, interval, blocked_at, run: None }
    }
}

#[derive(Debug)]
pub struct FirstReleaseRules {
    path: PathBuf,
    is_gone: AtomicBool,
}

impl FirstReleaseRules {
    pub fn new(path: PathBuf) -> Self {
        Self { path, is_gone: AtomicBool::new(false) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Hands each site's rules to `keep`, and removes the file once all have been kept. Until then
    /// it returns them, so a process that is killed or can't write loses none.
    pub fn migrate(&self, keep: impl Fn(&Site, &[Rule]) -> bool) -> Result<RulesBySite> {
        if self.is_gone.load(Ordering::Relaxed) || self.path.try_exists().is_ok_and(|is| !is) {
            self.is_gone.store(true, Ordering::Relaxed);
            return Ok(HashMap::new());
        }
        let lock = Lock::beside(&self.path, Duration::ZERO);
        let mut sites = self.read()?;
        let is_kept = lock.is_ok() && sites.iter().all(|(site, rules)| keep(site, rules));
        if is_kept && fs::remove_file(&self.path).is_ok() {
            let _ = fs::remove_file(disk::beside(&self.path, "lock"));
            sites.clear();
        }
        Ok(sites)
    }

    fn read(&self) -> Result<RulesBySite> {
        let parse = |json: Vec<u8>| {
            let Contents { version, rules } = serde_json::from_str(&input::decode(&json))?;
            ensure!(version == 1, "its format version is not 1");
            Ok(rules)
        };
        let rules = disk::read(&self.path)?.map_or(Ok(Vec::new()), parse);
        let mut sites = RulesBySite::new();
        for old in rules.with_context(|| format!("{} is damaged", self.path.display()))? {
            sites.entry(old.site.clone()).or_default().push(old.into());
        }
        Ok(sites)
    }
}
