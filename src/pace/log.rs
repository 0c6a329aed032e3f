//! The log of what was sent: a file of JSON lines for each of the last days.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::site::Site;
use crate::disk::{self, Lock};
use crate::text::address;

pub const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// A day keeps its latest two files of this size.
const FILE_SIZE: u64 = 8 << 20;
const LONGEST_URL: usize = 2000;

#[derive(Serialize, Deserialize)]
pub struct LogLine {
    /// In RFC 3339 and UTC, so that text and time have the same order.
    pub at: String,
    pub site: Site,
    pub method: String,
    pub url: String,
    /// `None` if no response came, or another tool got it.
    pub status: Option<u16>,
    pub waited_ms: u64,
    pub command: String,
}

impl LogLine {
    pub fn time(at: Timestamp) -> String {
        format!("{at:.3}")
    }

    /// Without credentials, the query, or parameters such as `;jsessionid=`.
    pub fn url(url: &Url) -> String {
        let url = address::without_credentials(url);
        let path: Vec<_> =
            url.path().split('/').filter_map(|part| part.split(';').next()).collect();
        format!("{}{:.LONGEST_URL$}", &url[..Position::BeforePath], path.join("/"))
    }
}

#[derive(Debug)]
pub struct Log(pub PathBuf);

impl Log {
    pub fn append(&self, line: &LogLine) -> io::Result<()> {
        let path = self.0.join(format!("{:.10}.jsonl", line.at));
        let mut file = disk::open_to_append(&path)?;
        let size = file.metadata()?.len();
        // One write, so that the lines of parallel processes stay whole.
        file.write_all((serde_json::to_string(line)? + "\n").as_bytes())?;
        match size {
            0 => self.remove_old_days(),
            FILE_SIZE.. => rotate(&path),
            _ => {}
        }
        Ok(())
    }

    /// The lines of the last `span`, oldest first. One that a full disk cut short is left out.
    pub fn read(&self, span: Duration) -> Vec<LogLine> {
        let since = ago(span.min(KEPT_FOR));
        let files = self.files().filter(|(day, _)| day.as_str() >= &since[..10]);
        let files = files.filter_map(|(_, path)| File::open(path).ok());
        let lines = files.flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
        let lines = lines.filter_map(|line| serde_json::from_slice::<LogLine>(&line).ok());
        let mut lines: Vec<_> = lines.filter(|line| line.at >= since).collect();
        lines.sort_by(|one, other| one.at.cmp(&other.at));
        lines
    }

    fn remove_old_days(&self) {
        let oldest = ago(KEPT_FOR);
        for (_, path) in self.files().filter(|(day, _)| day.as_str() < &oldest[..10]) {
            let _ = fs::remove_file(path);
        }
    }

    /// Each file, with its day.
    fn files(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let with_day = |file: fs::DirEntry| {
            let day = file.file_name().to_str()?.strip_suffix(".jsonl")?.get(..10)?.to_owned();
            Some((day, file.path()))
        };
        fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(with_day)
    }
}

fn ago(span: Duration) -> String {
    LogLine::time(Timestamp::now() - span)
}

/// Under the lock, only the first of several processes still finds the file full.
fn rotate(path: &Path) {
    if let Ok(_lock) = Lock::on(path, Duration::ZERO)
        && path.metadata().is_ok_and(|file| file.len() >= FILE_SIZE)
    {
        let _ = fs::rename(path, path.with_extension("earlier.jsonl"));
    }
}
