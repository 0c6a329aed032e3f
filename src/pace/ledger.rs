//! `pace.json`: every site's queue, rewritten in place under its lock.
//!
//! A change parses only its own site's line, so it stays quick among thousands. Now and then one
//! parses the whole file instead, and prunes it.

mod entry;
mod layout;
mod pruning;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::moment::Moment;
use super::queue::Queue;
use super::site::Site;
use crate::disk::{self, Lock};
use crate::sync::Guarded;
use entry::Entry;
use pruning::Pruning;

pub type Queues = BTreeMap<Site, Queue>;

#[derive(Debug)]
pub struct Ledger {
    path: PathBuf,
    /// Threads line up here, where they are woken, rather than poll the file's lock.
    line: Mutex<()>,
}

impl Ledger {
    pub fn new(path: PathBuf) -> Self {
        Self { path, line: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The queues as far as they can be known without the lock.
    pub fn peek(&self) -> Queues {
        let read = || layout::read_all(&File::open(&self.path).ok()?).ok();
        // A second look gets past a writer that was caught in the act.
        let whole = read().and_then(|bytes| Some(layout::parse(&bytes)?.sites));
        whole.or_else(|| Some(layout::queues_in(&read()?))).unwrap_or_default()
    }

    /// Changes a site's queue under the lock. The closure gets the time at which that was taken.
    pub fn update<T>(
        &self,
        site: &Site,
        change: impl FnOnce(&mut Queue, Moment) -> T,
    ) -> io::Result<T> {
        self.under_lock(|file| match Entry::find(file, site)? {
            Some(entry) => entry.update(file, site, change),
            None => {
                rewrite(file, |queues, now| change(queues.entry(site.clone()).or_default(), now))
            }
        })
    }

    pub fn update_all<T>(&self, change: impl FnOnce(&mut Queues) -> T) -> io::Result<T> {
        self.under_lock(|file| rewrite(file, |queues, _| change(queues)))
    }

    fn under_lock<T>(&self, work: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let _in_line = self.line.guard();
        let _lock = Lock::beside(&self.path)?;
        work(&disk::open_private(&self.path)?)
    }
}

fn rewrite<T>(file: &File, change: impl FnOnce(&mut Queues, Moment) -> T) -> io::Result<T> {
    // Each form is dropped once the next exists, since every thread's heap keeps its peak.
    let (mut queues, old_size) =
        layout::read_all(file).map(|old| (layout::queues_in(&old), old.len()))?;
    let now = Moment::now();
    let result = change(&mut queues, now);
    let pruning = Pruning::run(&mut queues, now);

    let mut text = Vec::with_capacity(old_size);
    queues.into_iter().try_for_each(|(site, queue)| layout::push_line(&mut text, &site, &queue))?;
    layout::drop_first_comma(&mut text);
    text.splice(..0, layout::head(pruning.leaving(text.len()))?);
    layout::write_to_end(file, text, 0, old_size as u64).map(|()| result)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::layout::parse;
    use super::*;
    use crate::pace::queue::Claim;
    use crate::pace::{Origin, parse_url};

    const MINUTE: Duration = Duration::from_secs(60);

    fn site(name: &str) -> Site {
        Site::of(&parse_url(name).unwrap())
    }

    /// A queue whose last load ended `at`.
    fn rested(at: Moment, gap: Duration) -> Queue {
        let origin = Origin::of(&parse_url("a.com").unwrap());
        let mut queue = Queue::default();
        queue.finish(&Claim { origin, window: None, writes: false, number: None }, at, Some(gap));
        queue
    }

    #[test]
    fn idle_queues_go_after_an_hour_and_spent_ones_sooner_in_a_crowd() {
        for (count, second, left) in [(3, 3599, 3), (3, 3600, 0), (500, 59, 500), (500, 60, 0)] {
            let queue = |n| (site(&format!("site{n}.com")), rested(Moment::EPOCH, MINUTE));
            let mut queues = (0..count).map(queue).collect();
            Pruning::run(&mut queues, Moment::EPOCH + Duration::from_secs(second));
            assert_eq!(queues.len(), left, "{count} sites after {second} s");
        }
    }

    #[test]
    fn a_damaged_line_costs_no_other_site_its_queue() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().join("pace.json"));
        let load = |name| ledger.update(&site(name), |queue, now| *queue = rested(now, MINUTE));
        load("damaged.com").unwrap();
        let text = std::fs::read_to_string(ledger.path()).unwrap();
        std::fs::write(ledger.path(), text.replace("\"rest\"", "rest")).unwrap();

        load("later.com").unwrap();
        assert!(ledger.peek().into_keys().eq([site("later.com")]));
        load("damaged.com").unwrap();
        assert_eq!(parse(&std::fs::read(ledger.path()).unwrap()).unwrap().sites.len(), 2);
    }

    #[test]
    fn a_change_to_one_site_leaves_valid_json_and_the_other_sites() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().join("pace.json"));
        // The single-label hosts have the names of a queue's fields.
        let sites = ["a.com", "aa.com", "a.co", "rest", "gap", "[::1]"].map(site);
        let crowd = (0..500).map(|n| site(&format!("site{n}.com")));
        let sites: Vec<_> = sites.into_iter().chain(crowd).collect();
        let (mut expected, mut random) = (BTreeMap::new(), fastrand::Rng::with_seed(1));
        for step in 0..2500 {
            // A few at first, so that the file is often empty, and then more than are recent.
            let site = &sites[random.usize(..if step < 1000 { 6 } else { sites.len() })];
            let gap = random.bool().then(|| MINUTE * 10u32.pow(random.u32(..5)));
            let change = |queue: &mut Queue, now| {
                assert_eq!(queue.next_turn(), expected.remove(site));
                *queue = gap.map(|gap| rested(now, gap)).unwrap_or_default();
                expected.extend(queue.next_turn().map(|turn| (site.clone(), turn)));
            };
            ledger.update(site, change).unwrap();
            let whole = parse(&std::fs::read(ledger.path()).unwrap()).unwrap().sites;
            let turns = whole.into_iter().map(|(site, queue)| (site, queue.next_turn().unwrap()));
            assert_eq!(turns.collect::<BTreeMap<_, _>>(), expected);
        }
    }

    #[test]
    fn a_stream_of_new_sites_does_not_grow_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().join("pace.json"));
        for n in 0..2000 {
            let load = |queue: &mut Queue, now| *queue = rested(now, Duration::from_micros(1));
            ledger.update(&site(&format!("site{n}.com")), load).unwrap();
            assert!(ledger.path().metadata().unwrap().len() < 64 << 10);
        }
    }

    #[test]
    fn any_layout_is_read_and_its_idle_queues_go_at_the_next_write() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().join("pace.json"));
        let (idle, busy) = (rested(Moment::EPOCH, MINUTE), rested(Moment::now(), MINUTE));
        let json = serde_json::json!({"version": 1, "sites": {"idle.com": idle, "busy.com": busy}});
        for text in [format!("{json}"), format!("{json:#}")] {
            std::fs::write(ledger.path(), text).unwrap();
            let turn = ledger.update(&site("busy.com"), |queue, _| queue.next_turn());
            assert_eq!(turn.unwrap(), busy.next_turn());
            assert!(ledger.peek().into_keys().eq([site("busy.com")]));
        }
    }
}
