//! A list of records as JSON with one record to a line.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::value::RawValue;

use super::{Fields, Record, lines};
use crate::text::input;

/// A file's contents, with the records of one site, or of all, parsed.
pub struct Contents<R> {
    pub chosen: Vec<R>,
    /// Other sites' records, if the whole file had to be parsed.
    others: Vec<R>,
    /// Otherwise the file, and the runs of their lines in it, which are copied unread.
    unparsed: Option<(File, Vec<Range<u64>>)>,
    pub fields: Fields,
}

impl<R: Record> Contents<R> {
    pub fn empty() -> Self {
        Self { chosen: Vec::new(), others: Vec::new(), unparsed: None, fields: R::first_fields() }
    }

    /// Reads any JSON of the right shape.
    pub fn parse(&mut self, bytes: &[u8], site: Option<&str>) -> Result<()> {
        let text = input::decode(bytes);
        // What `mktemp` leaves is a new file, where that kind of file needs no version.
        if text.trim().is_empty() && R::check(&Fields::new()).is_ok() {
            return Ok(());
        }
        let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(&text).map_err(terse)?;
        let list = fields.remove(R::LIST).with_context(|| format!("it has no {}", R::LIST))?;
        self.fields.clear();
        for (name, value) in fields {
            self.fields.insert(name, serde_json::from_str(value.get()).map_err(terse)?);
        }
        R::check(&self.fields)?;
        let records: Vec<&RawValue> = serde_json::from_str(list.get()).map_err(terse)?;
        for (number, record) in (1..).zip(records) {
            let Ok(record) = serde_json::from_str::<R>(record.get()) else {
                bail!("entry {number} of its {} is not valid", R::LIST);
            };
            if site.is_none_or(|site| record.site() == site) {
                self.chosen.push(record);
            } else {
                self.others.push(record);
            }
        }
        Ok(())
    }

    /// Reads a file that [`Self::write`] laid out, and parses only the lines that mention the site.
    pub fn scan(&mut self, file: File, site: Option<&str>) -> Result<()> {
        let mut taken = Vec::new();
        let outline =
            lines::search(&file, 0, site.unwrap_or_default().as_bytes(), |place, line| {
                let json = line.strip_suffix(b",\n").unwrap_or(line);
                let record: R = serde_json::from_slice(json).map_err(terse)?;
                if site.is_none_or(|site| record.site() == site) {
                    self.chosen.push(record);
                    taken.push(place);
                }
                anyhow::Ok(())
            })?;
        let fields = outline.last_line.strip_prefix(b"],").unwrap_or(b"}");
        self.fields = serde_json::from_slice(&[b"{", fields].concat()).map_err(terse)?;

        // A run stops short of its last line's end, which has a comma unless it ends the list.
        let starts = [outline.searched.start].into_iter().chain(taken.iter().map(|line| line.end));
        let (inner_end, last_end) = (",\n".len() as u64, "\n".len() as u64);
        let stops = taken.iter().map(|line| line.start - inner_end);
        let stops = stops.chain([outline.searched.end - last_end]);
        let runs = starts.zip(stops).map(|(start, stop)| start..stop);
        self.unparsed = Some((file, runs.filter(|run| !run.is_empty()).collect()));
        Ok(())
    }

    pub fn write(&self, to: &File) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(32 << 10, to);
        write!(out, "{{\"{}\":[", R::LIST)?;
        let mut is_first = true;
        let mut separator = || if std::mem::take(&mut is_first) { "\n" } else { ",\n" }.as_bytes();
        if let Some((file, runs)) = &self.unparsed {
            let mut source: &File = file;
            for run in runs {
                out.write_all(separator())?;
                source.seek(SeekFrom::Start(run.start))?;
                io::copy(&mut source.take(run.end - run.start), &mut out)?;
            }
        }
        for record in self.others.iter().chain(&self.chosen) {
            out.write_all(separator())?;
            serde_json::to_writer(&mut out, record)?;
        }
        let comma = if self.fields.is_empty() { "" } else { "," };
        writeln!(out, "\n]{comma}{}", &serde_json::to_string(&self.fields)?[1..])?;
        out.flush()
    }
}

/// serde quotes the value that it didn't expect, and that may be a secret.
fn terse(error: serde_json::Error) -> anyhow::Error {
    if error.is_data() { anyhow!("it is not in the expected shape") } else { error.into() }
}
