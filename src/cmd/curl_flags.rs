//! The request that curl's flags describe.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::options;
use crate::cli::flags::*;
use crate::cli::{Args, Flag};
use crate::cookies::{Cookie, Import};
use crate::failure::Failure;
use crate::fetch::ACCEPT_MARKDOWN;
use crate::http::{self, HeaderMap, HeaderValue, Method, Template, header};
use crate::output::Console;
use crate::text::input;

pub fn template(args: &Args) -> Result<Template> {
    let body = body(args)?;
    if body.is_some() && args.has(&HEAD) {
        return Err(Failure::usage("-I sends HEAD, which can't carry data").into());
    }
    let implied = match () {
        () if args.has(&HEAD) => Method::HEAD,
        () if body.is_some() => Method::POST,
        () => Method::GET,
    };
    let method = args.parse_last(&REQUEST, |name| Ok(name.parse()?))?.unwrap_or(implied);
    let mut template =
        Template { method, headers: headers(args, body.is_some())?, body: body.map(Into::into) };
    template.drop_false_promises()?;
    Ok(template)
}

/// The file that `@file` names.
fn at_file(value: &OsStr) -> Option<&Path> {
    value.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path)))
}

fn body(args: &Args) -> Result<Option<Vec<u8>>> {
    let mut body: Option<Vec<u8>> = None;
    for (flag, value) in args.given() {
        let is = |other: &Flag| flag.long == other.long;
        let piece = match at_file(value) {
            Some(path) if is(&DATA_BINARY) => input::bytes(path)?,
            Some(path) if is(&DATA) => {
                input::bytes(path)?.into_iter().filter(|byte| !b"\r\n\0".contains(byte)).collect()
            }
            _ if is(&DATA) || is(&DATA_RAW) || is(&DATA_BINARY) => value.as_bytes().to_vec(),
            _ => continue,
        };
        match &mut body {
            Some(body) => body.extend([b'&'].into_iter().chain(piece)),
            None => body = Some(piece),
        }
    }
    Ok(body)
}

fn headers(args: &Args, has_body: bool) -> Result<HeaderMap> {
    let value_of = |flag: &Flag, value: &OsStr| {
        let value = HeaderValue::from_bytes(value.as_bytes());
        flag.named_in(value.map_err(|_| anyhow!("it holds a control character")))
    };
    let mut headers = Template::default_headers();
    if options::markdown_scope(args).is_some() {
        headers.insert(header::ACCEPT, HeaderValue::from_static(ACCEPT_MARKDOWN));
    }
    if has_body {
        let form = HeaderValue::from_static("application/x-www-form-urlencoded");
        headers.insert(header::CONTENT_TYPE, form);
    }
    for (flag, name) in [(USER_AGENT, header::USER_AGENT), (REFERER, header::REFERER)] {
        match args.last(&flag) {
            Some(value) if value.is_empty() => headers.remove(name),
            Some(value) => headers.insert(name, value_of(&flag, value)?),
            None => None,
        };
    }
    if let Some(user) = args.last(&USER).map(OsStr::as_bytes) {
        let colon = if user.contains(&b':') { "" } else { ":" };
        headers
            .insert(header::AUTHORIZATION, http::basic_auth(&[user, colon.as_bytes()].concat())?);
    }

    let given = header_lines(args)?;
    let given = given.iter().map(|line| HEADER.named_in(http::parse_header(line)));
    let given = given.collect::<Result<Vec<_>>>()?;
    for (name, _) in &given {
        headers.remove(name);
    }
    for (name, value) in given.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        headers.try_append(name, value).context("too many headers")?;
    }
    for pairs in args.all(&COOKIE).filter(|value| holds_pairs(value)) {
        headers.append(header::COOKIE, value_of(&COOKIE, pairs)?);
    }
    Ok(headers)
}

fn header_lines(args: &Args) -> Result<Vec<Vec<u8>>> {
    let mut lines = Vec::new();
    for value in args.all(&HEADER) {
        let Some(path) = at_file(value) else {
            lines.push(value.as_bytes().to_vec());
            continue;
        };
        let text = input::text(path)?;
        let filled = input::numbered_lines(&text)
            .map(|(_, line)| line.trim())
            .filter(|line| !line.is_empty());
        lines.extend(filled.map(Vec::from));
    }
    Ok(lines)
}

/// Otherwise the value of `-b` names a file.
fn holds_pairs(value: &OsStr) -> bool {
    value.is_empty() || value.as_bytes().contains(&b'=')
}

pub fn lent_cookies(args: &Args, console: &Console) -> Result<Vec<Cookie>> {
    let mut cookies = Vec::new();
    for path in args.all(&COOKIE).filter(|value| !holds_pairs(value)).map(Path::new) {
        let import = Import::read(path)?;
        for refusal in &import.refused {
            console.warn(&format!("{}, {refusal}", input::name(path)));
        }
        cookies.extend(import.cookies);
    }
    Ok(cookies)
}
