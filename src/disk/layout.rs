//! A list of records as JSON with one record to a line.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

use anyhow::{Context, Result, anyhow, bail};
use memchr::memmem::Finder;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Fields, Record};
use crate::text::input;

const BUFFER: usize = 32 << 10;

/// A file's contents, with the records of one site, or of all, parsed.
pub struct Contents<R> {
    pub chosen: Vec<R>,
    /// The lines of other sites' records, each with its comma.
    others: Vec<u8>,
    pub fields: Fields,
}

impl<R: Record> Contents<R> {
    pub fn empty() -> Self {
        Self { chosen: Vec::new(), others: Vec::new(), fields: R::first_fields() }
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
                push_line(&mut self.others, &record)?;
            }
        }
        Ok(())
    }

    /// Reads a file that [`Self::write`] laid out, and parses only the lines that mention the site.
    pub fn scan(&mut self, file: File, site: Option<&str>, keep_others: bool) -> Result<()> {
        self.others.reserve(if keep_others { file.metadata()?.len() as usize } else { 0 });
        let mention = Finder::new(site.unwrap_or_default());
        let mut reader = BufReader::with_capacity(BUFFER, file);
        reader.skip_until(b'\n')?;
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 && line.starts_with(b"{") {
            let json = line.strip_suffix(b",\n").unwrap_or(line.trim_ascii_end());
            let record = mention.find(json).map(|_| serde_json::from_slice::<R>(json));
            match record.transpose().map_err(terse)? {
                Some(record) if site.is_none_or(|site| record.site() == site) => {
                    self.chosen.push(record);
                }
                _ if keep_others => {
                    self.others.extend_from_slice(json);
                    self.others.extend_from_slice(b",\n");
                }
                _ => {}
            }
            line.clear();
        }
        let fields = line.strip_prefix(b"],").unwrap_or(b"}");
        self.fields = serde_json::from_slice(&[b"{", fields].concat()).map_err(terse)?;
        Ok(())
    }

    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let mut chosen = Vec::new();
        for record in &self.chosen {
            push_line(&mut chosen, record)?;
        }
        writeln!(out, "{{\"{}\":[", R::LIST)?;
        let (first, last) =
            if chosen.is_empty() { (&chosen, &self.others) } else { (&self.others, &chosen) };
        out.write_all(first)?;
        if let Some(without_comma) = last.strip_suffix(b",\n") {
            out.write_all(without_comma)?;
            writeln!(out)?;
        }
        let comma = if self.fields.is_empty() { "" } else { "," };
        writeln!(out, "]{comma}{}", &serde_json::to_string(&self.fields)?[1..])?;
        out.flush()
    }
}

fn push_line(lines: &mut Vec<u8>, record: &impl Serialize) -> serde_json::Result<()> {
    serde_json::to_writer(&mut *lines, record)?;
    lines.extend_from_slice(b",\n");
    Ok(())
}

/// serde quotes the value that it didn't expect, and that may be a secret.
fn terse(error: serde_json::Error) -> anyhow::Error {
    if error.is_data() { anyhow!("it is not in the expected shape") } else { error.into() }
}
