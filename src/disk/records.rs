//! A JSON file that holds a list of records, is replaced whole, and can be read in part.
//!
//! It is written one record to a line, and the lock file then gets the new file's [`Stamp`]. While
//! that seal matches, the file is known to be valid and laid out so, and a reader parses only the
//! lines of the site that it wants. Any other file is parsed whole.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::marker::PhantomData;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{error, fmt};

use anyhow::{Context, Result, anyhow, bail};
use memchr::memmem::Finder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::Lock;
use crate::text::input;

/// A file this large that another program wrote is worth rewriting in our layout.
const WORTH_SEALING: u64 = 64 << 10;
const BUFFER: usize = 32 << 10;

/// What a file holds besides its list.
pub type Fields = serde_json::Map<String, serde_json::Value>;

pub trait Record: Serialize + DeserializeOwned {
    /// The name of the list in the file.
    const LIST: &str;

    /// The site that the record belongs to. It must appear as it is in the record's JSON.
    fn site(&self) -> &str;

    /// The fields of a new file.
    fn first_fields() -> Fields;

    /// Refuses a file that this release must not read or rewrite.
    fn check(_fields: &Fields) -> Result<()> {
        Ok(())
    }
}

/// The file exists, but doesn't hold what it should.
#[derive(Debug)]
pub struct Damaged(PathBuf);

impl fmt::Display for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} is damaged", self.0.display())
    }
}

impl error::Error for Damaged {}

/// Tells one version of a file from the next.
#[derive(Clone, PartialEq)]
pub struct Stamp(String);

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let (inode, size) = (file.ino(), file.size());
        Self(format!("{inode:020} {size:020} {:020}.{:09}\n", file.ctime(), file.ctime_nsec()))
    }
}

#[derive(Clone, Debug)]
pub struct RecordFile<R> {
    path: PathBuf,
    record: PhantomData<fn() -> R>,
}

struct Contents<R> {
    chosen: Vec<R>,
    /// The lines of other sites' records, each with its comma.
    others: Vec<u8>,
    fields: Fields,
    wants_sealing: bool,
}

impl<R: Record> RecordFile<R> {
    pub fn new(path: PathBuf) -> Self {
        Self { path: super::behind_links(&path), record: PhantomData }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn stamp(&self) -> Option<Stamp> {
        fs::metadata(&self.path).ok().as_ref().map(Stamp::of)
    }

    /// Every record, and the other fields. The file is left as it is.
    pub fn read_all(&self) -> Result<(Vec<R>, Fields)> {
        self.load(None, false).map(|contents| (contents.chosen, contents.fields))
    }

    /// The records of one site.
    pub fn read_site(&self, site: &str) -> Result<Vec<R>> {
        let contents = self.load(Some(site), false)?;
        if contents.wants_sealing {
            // This only makes later reads faster, so a read-only folder is no error.
            let _ = self.update(Some(site), |_, _| ());
        }
        Ok(contents.chosen)
    }

    /// Changes the records of one site, or all, under the lock. A damaged file stays untouched.
    pub fn update<T>(
        &self,
        site: Option<&str>,
        mut change: impl FnMut(&mut Vec<R>, &mut Fields) -> T,
    ) -> Result<T> {
        let cannot_write = || format!("cannot write {}", self.path.display());
        let lock = match Lock::beside(&self.path) {
            Ok(lock) => Some(lock),
            // The holder is suspended. When it resumes, the stamp sends it round again.
            Err(error) if error.kind() == io::ErrorKind::TimedOut => None,
            Err(error) => return Err(error).with_context(cannot_write),
        };
        loop {
            let stamp = self.stamp();
            let mut contents = self.load(site, true)?;
            let result = change(&mut contents.chosen, &mut contents.fields);
            if self.replace(&contents, stamp, lock.as_ref()).with_context(cannot_write)? {
                return Ok(result);
            }
        }
    }

    fn load(&self, site: Option<&str>, keep_others: bool) -> Result<Contents<R>> {
        let cannot_read = || format!("cannot read {}", self.path.display());
        let mut contents = Contents {
            chosen: Vec::new(),
            others: Vec::new(),
            fields: R::first_fields(),
            wants_sealing: false,
        };
        let file = match File::open(&self.path) {
            Ok(file) => file,
            Err(error) if is_absent(&error) => return Ok(contents),
            Err(error) => return Err(error).with_context(cannot_read),
        };
        let metadata = file.metadata().with_context(cannot_read)?;
        let seal = fs::read_to_string(super::beside(&self.path, "lock")).ok().map(Stamp);
        let parsed = if seal == Some(Stamp::of(&metadata)) {
            contents.others.reserve(if keep_others { metadata.len() as usize } else { 0 });
            contents.scan(file, site, keep_others)
        } else {
            contents.wants_sealing = metadata.len() > WORTH_SEALING;
            contents.parse(&input::whole(&file).with_context(cannot_read)?, site)
        };
        parsed.and_then(|()| R::check(&contents.fields)).context(Damaged(self.path.clone()))?;
        Ok(contents)
    }

    /// Returns false, and changes nothing, if the file is no longer the one that was read.
    fn replace(
        &self,
        contents: &Contents<R>,
        read: Option<Stamp>,
        lock: Option<&Lock>,
    ) -> io::Result<bool> {
        // Under the lock one name will do, so the drafts of killed writers can't pile up.
        let extension = lock.map_or_else(|| format!("{}.tmp", fastrand::u32(..)), |_| "tmp".into());
        let draft = super::beside(&self.path, &extension);
        let publish = || {
            let file = super::open_private(&draft)?;
            file.set_len(0)?;
            contents.write(BufWriter::with_capacity(BUFFER, &file))?;
            file.sync_data()?;
            if self.stamp() != read {
                return Ok(false);
            }
            fs::rename(&draft, &self.path)?;
            if let Some(Lock(lock_file)) = lock {
                // Without its seal the file is only slower to read.
                let _ = lock_file.write_all_at(Stamp::of(&file.metadata()?).0.as_bytes(), 0);
            }
            Ok(true)
        };
        let published = publish();
        if !matches!(published, Ok(true)) {
            let _ = fs::remove_file(&draft);
        }
        published
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

impl<R: Record> Contents<R> {
    fn parse(&mut self, bytes: &[u8], site: Option<&str>) -> Result<()> {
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

    fn scan(&mut self, file: File, site: Option<&str>, keep_others: bool) -> Result<()> {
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

    fn write(&self, mut out: impl Write) -> io::Result<()> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Debug, PartialEq, Serialize, serde::Deserialize)]
    struct Note {
        site: String,
        text: String,
    }

    impl Record for Note {
        const LIST: &str = "notes";

        fn site(&self) -> &str {
            &self.site
        }

        fn first_fields() -> Fields {
            Fields::new()
        }
    }

    fn note(site: &str, text: &str) -> Note {
        Note { site: site.into(), text: text.into() }
    }

    #[test]
    fn a_partial_update_keeps_other_sites_and_unknown_fields() {
        let folder = tempfile::tempdir().unwrap();
        let file = RecordFile::<Note>::new(folder.path().join("notes.json"));
        let old = [note("a.com", "see b.com"), note("b.com", "x"), note("a.com", "two\nlines")];
        let by_hand = serde_json::json!({"notes": old, "more": [1]});
        fs::write(file.path(), format!("{by_hand:#}")).unwrap();

        // The first update parses the whole file, and the second scans its lines.
        for text in ["y", "z"] {
            file.update(Some("b.com"), |notes, _| *notes = vec![note("b.com", text)]).unwrap();
            assert_eq!(file.read_site("b.com").unwrap(), [note("b.com", text)]);
            let whole: serde_json::Value =
                serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
            let notes = [&old[0], &old[2], &note("b.com", text)];
            assert_eq!(whole, serde_json::json!({"notes": notes, "more": [1]}));
        }
    }

    #[test]
    fn damage_after_a_write_breaks_the_seal() {
        let folder = tempfile::tempdir().unwrap();
        let file = RecordFile::<Note>::new(folder.path().join("notes.json"));
        file.update(None, |notes, _| notes.push(note("a.com", "x"))).unwrap();
        let damaged = fs::read_to_string(file.path()).unwrap().replace("\"x\"", "x");
        fs::write(file.path(), &damaged).unwrap();

        assert!(file.read_site("other.com").unwrap_err().is::<Damaged>());
        assert!(file.update(None, |notes, _| notes.clear()).is_err());
        assert_eq!(fs::read_to_string(file.path()).unwrap(), damaged);
    }
}
