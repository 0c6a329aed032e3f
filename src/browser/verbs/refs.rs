//! The refs that snapshots have given out, and the scripts that know their elements.

use std::collections::HashMap;
use std::ops::Range;

use crate::browser::chromium::{FrameId, SessionId};
use crate::browser::machine::Machine;

/// Our script in one document.
#[derive(Clone, PartialEq)]
pub struct World {
    pub session: SessionId,
    pub frame: FrameId,
    pub context: u32,
    /// The script's object. Unlike a context's number, its id is never reused for another document.
    pub object: String,
}

/// A tab, and how many documents it has had.
pub type PageId = (FrameId, u64);

/// Numbers are never reused, so a ref from an earlier page can't name an element of this one.
#[derive(Default)]
pub struct Refs {
    given: u32,
    pages: HashMap<PageId, PageRefs>,
}

#[derive(Default)]
pub struct PageRefs {
    pub worlds: HashMap<FrameId, World>,
    owners: Vec<(Range<u32>, World)>,
}

impl Refs {
    pub fn next(&self) -> u32 {
        self.given + 1
    }

    pub fn of(&mut self, page: PageId) -> &mut PageRefs {
        self.pages.entry(page).or_default()
    }

    pub fn forget_pages_left(&mut self, machine: &Machine) {
        self.pages.retain(|(id, commits), _| {
            machine.tab(id).is_some_and(|tab| tab.place.commits == *commits)
        });
    }

    /// Notes that the world has given out these refs, unless another has been quicker.
    pub fn give(&mut self, page: PageId, refs: Range<u32>, world: &World) -> bool {
        if !refs.is_empty() && refs.start == self.next() {
            self.given = refs.end - 1;
            self.of(page).owners.push((refs, world.clone()));
            return true;
        }
        refs.is_empty()
    }
}

impl PageRefs {
    pub fn owner_of(&self, number: u32) -> Option<World> {
        self.owners.iter().find(|(refs, _)| refs.contains(&number)).map(|(_, world)| world.clone())
    }
}
