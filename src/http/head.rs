//! The head of a response, read as forgivingly as browsers read it.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use percent_encoding::{CONTROLS, percent_encode};
use ureq::http::StatusCode;
use ureq::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::text::printable;

/// Chromium's limit.
pub const LARGEST: usize = 256 << 10;
/// Well below what a `HeaderMap` can hold.
const MOST_NAMES: usize = 10_000;
/// Browsers skip this many stray bytes before the status line.
const SLACK: usize = 4;

pub struct Head {
    pub status: StatusCode,
    pub is_http_1_0: bool,
    pub headers: HeaderMap,
    /// From the status line on, as it came.
    raw: Vec<u8>,
}

/// What ends a body.
#[derive(Debug, PartialEq)]
pub enum Framing {
    Length(u64),
    Chunks,
    Close,
}

/// Whether these first bytes are, or may yet become, a response.
pub fn may_be_http(bytes: &[u8]) -> bool {
    bytes.len() < SLACK + 4 || start(bytes).is_some()
}

fn start(bytes: &[u8]) -> Option<usize> {
    bytes.windows(4).take(SLACK + 1).position(|word| word.eq_ignore_ascii_case(b"http"))
}

/// The length of the head that `bytes` begin with, if it is whole. It doesn't end before `from`.
pub fn length(bytes: &[u8], from: usize) -> Option<usize> {
    let from = from.saturating_sub(2).max(start(bytes)?);
    memchr::memchr_iter(b'\n', &bytes[from..]).find_map(|at| match bytes[from + at + 1..] {
        [b'\n', ..] => Some(from + at + 2),
        [b'\r', b'\n', ..] => Some(from + at + 3),
        _ => None,
    })
}

impl Head {
    /// Reads the whole lines of a head. `None` if they have no status.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let raw = bytes.get(start(bytes)?..=memchr::memrchr(b'\n', bytes)?)?;
        let mut lines = raw.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
        let mut words = lines.next()?.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty());
        let is_http_1_0 = !matches!(
            words.next()?[4..],
            [b'/', b'1', b'.', b'1'..=b'9', ..] | [b'/', b'2'..=b'9', ..]
        );
        let code = words.next().unwrap_or_default();
        let status = match &code[..code.iter().take_while(|byte| byte.is_ascii_digit()).count()] {
            [] => StatusCode::OK,
            digits => StatusCode::from_bytes(digits).ok()?,
        };
        let mut headers = HeaderMap::with_capacity(16);
        for (name, value) in unfolded(lines).iter().filter_map(|line| field(line)) {
            // `framing` refuses a head that has too many.
            let _ = headers.try_append(name, value);
        }
        Some(Self { status, is_http_1_0, headers, raw: raw.into() })
    }

    /// A header's first value, if it is ASCII.
    pub fn text(&self, name: impl header::AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The items of a header that is a list, in lower case.
    pub fn items(&self, name: HeaderName) -> impl Iterator<Item = String> {
        let values = self.headers.get_all(name).into_iter();
        let items = values.flat_map(|value| value.as_bytes().split(|byte| *byte == b','));
        let items = items.map(<[u8]>::trim_ascii).filter(|item| !item.is_empty());
        items.map(|item| String::from_utf8_lossy(item).to_lowercase())
    }

    pub fn framing(&self) -> Result<Framing> {
        ensure!(
            self.headers.keys_len() <= MOST_NAMES,
            "the response has over {MOST_NAMES} headers"
        );
        let number = |text: String| text.parse().ok().filter(|_| !text.starts_with('+'));
        let mut lengths: Vec<Option<u64>> =
            self.items(header::CONTENT_LENGTH).map(number).collect();
        lengths.dedup();
        ensure!(lengths.len() <= 1, "the response has conflicting Content-Length headers");
        if !self.is_http_1_0 && self.items(header::TRANSFER_ENCODING).any(|it| it == "chunked") {
            return Ok(Framing::Chunks);
        }
        Ok(lengths.pop().flatten().map_or(Framing::Close, Framing::Length))
    }

    /// Whether its connection can serve another request.
    pub fn keeps_connection(&self) -> bool {
        let says = |word| self.items(header::CONNECTION).any(|item| item == word);
        let is_ambiguous = [header::CONTENT_LENGTH, header::TRANSFER_ENCODING]
            .iter()
            .all(|name| self.headers.contains_key(name));
        !says("close") && !is_ambiguous && (!self.is_http_1_0 || says("keep-alive"))
    }

    /// The first byte, the last byte and the size of the whole, for a 206.
    pub fn content_range(&self) -> Option<[u64; 3]> {
        let range = self.text(header::CONTENT_RANGE)?.strip_prefix("bytes")?;
        let numbers = range.split(['-', '/']).map(|number| number.trim().parse().ok());
        numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Where it redirects a request for `url`.
    pub fn location_from(&self, url: &Url) -> Option<Url> {
        let location = self.headers.get(header::LOCATION)?.as_bytes();
        let location = percent_encode(location, CONTROLS).to_string();
        // Browsers take any number of slashes before a host, and `join` only two.
        let host = location.trim_start_matches(['/', '\\']);
        let has_host = location.len() - host.len() >= 2;
        url.join(&if has_host { format!("//{host}") } else { location }).ok()
    }

    /// As it came, but for what would steer a terminal.
    pub fn shown(&self) -> String {
        let text = String::from_utf8_lossy(&self.raw);
        text.lines().map(|line| format!("{}\r\n", printable(line))).collect()
    }
}

/// Joins each line that starts with a space to the one before.
fn unfolded<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Vec<Cow<'a, [u8]>> {
    let mut fields: Vec<Cow<[u8]>> = Vec::new();
    for line in lines {
        match (line, fields.last_mut()) {
            ([b' ' | b'\t', ..], Some(last)) => {
                last.to_mut().extend([b" ", line.trim_ascii()].concat())
            }
            ([b' ' | b'\t', ..], None) => {}
            _ => fields.push(line.into()),
        }
    }
    fields
}

/// `None` for a line that browsers skip.
fn field(line: &[u8]) -> Option<(HeaderName, HeaderValue)> {
    let colon = memchr::memchr(b':', line)?;
    let name = HeaderName::from_bytes(line[..colon].trim_ascii_end()).ok()?;
    let value = &line[colon + 1..];
    let harmless = |byte: &u8| if byte.is_ascii_control() && *byte != b'\t' { b' ' } else { *byte };
    let cleaned = || Vec::from_iter(value.iter().map(harmless));
    let value = HeaderValue::from_bytes(value.trim_ascii())
        .or_else(|_| HeaderValue::from_bytes(cleaned().trim_ascii()))
        .ok()?;
    (name != header::LOCATION || !value.is_empty()).then_some((name, value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutations;

    const UNTIDY: &str = "\r\nhttp/1.1  429\nA b: 1\nRetry-After : 5\nX: a\r\n\tb\r\nnone\r\n\r\n";

    #[test]
    fn an_untidy_head_is_read() {
        let head = Head::parse(UNTIDY.as_bytes()).unwrap();
        assert_eq!((head.status.as_u16(), head.headers.len()), (429, 2));
        assert_eq!([head.text("retry-after"), head.text("x")], [Some("5"), Some("a b")]);
    }

    #[test]
    fn half_a_line_is_not_believed() {
        let head = Head::parse(b"HTTP/1.1 429 No\r\nRetry-After: 36").unwrap();
        assert!(head.headers.is_empty());
    }

    #[test]
    fn its_end_is_the_same_however_it_arrives() {
        for text in mutations(&[UNTIDY]) {
            let bytes = text.as_bytes();
            let bytewise = (1..=bytes.len()).find_map(|end| length(&bytes[..end], end - 1));
            assert_eq!(bytewise, length(bytes, 0), "{text:?}");
            Head::parse(bytes).map(|head| head.framing());
        }
    }
}
