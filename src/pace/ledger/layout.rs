//! The ledger as JSON with one site to a line, of which the latest to change comes last.
//!
//! ```text
//! {"version":1,"pruning":{...},"sites":{
//!  "example.com":{...}
//! ,"example.org":{...}
//! }}
//! ```

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::FileExt;

use serde::Deserialize;

use super::{Pruning, Queues};
use crate::pace::queue::Queue;
use crate::pace::site::Site;

const VERSION: u32 = 1;
/// A larger file is not one that we wrote.
const LARGEST: u64 = 64 << 20;
pub const LAST_LINE: &[u8] = b"}}";

#[derive(Deserialize)]
pub struct Document {
    version: u32,
    #[serde(default)]
    pruning: Pruning,
    pub sites: Queues,
}

pub fn head(pruning: Pruning) -> io::Result<Vec<u8>> {
    let pruning = serde_json::to_string(&pruning)?;
    Ok(format!("{{\"version\":{VERSION},\"pruning\":{pruning},\"sites\":{{\n").into())
}

/// The comma comes first, so that adding a line doesn't change the one before it.
pub fn push_line(text: &mut Vec<u8>, site: &Site, queue: &Queue) -> io::Result<()> {
    text.push(b',');
    serde_json::to_writer(&mut *text, site)?;
    text.push(b':');
    serde_json::to_writer(&mut *text, queue)?;
    text.push(b'\n');
    Ok(())
}

pub fn drop_first_comma(lines: &mut [u8]) {
    if let Some(comma) = lines.first_mut() {
        *comma = b' ';
    }
}

pub fn write_to_end(file: &File, mut text: Vec<u8>, start: u64, old_size: u64) -> io::Result<()> {
    text.extend(LAST_LINE);
    let size = start + text.len() as u64;
    // Spaces cover the old tail, so that the file is valid even if we die before cutting it.
    text.resize((size.max(old_size) - start) as usize, b' ');
    file.write_all_at(&text, start)?;
    if old_size > size + 1024 { file.set_len(size) } else { Ok(()) }
}

pub fn read_all(mut file: &File) -> io::Result<Vec<u8>> {
    file.rewind()?;
    let mut bytes = Vec::with_capacity(4096);
    file.take(LARGEST).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn parse(bytes: &[u8]) -> Option<Document> {
    let document: Document = serde_json::from_str(str::from_utf8(bytes).ok()?).ok()?;
    (document.version == VERSION).then_some(document)
}

/// Reads the first line, if it is one that [`head`] wrote.
pub fn parse_head(line: &[u8]) -> Option<Pruning> {
    parse(&[line, LAST_LINE].concat()).map(|document| document.pruning)
}

/// A damaged file has none. But damage within a line goes unseen by changes to other sites, and
/// those must not be lost with it.
pub fn queues_in(bytes: &[u8]) -> Queues {
    parse(bytes).map(|document| document.sites).unwrap_or_else(|| {
        let mut lines = bytes.trim_ascii_end().split(|byte| *byte == b'\n');
        let has_ends =
            lines.next().and_then(parse_head).is_some() && lines.next_back() == Some(LAST_LINE);
        let site =
            |line: &[u8]| serde_json::from_slice(&[b"{", line.get(1..)?, b"}"].concat()).ok();
        lines.filter(|_| has_ends).filter_map::<Queues, _>(site).flatten().collect()
    })
}
