//! Undoes a body's compression.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::CrcReader;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use ureq::http::{StatusCode, header};
use url::Url;

use super::head::Head;

const KNOWN: [&str; 4] = ["gzip", "x-gzip", "deflate", "br"];
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER: usize = 32 << 10;

type Reader<'a> = Box<dyn Read + 'a>;

#[derive(Default)]
pub struct Codings {
    /// In the order in which they were applied.
    names: Vec<String>,
    /// The thing asked for is a gzip file, which servers often label as if they had packed it.
    is_archive: bool,
    /// Browsers would ignore these labels, so a server may have got away with wrong ones.
    is_doubtful: bool,
}

impl Codings {
    pub fn of(head: &Head, url: &Url) -> Self {
        // A range is counted in packed bytes, and can't be unpacked alone.
        let is_range = head.status == StatusCode::PARTIAL_CONTENT;
        let is_known = |name: &String| KNOWN.contains(&name.as_str());
        let content = head.items(header::CONTENT_ENCODING).filter(|_| !is_range);
        let (mut names, unknown): (Vec<_>, Vec<_>) = content.partition(is_known);
        let of_transfer: Vec<_> = head.items(header::TRANSFER_ENCODING).filter(is_known).collect();
        let is_doubtful = !unknown.is_empty() || !of_transfer.is_empty();
        names.extend(of_transfer);
        Self { is_archive: !names.is_empty() && names_an_archive(head, url), is_doubtful, names }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn undo<'a>(&self, mut reader: Reader<'a>) -> io::Result<Reader<'a>> {
        if self.names.len() > 3 {
            return Err(io::Error::other("it has more than 3 content codings"));
        }
        for (layer, name) in self.names.iter().enumerate().rev() {
            let may_be_the_file = layer == 0 && self.is_archive && name.ends_with("gzip");
            let mut start = Vec::new();
            reader.by_ref().take(if may_be_the_file { 4096 } else { 2 }).read_to_end(&mut start)?;
            let is_mislabelled =
                self.is_doubtful && name.ends_with("gzip") && !start.starts_with(&GZIP_MAGIC);
            // A HEAD or a 304 names the coding of a body that it doesn't have.
            let is_done =
                start.is_empty() || is_mislabelled || (may_be_the_file && !is_packed_twice(&start));
            let is_zlib = has_zlib_header(&start);
            let packed = BufReader::with_capacity(BUFFER, Cursor::new(start).chain(reader));
            reader = match name.as_str() {
                _ if is_done => return Ok(Box::new(packed)),
                "deflate" if is_zlib => Box::new(ZlibDecoder::new(packed)),
                "deflate" => Box::new(DeflateDecoder::new(packed)),
                "br" => Box::new(brotli_decompressor::Decompressor::new(packed, BUFFER)),
                _ => Box::new(GzipMembers(Some(gzip_member(packed)?))),
            };
        }
        Ok(reader)
    }
}

fn names_an_archive(head: &Head, url: &Url) -> bool {
    let kind = head.text(header::CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
    let offered = head.text(header::CONTENT_DISPOSITION).unwrap_or_default().trim_end_matches('"');
    let is_named =
        [url.path(), offered].iter().any(|it| it.ends_with(".gz") || it.ends_with(".tgz"));
    // A page about an archive often has its name.
    let is_page = kind.contains("html") || kind.contains("json");
    kind.contains("gzip") || (is_named && !is_page)
}

fn is_packed_twice(start: &[u8]) -> bool {
    let mut inner = [0; 2];
    GzDecoder::new(start).read_exact(&mut inner).is_ok() && inner == GZIP_MAGIC
}

/// Servers send `deflate` with and without it.
fn has_zlib_header(start: &[u8]) -> bool {
    matches!(*start, [a, b, ..] if a & 0x0f == 8 && u16::from_be_bytes([a, b]) % 31 == 0)
}

type Member<R> = CrcReader<DeflateDecoder<R>>;

/// Reads past a gzip header. `GzDecoder` would go on to insist on the checksum.
fn gzip_member<R: BufRead>(packed: R) -> io::Result<Member<R>> {
    let mut decoder = GzDecoder::new(packed);
    if decoder.header().is_none() {
        return Err(decoder.read(&mut [0]).err().unwrap_or(io::ErrorKind::InvalidData.into()));
    }
    Ok(CrcReader::new(DeflateDecoder::new(decoder.into_inner())))
}

/// Reads gzip streams that follow one another. As browsers do, it ignores whatever else follows
/// them, and does without the last checksum.
struct GzipMembers<R>(Option<Member<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.0.take() {
            let length = member.read(buffer)?;
            if length > 0 {
                self.0 = Some(member);
                return Ok(length);
            }
            let (checksum, mut footer) = (member.crc().sum().to_le_bytes(), Vec::new());
            let mut rest = member.into_inner().into_inner();
            rest.by_ref().take(8).read_to_end(&mut footer)?;
            if footer.len() == 8 && !footer.starts_with(&checksum) {
                return Err(io::Error::other("its gzip checksum is wrong"));
            }
            let next = rest.fill_buf()?;
            if !next.is_empty() && next.iter().zip(GZIP_MAGIC).all(|(byte, magic)| *byte == magic) {
                self.0 = Some(gzip_member(rest)?);
            }
        }
        Ok(0)
    }
}
