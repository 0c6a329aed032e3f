//! A store in memory, on a clock that its owner sets.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::{Change, Store, StoreError};
use crate::pace::moment::Moment;
use crate::pace::site::Site;
use crate::pace::state::SiteState;
use crate::sync::Guarded;

#[derive(Debug, Default)]
pub struct MemoryStore {
    pub now: Mutex<Moment>,
    pub states: Mutex<BTreeMap<Site, SiteState>>,
}

impl Store for MemoryStore {
    fn read(&self, site: &Site) -> (SiteState, Moment) {
        (self.states.guard().get(site).cloned().unwrap_or_default(), *self.now.guard())
    }

    fn update(&self, site: &Site, change: Change) -> Result<(), StoreError> {
        // The first run is thrown away, which shows up a change that isn't pure.
        let (mut copy, now) = self.read(site);
        change(&mut copy, now);
        change(self.states.guard().entry(site.clone()).or_default(), now);
        Ok(())
    }

    fn sites(&self) -> (Vec<Site>, Option<String>) {
        (self.states.guard().keys().cloned().collect(), None)
    }

    fn discard_damaged(&self, _: Option<&Site>) -> anyhow::Result<bool> {
        Ok(false)
    }
}
