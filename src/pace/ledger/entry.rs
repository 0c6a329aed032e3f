//! Changing one site's line, without parsing the others.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::layout::{self, LAST_LINE};
use super::pruning::Pruning;
use crate::disk::lines;
use crate::pace::moment::Moment;
use crate::pace::queue::Queue;
use crate::pace::site::Site;

/// A site that has just been used is within this many bytes of the end, so those are searched first.
const RECENT: u64 = 16 << 10;
const LONGEST_HEAD: u64 = 256;

/// A site's line. For a new site it is an empty one at the end.
pub struct Entry {
    queue: Queue,
    place: Range<u64>,
    /// Where the lines of all the sites are.
    sites: Range<u64>,
    file_size: u64,
    pruning: Pruning,
}

impl Entry {
    /// `None` if the file is due for pruning, or is not as we lay it out.
    pub fn find(file: &File, site: &Site) -> io::Result<Option<Self>> {
        let (mut head, file_size) = (Vec::new(), file.metadata()?.len());
        BufReader::new(file.take(LONGEST_HEAD)).read_until(b'\n', &mut head)?;
        let can_wait = |pruning: &Pruning| !pruning.is_due(Moment::now(), file_size);
        let Some(pruning) = layout::parse_head(&head).filter(can_wait) else { return Ok(None) };

        let key = serde_json::to_string(site)? + ":";
        let search_from = |start| {
            let mut found = None;
            let outline = lines::search(file, start, key.as_bytes(), |place, line| {
                if let Some(json) = line[1..].strip_prefix(key.as_bytes()) {
                    found = Some((place, serde_json::from_slice(json)));
                }
                Ok::<_, io::Error>(())
            });
            outline.map(|outline| (found, outline))
        };
        let (found, outline) = match search_from(file_size.saturating_sub(RECENT))? {
            (None, _) if file_size > RECENT => search_from(0)?,
            recent => recent,
        };
        let sites = head.len() as u64..outline.searched.end;
        let (place, queue) = match found {
            _ if outline.last_line.trim_ascii_end() != LAST_LINE => return Ok(None),
            Some((_, Err(_damage))) => return Ok(None),
            Some((place, Ok(queue))) => (place, queue),
            None => (sites.end..sites.end, Queue::default()),
        };
        Ok(Some(Self { queue, place, sites, file_size, pruning }))
    }

    /// The lines after it move up, and it goes last.
    pub fn update<T>(
        mut self,
        file: &File,
        site: &Site,
        change: impl FnOnce(&mut Queue, Moment) -> T,
    ) -> io::Result<T> {
        let mut lines = vec![0; (self.sites.end - self.place.end) as usize];
        file.read_exact_at(&mut lines, self.place.end)?;
        let now = Moment::now();
        let result = change(&mut self.queue, now);
        if self.pruning.keeps(&mut self.queue, now) {
            layout::push_line(&mut lines, site, &self.queue)?;
        }
        if self.place.start == self.sites.start {
            layout::drop_first_comma(&mut lines);
        }
        layout::write_to_end(file, lines, self.place.start, self.file_size).map(|()| result)
    }
}
