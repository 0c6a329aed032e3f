//! The refs that snapshots have given out, and the scripts that know their elements.

use std::collections::HashMap;
use std::ops::Range;

use crate::browser::chromium::{FrameId, SessionId};

/// The script in one document.
#[derive(Clone, PartialEq)]
pub struct World {
    pub session: SessionId,
    pub frame: FrameId,
    pub context: u32,
    /// The script's object. Unlike a context's number, its id is never reused for another document.
    pub object: String,
}

/// Numbers are never reused, so a ref from an earlier page can't name an element of this one.
#[derive(Default)]
pub struct Refs {
    pub given: u32,
    pub pages: HashMap<FrameId, PageRefs>,
}

#[derive(Default)]
pub struct PageRefs {
    pub commit: u64,
    pub worlds: HashMap<FrameId, World>,
    pub owners: Vec<(Range<u32>, World)>,
}
