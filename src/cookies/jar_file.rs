//! The jar on disk: one Playwright storage state, read and written whole.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cookie::{Cookie, merge};
use super::stamp::{LOCK_PATIENCE, Stamp};
use super::storage::StorageFolder;
use crate::disk::{self, Lock};
use crate::failure::Failure;
use crate::text::input;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    /// Local storage that another program has put there. harnery keeps its own beside the jar.
    #[serde(default)]
    pub origins: Vec<Value>,
    #[serde(flatten)]
    other_fields: Map<String, Value>,
}

pub struct JarFile(PathBuf);

impl JarFile {
    pub fn new(path: PathBuf) -> Self {
        Self(disk::behind_links(&path))
    }

    pub fn stamp(&self) -> Option<Stamp> {
        Stamp::of(&self.0)
    }

    pub fn storage(&self) -> StorageFolder {
        StorageFolder(disk::beside(&self.0, "origins"))
    }

    pub fn read(&self) -> Result<StorageState> {
        let bytes = disk::read(&self.0)?.unwrap_or_default();
        let text = input::decode(&bytes);
        // What `mktemp` leaves is a new jar.
        if text.trim().is_empty() {
            return Ok(StorageState::default());
        }
        if text.starts_with('#') && text.contains("HTTP Cookie File") {
            let advice = "fetch -b reads it, fetch -c writes it, and 'cookies import' takes it in";
            let problem = format!("{} is a cookies.txt, not a jar; {advice}", self.0.display());
            return Err(Failure::fatal(problem).into());
        }
        serde_json::from_str(&text).map_err(|error| {
            // serde's own words quote the value that it didn't expect, and that may be a secret.
            let (path, line, column) = (self.0.display(), error.line(), error.column());
            Failure::fatal(format!("{path} is damaged at line {line}, column {column}")).into()
        })
    }

    /// Changes the jar under its lock. One that is damaged, or doesn't change, stays untouched.
    pub fn update<T>(&self, change: impl FnOnce(&mut StorageState) -> T) -> Result<T> {
        let cannot_write = || format!("cannot write {}", self.0.display());
        let _lock = Lock::beside(&self.0, LOCK_PATIENCE).with_context(cannot_write)?;
        let before = self.read()?;
        let mut state = before.clone();
        let result = change(&mut state);
        if state != before {
            disk::replace(&self.0, &serde_json::to_vec(&state)?).with_context(cannot_write)?;
        }
        Ok(result)
    }

    /// Writes these changes alone, so that those of other processes stay.
    pub fn merge(&self, changes: &[Cookie]) -> Result<()> {
        if changes.is_empty() {
            Ok(())
        } else {
            self.update(|jar| merge(&mut jar.cookies, changes))
        }
    }
}
