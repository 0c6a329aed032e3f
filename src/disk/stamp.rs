//! Telling one version of a file from the next.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    inode: u64,
    pub(super) size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub(super) fn of(file: &Metadata) -> Self {
        Self { inode: file.ino(), size: file.size(), changed: (file.ctime(), file.ctime_nsec()) }
    }

    /// As a lock file holds it. The width is fixed, so that a new seal covers the old one.
    pub(super) fn seal(self) -> String {
        let Self { inode, size, changed: (seconds, nanos) } = self;
        format!("{inode:020} {size:020} {seconds:020}.{nanos:09}\n")
    }
}
