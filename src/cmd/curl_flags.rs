//! The request that curl's flags describe.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use super::curl_data::{Body, at_file};
use super::options;
use crate::cli::flags::*;
use crate::cli::{Args, Flag};
use crate::cookies::{Cookie, Import};
use crate::fetch::{ACCEPT_MARKDOWN, TimeCondition};
use crate::http::{self, HeaderMap, HeaderValue, Method, Template, header};
use crate::output::{self, Console};
use crate::text::{excerpt, input};

/// The request, and the names of `-H` as they were typed.
pub fn template(
    args: &Args,
    body: Option<Body>,
    condition: Option<TimeCondition>,
) -> Result<(Template, Vec<String>)> {
    let implied = match &body {
        Some(body) => body.method.clone(),
        None if args.has(&HEAD) => Method::HEAD,
        None => Method::GET,
    };
    let method = args.parse_last(&REQUEST, |name| Ok(name.parse()?))?.unwrap_or(implied);
    let content_type = body.as_ref().and_then(|body| body.content_type.as_deref());
    let mut headers = implied_headers(args, content_type)?;
    headers.extend(condition.map(|condition| condition.header()).transpose()?);
    let lines = header_lines(args)?;
    let given = lines.iter().map(|line| HEADER.named_in(http::parse_header(line)));
    let given = given.collect::<Result<Vec<_>>>()?;

    // Sizes and ranges are those of the packed body, if one is offered.
    let has_range = args.has(&RANGE) || given.iter().any(|(name, _)| name == header::RANGE);
    if (has_range || args.has(&CONTINUE_AT) || method == Method::HEAD) && !args.has(&COMPRESSED) {
        headers.remove(header::ACCEPT_ENCODING);
    }
    for (name, _) in &given {
        headers.remove(name);
    }
    let boundary = content_type.and_then(|kind| kind.strip_prefix("multipart/form-data"));
    for (name, value) in given {
        let Some(mut value) = value else { continue };
        if let Some(boundary) = boundary.filter(|_| name == header::CONTENT_TYPE) {
            value = with_boundary(&value, boundary)?;
        }
        headers.try_append(name, value).context("too many headers")?;
    }
    for pairs in args.all(&COOKIE).filter(|value| holds_pairs(value)) {
        headers.append(header::COOKIE, value_of(&COOKIE, pairs.as_bytes())?);
    }
    let mut template = Template { method, headers, body: body.map(|body| body.payload) };
    template.drop_false_promises()?;
    let name = |line: &Vec<u8>| {
        String::from_utf8_lossy(line).split([':', ';']).next().unwrap_or_default().trim().into()
    };
    Ok((template, lines.iter().map(name).collect()))
}

/// API docs often give a form's type, which is no use without the boundary that the body has.
fn with_boundary(given: &HeaderValue, boundary: &str) -> Result<HeaderValue> {
    let parts = given.to_str()?.split(';').filter(|part| !part.trim().starts_with("boundary="));
    Ok((parts.collect::<Vec<_>>().join(";") + boundary).try_into()?)
}

fn value_of(flag: &Flag, value: &[u8]) -> Result<HeaderValue> {
    flag.named_in(
        HeaderValue::from_bytes(value).map_err(|_| anyhow!("it holds a control character")),
    )
}

/// The headers that flags other than `-H` ask for.
fn implied_headers(args: &Args, content_type: Option<&str>) -> Result<HeaderMap> {
    let mut headers = Template::default_headers();
    if options::markdown_scope(args).is_some() {
        headers.insert(header::ACCEPT, HeaderValue::from_static(ACCEPT_MARKDOWN));
    }
    if args.has(&JSON_BODY) {
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
    }
    if let Some(content_type) = content_type {
        headers.insert(header::CONTENT_TYPE, content_type.try_into()?);
    }
    if args.all(&REFERER).any(|value| value.as_bytes().ends_with(b";auto")) {
        return REFERER
            .named_in(Err(anyhow!("';auto' is not supported; the URL goes to every hop")));
    }
    for (flag, name) in [(USER_AGENT, header::USER_AGENT), (REFERER, header::REFERER)] {
        match args.last(&flag) {
            Some(value) if value.is_empty() => headers.remove(name),
            Some(value) => headers.insert(name, value_of(&flag, value.as_bytes())?),
            None => None,
        };
    }
    if let Some(range) = args.parse_last(&RANGE, range)? {
        headers.insert(header::RANGE, range);
    }
    if let Some(token) = args.last(&OAUTH2_BEARER) {
        let value = [b"Bearer ", token.as_bytes()].concat();
        headers.insert(header::AUTHORIZATION, value_of(&OAUTH2_BEARER, &value)?);
    } else if let Some(user) = args.last(&USER) {
        headers.insert(header::AUTHORIZATION, http::basic_auth(&with_password(user)?)?);
    }
    Ok(headers)
}

fn range(text: &str) -> Result<HeaderValue> {
    let is_range = text.contains(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || "-, ".contains(c));
    ensure!(is_range, "'{}' is not a range of bytes such as 0-499, 500- or -500", excerpt(text));
    Ok(format!("bytes={text}{}", if text.contains('-') { "" } else { "-" }).try_into()?)
}

fn with_password(user: &OsStr) -> Result<Vec<u8>> {
    if user.as_bytes().contains(&b':') {
        return Ok(user.as_bytes().into());
    }
    let password =
        output::ask_password(&user.to_string_lossy()).context("cannot ask for a password")?;
    Ok([user.as_bytes(), b":", &password.unwrap_or_default()].concat())
}

/// `-z`. On its first run, a script's file isn't there yet.
pub fn condition(args: &Args, console: &Console) -> Result<Option<TimeCondition>> {
    let Some(text) = args.text(&TIME_COND)? else { return Ok(None) };
    let condition = TimeCondition::parse(&text);
    if condition.is_none() {
        console
            .note(&format!("-z: '{}' is no file and no date, so any age will do", excerpt(&text)));
    }
    Ok(condition)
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
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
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
        // `-b FILE -c FILE` starts with none.
        let is_output = |flag| args.last(flag) == Some(path.as_os_str());
        if (is_output(&SAVE_COOKIES) || is_output(&COOKIE_JAR)) && !path.exists() {
            continue;
        }
        let import = Import::read(path)?;
        for refusal in &import.refused {
            console.warn(&format!("{}, {refusal}", input::name(path)));
        }
        cookies.extend(import.cookies);
    }
    Ok(cookies)
}
