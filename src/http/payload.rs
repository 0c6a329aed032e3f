//! A request's body. Its files are read as it is sent, so their size costs no memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};

use crate::sync::Guarded;
use crate::text::input;

#[derive(Clone, Default)]
pub struct Payload(Vec<Segment>);

#[derive(Clone)]
enum Segment {
    Bytes(Arc<[u8]>),
    File(FilePart),
    /// A pipe, which has no length and can be sent only once.
    Stream(Arc<Mutex<Option<File>>>),
}

#[derive(Clone)]
struct FilePart {
    file: Arc<File>,
    sent: u64,
    length: u64,
}

impl Payload {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self(vec![Segment::Bytes(bytes.into())])
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.0.push(Segment::Bytes(bytes.into()));
    }

    /// Adds a file, or standard input for `-`.
    pub fn push_file(&mut self, path: &Path) -> Result<()> {
        let part = || {
            let file = input::open(path)?;
            let about = file.metadata()?;
            ensure!(!about.is_dir(), "it is a folder");
            Ok(if about.is_file() && !input::is_stdin(path) {
                Segment::File(FilePart { file: file.into(), sent: 0, length: about.len() })
            } else {
                Segment::Stream(Arc::new(Some(file).into()))
            })
        };
        self.0.push(part().with_context(|| format!("cannot read {}", input::name(path)))?);
        Ok(())
    }

    /// Copies its pipes to temporary files, so that it has a length. Many servers need one.
    pub fn measure(&mut self) -> Result<()> {
        for part in &mut self.0 {
            let Segment::Stream(stream) = part else { continue };
            let Some(mut stream) = stream.guard().take() else { continue };
            let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
            let length = io::copy(&mut stream, &mut file).context("cannot hold the input")?;
            *part = Segment::File(FilePart { file: file.into(), sent: 0, length });
        }
        Ok(())
    }

    pub fn length(&self) -> Option<u64> {
        let length = |part: &Segment| match part {
            Segment::Bytes(bytes) => Some(bytes.len() as u64),
            Segment::File(file) => Some(file.length),
            Segment::Stream(_) => None,
        };
        self.0.iter().map(length).sum()
    }

    pub(super) fn open(&self) -> Result<impl Read + use<>> {
        let open = |part: &Segment| -> Result<Box<dyn Read>> {
            Ok(match part {
                Segment::Bytes(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
                Segment::File(file) => Box::new(file.clone()),
                Segment::Stream(stream) => Box::new(
                    stream.guard().take().context("a pipe can't be sent twice; upload a file")?,
                ),
            })
        };
        self.0.iter().map(open).collect::<Result<_>>().map(InTurn)
    }
}

impl Read for FilePart {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.length - self.sent).min(buffer.len() as u64) as usize;
        let length = self.file.read_at(&mut buffer[..wanted], self.sent)?;
        if length == 0 && wanted > 0 {
            return Err(io::Error::other("a file shrank while it was being sent"));
        }
        self.sent += length as u64;
        Ok(length)
    }
}

struct InTurn(VecDeque<Box<dyn Read>>);

impl Read for InTurn {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(part) = self.0.front_mut() {
            match part.read(buffer)? {
                0 => drop(self.0.pop_front()),
                length => return Ok(length),
            }
        }
        Ok(0)
    }
}
