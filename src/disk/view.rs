//! One process's copy of a record file, by site, which lasts until the file changes.

use std::collections::HashMap;
use std::fs::File;

use anyhow::Result;

use super::{Record, RecordFile, Stamp};

/// After this many sites, one read of the whole file is cheaper than a search for each.
const FEW_SITES: usize = 8;

pub type BySite<R> = HashMap<String, Vec<R>>;

#[derive(Debug)]
pub struct View<R> {
    /// The file stays open, or a later version could get its inode and pass for it.
    version: Option<(File, Stamp)>,
    sites: BySite<R>,
    has_every_site: bool,
}

impl<R> Default for View<R> {
    fn default() -> Self {
        Self { version: None, sites: HashMap::new(), has_every_site: false }
    }
}

impl<R: Record> View<R> {
    /// The records, of which at least the site's are as new as `stamp`. That is the file's, taken
    /// before any wait for this view. `amend` may change whatever had to be read.
    pub fn covering(
        &mut self,
        site: &str,
        file: &RecordFile<R>,
        stamp: Option<Stamp>,
        amend: impl FnOnce(&mut Vec<R>),
    ) -> Result<&mut BySite<R>> {
        if stamp != self.version.as_ref().map(|(_, stamp)| *stamp) {
            *self = Self { version: file.current_version()?, ..Self::default() };
        }
        if self.has_every_site || self.sites.contains_key(site) {
            return Ok(&mut self.sites);
        }
        let wants_every_site = self.sites.len() >= FEW_SITES;
        let mut records = if wants_every_site { file.read_all()?.0 } else { file.read_site(site)? };
        amend(&mut records);
        if wants_every_site {
            self.has_every_site = true;
            self.sites.clear();
            for record in records {
                self.sites.entry(record.site().into()).or_default().push(record);
            }
        } else {
            records.retain(|record| record.site() == site);
            self.sites.insert(site.into(), records);
        }
        Ok(&mut self.sites)
    }
}
