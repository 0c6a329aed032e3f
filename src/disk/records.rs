//! A JSON file that holds a list of records, is replaced whole, and can be read in part.
//!
//! It is written one record to a line, and the lock file then gets the new file's [`Stamp`]. While
//! that seal matches, the file is known to be valid and laid out so, and a reader parses only the
//! lines of the site that it wants. Any other file is parsed whole.

use std::fs::{self, File};
use std::io;
use std::marker::PhantomData;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::{error, fmt};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::layout::Contents;
use super::{Lock, Stamp};
use crate::text::input;

/// A file this large that another program wrote is worth rewriting in our layout.
const WORTH_SEALING: u64 = 64 << 10;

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

#[derive(Clone, Debug)]
pub struct RecordFile<R> {
    path: PathBuf,
    record: PhantomData<fn() -> R>,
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

    /// The file as it is now, if there is one.
    pub(super) fn current_version(&self) -> Result<Option<(File, Stamp)>> {
        let stamped = |file: File| file.metadata().map(|metadata| (file, Stamp::of(&metadata)));
        match File::open(&self.path).and_then(stamped) {
            Err(error) if is_absent(&error) => Ok(None),
            opened => opened.map(Some).with_context(|| self.cannot_read()),
        }
    }

    fn cannot_read(&self) -> String {
        format!("cannot read {}", self.path.display())
    }

    /// Every record, and the other fields. The file is left as it is.
    pub fn read_all(&self) -> Result<(Vec<R>, Fields)> {
        self.load(None).map(|(contents, _)| (contents.chosen, contents.fields))
    }

    /// The records of one site.
    pub fn read_site(&self, site: &str) -> Result<Vec<R>> {
        let (contents, wants_sealing) = self.load(Some(site))?;
        if wants_sealing {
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
            let (mut contents, _) = self.load(site)?;
            let result = change(&mut contents.chosen, &mut contents.fields);
            if self.replace(&contents, stamp, lock.as_ref()).with_context(cannot_write)? {
                return Ok(result);
            }
        }
    }

    /// Also says whether the file is worth rewriting to seal it.
    fn load(&self, site: Option<&str>) -> Result<(Contents<R>, bool)> {
        let mut contents = Contents::empty();
        let Some((file, stamp)) = self.current_version()? else { return Ok((contents, false)) };
        let seal = fs::read_to_string(super::beside(&self.path, "lock")).ok();
        let is_sealed = seal == Some(stamp.seal());
        let parsed = if is_sealed {
            contents.scan(file, site)
        } else {
            contents.parse(&input::whole(&file).with_context(|| self.cannot_read())?, site)
        };
        parsed.and_then(|()| R::check(&contents.fields)).context(Damaged(self.path.clone()))?;
        Ok((contents, !is_sealed && stamp.size > WORTH_SEALING))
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
            contents.write(&file)?;
            file.sync_data()?;
            if self.stamp() != read {
                return Ok(false);
            }
            fs::rename(&draft, &self.path)?;
            if let Some(Lock(lock_file)) = lock {
                // Without its seal the file is only slower to read.
                let _ = lock_file.write_all_at(Stamp::of(&file.metadata()?).seal().as_bytes(), 0);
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
    fn a_site_can_leave_from_any_place_in_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let file = RecordFile::<Note>::new(folder.path().join("notes.json"));
        for pattern in 0..32 {
            let site = |n: u32| if pattern >> n & 1 == 1 { "a.com" } else { "b.com" };
            let mut notes: Vec<_> = (0..5).map(|n| note(site(n), &n.to_string())).collect();
            file.update(None, |all, _| *all = notes.clone()).unwrap();
            file.update(Some("a.com"), |own, _| own.clear()).unwrap();

            notes.retain(|note| note.site == "b.com");
            let whole: serde_json::Value =
                serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
            assert_eq!(whole, serde_json::json!({"notes": notes}));
            assert_eq!(file.read_site("b.com").unwrap(), notes);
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
