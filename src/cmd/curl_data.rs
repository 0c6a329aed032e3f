//! The body that `-d` and its kin, `-F` or `-T` describe.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::curl_form;
use crate::cli::flags::*;
use crate::cli::{Args, Flag};
use crate::failure::Failure;
use crate::http::{Method, Payload};
use crate::text::input;

pub const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Body {
    pub payload: Payload,
    pub method: Method,
    pub content_type: Option<String>,
}

/// What the flags give to send, in the body and in the query.
pub struct Data {
    pub body: Option<Body>,
    pub query: Option<String>,
}

impl Data {
    pub fn of(args: &Args) -> Result<Self> {
        let mut data = joined(args)?;
        let added = args.all(&URL_QUERY).map(|value| match value.as_bytes() {
            [b'+', raw @ ..] => Ok(raw.into()),
            value => url_encoded(value),
        });
        let mut query: Vec<_> = data.take_if(|_| args.has(&GET)).into_iter().collect();
        query.extend(added.collect::<Result<Vec<_>>>()?);
        let query = query.join(&b'&');
        let query = percent_encode(&query, percent_encoding::CONTROLS).to_string();

        let post = |payload, kind| Body { payload, method: Method::POST, content_type: Some(kind) };
        let kind = if args.has(&JSON_BODY) { "json" } else { "x-www-form-urlencoded" };
        let bodies = [
            data.map(|data| post(Payload::of(data), format!("application/{kind}"))),
            curl_form::form(args)?.map(|(payload, kind)| post(payload, kind)),
            upload(args)?,
        ];
        let mut bodies = bodies.into_iter().flatten();
        let body = bodies.next();
        let mistake = match () {
            () if bodies.next().is_some() => "-d, -F and -T are different bodies; give one kind",
            () if body.is_some() && args.has(&HEAD) => "-I sends HEAD, which can't carry data",
            () if args.all(&UPLOAD_FILE).count() > 1 => "-T sends one file; run fetch for each",
            () => return Ok(Self { body, query: (!query.is_empty()).then_some(query) }),
        };
        Err(Failure::usage(mistake).into())
    }
}

/// The file that `@file` names.
pub fn at_file(value: &OsStr) -> Option<&Path> {
    value.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path)))
}

fn joined(args: &Args) -> Result<Option<Vec<u8>>> {
    let mut data: Option<Vec<u8>> = None;
    for (flag, value) in args.given() {
        let is = |flags: &[Flag]| flags.iter().any(|other| flag.long == other.long);
        let piece = match at_file(value) {
            _ if is(&[DATA_URLENCODE]) => url_encoded(value.as_bytes())?,
            Some(path) if is(&[DATA_BINARY, JSON_BODY]) => input::bytes(path)?,
            Some(path) if is(&[DATA, DATA_ASCII]) => {
                input::bytes(path)?.into_iter().filter(|byte| !b"\r\n\0".contains(byte)).collect()
            }
            _ if is(&[DATA, DATA_ASCII, DATA_RAW, DATA_BINARY, JSON_BODY]) => {
                value.as_bytes().into()
            }
            _ => continue,
        };
        let data = data.get_or_insert_default();
        if !data.is_empty() && !is(&[JSON_BODY]) {
            data.push(b'&');
        }
        data.extend(piece);
    }
    Ok(data)
}

/// Reads `content`, `=content`, `name=content`, `@file` or `name@file`.
fn url_encoded(value: &[u8]) -> Result<Vec<u8>> {
    let find = |mark| memchr::memchr(mark, value).map(|at| (&value[..at], &value[at + 1..]));
    let (name, content) = match (find(b'='), find(b'@')) {
        (Some((name, content)), _) => (name, content.into()),
        (None, Some((name, file))) => (name, input::bytes(Path::new(OsStr::from_bytes(file)))?),
        (None, None) => (&[][..], value.into()),
    };
    let content = percent_encode(&content, RESERVED).to_string().replace("%20", "+");
    Ok([name, if name.is_empty() { b"" } else { b"=" }, content.as_bytes()].concat())
}

fn upload(args: &Args) -> Result<Option<Body>> {
    let Some(path) = args.path(&UPLOAD_FILE) else { return Ok(None) };
    let mut payload = Payload::default();
    payload.push_file(if path == Path::new(".") { Path::new("-") } else { &path })?;
    Ok(Some(Body { payload, method: Method::PUT, content_type: None }))
}
