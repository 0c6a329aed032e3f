//! `pace.json`: every site's queue, rewritten in place under its lock.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::queue::Queue;
use super::site::Site;
use crate::disk::{self, Lock};
use crate::sync::Guarded;

const VERSION: u32 = 1;
const IDLE: Duration = Duration::from_secs(3600);
/// With more sites than this, a queue goes as soon as its gap has passed.
const CROWDED: usize = 128;
/// A larger file is not one that we wrote.
const LARGEST: u64 = 64 << 20;

pub type Queues = BTreeMap<Site, Queue>;

#[derive(Serialize, Deserialize)]
struct Document {
    version: u32,
    sites: Queues,
}

#[derive(Debug)]
pub struct Ledger {
    path: PathBuf,
    /// What this process last wrote, which needn't be parsed if the file still holds it. Threads
    /// also line up here, where they are woken, rather than poll the file's lock.
    written: Mutex<(Vec<u8>, Queues)>,
}

impl Ledger {
    pub fn new(path: PathBuf) -> Self {
        Self { path, written: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The queues as far as they can be known without the lock.
    pub fn peek(&self) -> Queues {
        let read = || parse(&read_all(&File::open(&self.path).ok()?, 0).ok()?);
        // A second look gets past a writer that was caught in the act.
        read().or_else(read).unwrap_or_default()
    }

    /// Changes the queues under the lock. The closure gets the time at which it was taken.
    pub fn update<T>(&self, change: impl FnOnce(&mut Queues, Moment) -> T) -> io::Result<T> {
        let mut written = self.written.guard();
        let _lock = Lock::beside(&self.path)?;
        let file = disk::open_private(&self.path)?;
        let (mut new, known) = std::mem::take(&mut *written);
        let old = read_all(&file, new.len())?;
        let mut sites = if old.trim_ascii_end() == new.trim_ascii_end() {
            known
        } else {
            parse(&old).unwrap_or_default()
        };
        let now = Moment::now();
        let result = change(&mut sites, now);
        prune(&mut sites, now);

        let document = Document { version: VERSION, sites };
        new.clear();
        serde_json::to_writer(&mut new, &document)?;
        // Spaces cover the old tail, so that the file is valid even if we die before cutting it.
        let length = new.len();
        new.resize(length.max(old.len()), b' ');
        file.write_all_at(&new, 0)?;
        if old.len() > length + 1024 {
            file.set_len(length as u64)?;
        }
        *written = (new, document.sites);
        Ok(result)
    }
}

fn read_all(file: &File, expected: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected + 4096);
    file.take(LARGEST).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn parse(bytes: &[u8]) -> Option<Queues> {
    let document: Document = serde_json::from_str(str::from_utf8(bytes).ok()?).ok()?;
    (document.version == VERSION).then_some(document.sites)
}

fn prune(queues: &mut Queues, now: Moment) {
    let idle = if queues.len() > CROWDED { Duration::ZERO } else { IDLE };
    queues.retain(|_, queue| {
        queue.expire(now);
        !queue.is_spent(now, idle)
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pace::queue::Claim;
    use crate::pace::{Origin, parse_url};

    /// Sites whose last load was at the epoch, with a gap of a minute.
    fn rested(count: usize) -> Queues {
        let queue = |index| {
            let url = parse_url(&format!("site{index}.com")).unwrap();
            let claim =
                Claim { origin: Origin::of(&url), window: None, writes: false, number: None };
            let mut queue = Queue::default();
            queue.finish(&claim, Moment::EPOCH, Some(Duration::from_secs(60)));
            (Site::of(&url), queue)
        };
        (0..count).map(queue).collect()
    }

    #[test]
    fn idle_queues_go_after_an_hour_and_spent_ones_sooner_in_a_crowd() {
        for (count, second, left) in [(3, 3599, 3), (3, 3600, 0), (500, 59, 500), (500, 60, 0)] {
            let mut queues = rested(count);
            prune(&mut queues, Moment::EPOCH + Duration::from_secs(second));
            assert_eq!(queues.len(), left, "{count} sites after {second} s");
        }
    }
}
