//! Local storage. It can be megabytes, so it is kept beside the jar, where `fetch` needn't read it.
//!
//! Each origin has a file. A jar's own `origins` count only for those that have none.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::stamp::{LOCK_PATIENCE, Stamp};
use crate::disk::{self, Lock};
use crate::text::fingerprint;

const UNSAFE_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-');

pub type Items = BTreeMap<String, String>;

/// One entry of a Playwright storage state's `origins`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OriginStorage {
    pub origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
    /// Such as IndexedDB, which is only carried from import to export.
    #[serde(flatten)]
    other_fields: serde_json::Map<String, Value>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

impl OriginStorage {
    /// Those of the entries that have the right shape.
    pub fn all_of(entries: &[Value]) -> Vec<Self> {
        entries.iter().filter_map(|entry| Self::deserialize(entry).ok()).collect()
    }

    fn items(&self) -> Items {
        self.local_storage.iter().map(|item| (item.name.clone(), item.value.clone())).collect()
    }
}

pub struct StorageFolder(pub(super) PathBuf);

impl StorageFolder {
    fn path_of(&self, origin: &str) -> PathBuf {
        let name = utf8_percent_encode(origin, UNSAFE_IN_A_NAME).to_string();
        // A file's name may have 255 bytes, and a host's nearly as many.
        self.0.join(format!("{name:.100}-{}.json", fingerprint(origin)))
    }

    pub fn stamp(&self, origin: &str) -> Option<Stamp> {
        Stamp::of(&self.path_of(origin))
    }

    pub fn read(&self, origin: &str, in_jar: &[OriginStorage]) -> Result<Items> {
        self.entry(origin, in_jar).map(|entry| entry.items())
    }

    /// Changes an origin's items under the lock, so that the changes of other processes stay.
    pub fn update(
        &self,
        origin: &str,
        in_jar: &[OriginStorage],
        change: impl FnOnce(&mut Items),
    ) -> Result<()> {
        let _lock = self.lock()?;
        let mut entry = self.entry(origin, in_jar)?;
        let mut items = entry.items();
        change(&mut items);
        if items == entry.items() {
            return Ok(());
        }
        entry.local_storage = items.into_iter().map(|(name, value)| Item { name, value }).collect();
        self.write(&entry)
    }

    /// Puts each in the place of what its origin had.
    pub fn import(&self, entries: &[OriginStorage]) -> Result<()> {
        entries.iter().try_for_each(|entry| self.lock().and_then(|_lock| self.write(entry)))
    }

    pub fn export(&self, in_jar: &[OriginStorage]) -> Result<Vec<OriginStorage>> {
        let mut all: BTreeMap<_, _> =
            in_jar.iter().map(|it| (it.origin.clone(), it.clone())).collect();
        for path in self.files() {
            all.extend(read_file(&path)?.map(|entry| (entry.origin.clone(), entry)));
        }
        Ok(all.into_values().collect())
    }

    /// `goes` is asked about each origin, or about "" for a file that is damaged.
    pub(super) fn clear(&self, goes: impl Fn(&str) -> bool) -> Result<()> {
        for path in self.files() {
            let _lock = self.lock()?;
            if goes(&read_file(&path).ok().flatten().unwrap_or_default().origin) {
                fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            }
        }
        Ok(())
    }

    fn files(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|it| it == "json")).collect()
    }

    fn entry(&self, origin: &str, in_jar: &[OriginStorage]) -> Result<OriginStorage> {
        let in_jar = || in_jar.iter().find(|entry| entry.origin == origin).cloned();
        let blank = || OriginStorage { origin: origin.into(), ..OriginStorage::default() };
        Ok(read_file(&self.path_of(origin))?.or_else(in_jar).unwrap_or_else(blank))
    }

    fn write(&self, entry: &OriginStorage) -> Result<()> {
        disk::replace(&self.path_of(&entry.origin), &serde_json::to_vec(entry)?)
            .with_context(|| self.cannot_write())
    }

    fn lock(&self) -> Result<Lock> {
        Lock::beside(&self.0.join("origins"), LOCK_PATIENCE).with_context(|| self.cannot_write())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write in {}", self.0.display())
    }
}

fn read_file(path: &Path) -> Result<Option<OriginStorage>> {
    // serde's own words could quote a token.
    let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes).ok();
    let parsed = disk::read(path)?.map(parse);
    parsed.map(|entry| entry.with_context(|| format!("{} is damaged", path.display()))).transpose()
}
