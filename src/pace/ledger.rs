//! `pace.json`: every site's queue, rewritten in place under its lock.
//!
//! It is JSON with one site to a line, and the latest to change comes last. A change parses its own
//! line and moves those after it, so it stays quick among thousands. The first line says when the
//! whole file is next worth parsing, to prune it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::queue::Queue;
use super::site::Site;
use crate::disk::{self, Lock, lines};
use crate::sync::Guarded;

const VERSION: u32 = 1;
const IDLE: Duration = Duration::from_secs(3600);
/// Pruning is slow in a large file. It also finds damage, so it isn't put off for long.
const SOONEST_PRUNING: Duration = Duration::from_secs(1);
const LATEST_PRUNING: Duration = Duration::from_secs(60);
/// In a file of more bytes than this, a queue goes as soon as its gap has passed.
const CROWDED: u64 = 16 << 10;
/// A larger file is not one that we wrote.
const LARGEST: u64 = 64 << 20;
/// A site that has just been used is within this many bytes of the end, so those are searched first.
const RECENT: u64 = 16 << 10;
const LONGEST_HEAD: u64 = 256;
const LAST_LINE: &[u8] = b"}}";

pub type Queues = BTreeMap<Site, Queue>;

#[derive(Deserialize)]
struct Document {
    version: u32,
    #[serde(default)]
    prune: Pruning,
    sites: Queues,
}

/// When the file is next due for pruning.
#[derive(Default, Serialize, Deserialize)]
struct Pruning {
    at: Moment,
    or_above_bytes: u64,
}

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
        let read = || parse(&read_all(&File::open(&self.path).ok()?).ok()?);
        // A second look gets past a writer that was caught in the act.
        read().or_else(read).map(|document| document.sites).unwrap_or_default()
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

/// A site's line. For a new site it is an empty one at the end.
struct Entry {
    queue: Queue,
    place: Range<u64>,
    /// Where the lines of all the sites are.
    sites: Range<u64>,
    file_size: u64,
}

impl Entry {
    /// `None` if the file is due for pruning, or is not as we lay it out.
    fn find(file: &File, site: &Site) -> io::Result<Option<Self>> {
        let mut head = Vec::new();
        BufReader::new(file.take(LONGEST_HEAD)).read_until(b'\n', &mut head)?;
        let file_size = file.metadata()?.len();
        let prune = parse(&[&head, LAST_LINE].concat()).map(|head| head.prune).unwrap_or_default();
        if Moment::now() >= prune.at || file_size > prune.or_above_bytes {
            return Ok(None);
        }
        let key = serde_json::to_string(site)? + ":";
        let mut found = None;
        let mut start = file_size.saturating_sub(RECENT);
        let outline = loop {
            let outline = lines::search(file, start, key.as_bytes(), |place, line| {
                if let Some(json) = line[1..].strip_prefix(key.as_bytes()) {
                    found = Some((place, serde_json::from_slice(json).ok()));
                }
                Ok::<_, io::Error>(())
            })?;
            if found.is_some() || std::mem::take(&mut start) == 0 {
                break outline;
            }
        };
        let sites = head.len() as u64..outline.searched.end;
        let (place, queue) = found.unwrap_or((sites.end..sites.end, Some(Queue::default())));
        let queue = queue.filter(|_| outline.last_line.trim_ascii_end() == LAST_LINE);
        Ok(queue.map(|queue| Self { queue, place, sites, file_size }))
    }

    fn update<T>(
        mut self,
        file: &File,
        site: &Site,
        change: impl FnOnce(&mut Queue, Moment) -> T,
    ) -> io::Result<T> {
        let (now, sites, size) = (Moment::now(), &self.sites, self.file_size);
        let result = change(&mut self.queue, now);
        let mut text = vec![0; (sites.end - self.place.end) as usize];
        file.read_exact_at(&mut text, self.place.end)?;
        if is_worth_keeping(&mut self.queue, now, size) {
            push_line(&mut text, site, &self.queue)?;
        }
        if self.place.start == sites.start {
            drop_first_comma(&mut text);
        }
        write_to_end(file, text, self.place.start, size).map(|()| result)
    }
}

fn rewrite<T>(mut file: &File, change: impl FnOnce(&mut Queues, Moment) -> T) -> io::Result<T> {
    file.rewind()?;
    let old = read_all(file)?;
    let mut queues = parse(&old).map(|document| document.sites).unwrap_or_default();
    let (now, size) = (Moment::now(), old.len() as u64);
    let result = change(&mut queues, now);
    queues.retain(|_, queue| is_worth_keeping(queue, now, size));

    let mut lines = Vec::new();
    queues.iter().try_for_each(|(site, queue)| push_line(&mut lines, site, queue))?;
    drop_first_comma(&mut lines);
    let first_to_go = queues.values().map(|queue| queue.matters_until(idle(size))).min();
    let prune = serde_json::to_string(&Pruning {
        at: first_to_go.unwrap_or(now).clamp(now + SOONEST_PRUNING, now + LATEST_PRUNING),
        or_above_bytes: CROWDED + 2 * lines.len() as u64,
    })?;
    let head = format!("{{\"version\":{VERSION},\"prune\":{prune},\"sites\":{{\n");
    write_to_end(file, [head.as_bytes(), &lines].concat(), 0, size).map(|()| result)
}

fn idle(file_size: u64) -> Duration {
    if file_size > CROWDED { Duration::ZERO } else { IDLE }
}

fn is_worth_keeping(queue: &mut Queue, now: Moment, file_size: u64) -> bool {
    queue.expire(now);
    !queue.is_spent(now, idle(file_size))
}

/// The comma comes first, so that adding a line doesn't change the one before it.
fn push_line(text: &mut Vec<u8>, site: &Site, queue: &Queue) -> io::Result<()> {
    text.push(b',');
    serde_json::to_writer(&mut *text, site)?;
    text.push(b':');
    serde_json::to_writer(&mut *text, queue)?;
    text.push(b'\n');
    Ok(())
}

fn drop_first_comma(lines: &mut [u8]) {
    if let Some(comma) = lines.first_mut() {
        *comma = b' ';
    }
}

fn write_to_end(file: &File, mut text: Vec<u8>, start: u64, old_size: u64) -> io::Result<()> {
    text.extend(LAST_LINE);
    let size = start + text.len() as u64;
    // Spaces cover the old tail, so that the file is valid even if we die before cutting it.
    text.resize((size.max(old_size) - start) as usize, b' ');
    file.write_all_at(&text, start)?;
    if old_size > size + 1024 { file.set_len(size) } else { Ok(()) }
}

fn read_all(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    file.take(LARGEST).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn parse(bytes: &[u8]) -> Option<Document> {
    let document: Document = serde_json::from_str(str::from_utf8(bytes).ok()?).ok()?;
    (document.version == VERSION).then_some(document)
}

#[cfg(test)]
mod tests {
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
        let (few, many) = (CROWDED, CROWDED + 1);
        for (size, second, stays) in
            [(few, 3599, true), (few, 3600, false), (many, 59, true), (many, 60, false)]
        {
            let now = Moment::EPOCH + Duration::from_secs(second);
            assert_eq!(is_worth_keeping(&mut rested(Moment::EPOCH, MINUTE), now, size), stays);
        }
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
            assert!(ledger.path().metadata().unwrap().len() < 4 * CROWDED);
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
