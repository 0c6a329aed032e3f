//! `rules.json`: every origin's rule.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

use super::moment::Moment;
use super::rule::{self, Rule, Rules};
use super::site::Site;
use crate::disk::{Damaged, Fields, Record, RecordFile, View};
use crate::sync::Guarded;

const VERSION: u64 = 1;

impl Record for Rule {
    const LIST: &str = "rules";

    fn site(&self) -> &str {
        self.site.as_str()
    }

    fn first_fields() -> Fields {
        Fields::from_iter([("version".into(), VERSION.into())])
    }

    fn check(fields: &Fields) -> Result<()> {
        let version = fields.get("version").and_then(|version| version.as_u64());
        ensure!(version == Some(VERSION), "its format version is not {VERSION}");
        Ok(())
    }
}

#[derive(Debug)]
pub struct Rulebook {
    file: RecordFile<Rule>,
    view: Mutex<View<Rule>>,
    /// Rules that the file wouldn't take. This process obeys them all the same.
    unsaved: Mutex<Vec<Rule>>,
}

impl Rulebook {
    pub fn new(path: PathBuf) -> Self {
        Self { file: RecordFile::new(path), view: Mutex::default(), unsaved: Mutex::default() }
    }

    /// The rules that are known for a site, and why there may be more.
    pub fn of(&self, site: &Site) -> (Rules, Option<anyhow::Error>) {
        let (name, stamp) = (site.as_str(), self.file.stamp());
        let (mut rules, damage) = match self.view.guard().covering(name, &self.file, stamp, |_| ())
        {
            Ok(sites) => (sites.get(name).cloned().unwrap_or_default(), None),
            Err(damage) => (Vec::new(), Some(damage)),
        };
        for unsaved in self.unsaved.guard().iter().filter(|rule| rule.site == *site) {
            rule::entry(&mut rules, unsaved).merge(unsaved, Moment::now());
        }
        (Rules(rules), damage)
    }

    pub fn all(&self) -> Result<Vec<Rule>> {
        Ok(self.file.read_all()?.0)
    }

    /// Changes the rule for `blank`'s origin. Returns it, and why it isn't on disk if it isn't.
    pub fn raise(&self, blank: &Rule, change: impl Fn(&mut Rule)) -> (Rule, Option<anyhow::Error>) {
        let apply = |rules: &mut Vec<Rule>| {
            let now = Moment::now();
            rules.retain(|rule| !rule.is_spent(now));
            let rule = rule::entry(rules, blank);
            change(rule);
            rule.clone()
        };
        match self.file.update(None, |rules, _| apply(rules)) {
            Ok(rule) => (rule, None),
            Err(error) => (apply(&mut self.unsaved.guard()), Some(error)),
        }
    }

    /// Removes the rules that `drops` picks, and returns them.
    pub fn remove(&self, drops: impl Fn(&Rule) -> bool) -> Result<Vec<Rule>> {
        self.unsaved.guard().retain(|rule| !drops(rule));
        if !self.all()?.iter().any(&drops) {
            return Ok(Vec::new());
        }
        self.file.update(None, |rules, _| rules.extract_if(.., |rule| drops(rule)).collect())
    }

    /// Deletes the file if it is damaged, and says whether it was.
    pub fn remove_if_damaged(&self) -> Result<bool> {
        let damaged = self.all().is_err_and(|error| error.is::<Damaged>());
        if damaged {
            let path = self.file.path();
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(damaged)
    }
}
