//! The jar on disk, read and written whole.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::contents::Contents;
use super::cookie::Cookie;
use super::stamp::{LOCK_PATIENCE, Stamp};
use super::storage::StorageFolder;
use super::storage_state::StorageState;
use crate::disk::{self, Lock};

pub struct JarFile(pub(super) PathBuf);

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
        StorageState::parse(&self.bytes()?, &self.0)
    }

    /// Writes these changes alone, so that those of other processes stay.
    pub fn merge(&self, changes: &[Cookie]) -> Result<()> {
        if changes.is_empty() { Ok(()) } else { self.update(|jar| jar.merge(changes)) }
    }

    /// Removes the sites and the origins that are named, and counts the cookies.
    pub fn clear(
        &self,
        site_goes: impl Fn(&str) -> bool,
        origin_goes: impl Fn(&str) -> bool,
    ) -> Result<usize> {
        let mut cleared = 0;
        self.update(|jar| {
            cleared = jar.clear_sites(site_goes)?;
            Ok(cleared + jar.clear_origins(&origin_goes) > 0)
        })?;
        self.storage().clear(origin_goes).map(|()| cleared)
    }

    /// `change` says whether it made any. If not, the file stays untouched, as does a damaged one.
    fn update(&self, change: impl FnOnce(&mut Contents) -> Result<bool>) -> Result<()> {
        let lock = self.lock()?;
        let mut contents = Contents::parse(&self.bytes()?, &self.0)?;
        if change(&mut contents)? { self.write(&contents.to_json()?, &lock) } else { Ok(()) }
    }

    pub(super) fn bytes(&self) -> Result<Vec<u8>> {
        disk::read(&self.0).map(Option::unwrap_or_default)
    }

    pub(super) fn lock(&self) -> Result<Lock> {
        Lock::beside(&self.0, LOCK_PATIENCE).with_context(|| self.cannot_write())
    }

    pub(super) fn write(&self, json: &[u8], _held: &Lock) -> Result<()> {
        disk::replace(&self.0, json).with_context(|| self.cannot_write())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.0.display())
    }
}
