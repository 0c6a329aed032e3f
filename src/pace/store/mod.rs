//! Where the state of each site is kept. It is the gate's only way to other processes and the clock.

pub mod files;
mod first_release;
#[cfg(test)]
pub mod memory;
pub mod shared;
mod site_files;
mod sweep;

use std::fmt;

use super::moment::Moment;
use super::site::Site;
use super::state::SiteState;

/// It is pure, since a store may run it again.
pub type Change<'a> = &'a mut dyn FnMut(&mut SiteState, Moment);

pub trait Store: fmt::Debug + Send + Sync {
    /// A site's state and the store's time. It waits for nobody.
    fn read(&self, site: &Site) -> (SiteState, Moment);

    /// Changes a site's state, with no other change in between. Even when that fails, `change` has
    /// run on the best that is known, and this process goes on seeing the brakes that it set.
    fn update(&self, site: &Site, change: Change) -> Result<(), StoreError>;

    /// The sites that it knows, and any damage that may hide more.
    fn sites(&self) -> (Vec<Site>, Option<String>);

    /// Deletes what is damaged of one site, or else what is damaged and belongs to none. Says
    /// whether there was any.
    fn discard_damaged(&self, site: Option<&Site>) -> anyhow::Result<bool>;
}

#[derive(Debug)]
pub struct StoreError {
    pub kind: StoreErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StoreErrorKind {
    /// Other processes can't see the change.
    Unshared,
    /// Nor can they, for lack of room.
    Full,
    /// They see it, but it may not outlast a power cut.
    Unsynced,
}
