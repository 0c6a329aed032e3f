//! The `cookies.txt` format of curl, wget and yt-dlp.

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::cookie::{self, Cookie, SESSION};
use super::fields;
use crate::text::input;

const HTTP_ONLY: &str = "#HttpOnly_";

/// No mail program or terminal wraps a shorter line.
const SHORTEST_WRAPPED: usize = 50;

/// What other tools add after the usual fields, besides flags.
const EXTRAS: [&str; 9] =
    ["", "lax", "strict", "none", "no_restriction", "unspecified", "low", "medium", "high"];

/// Each cookie, or what is wrong with it, by the number of its line.
pub(super) fn parse(text: &str) -> impl Iterator<Item = (usize, Result<Cookie>)> {
    let next_lines = input::numbered_lines(text).skip(1).map(|(_, line)| line).chain([""]);
    input::numbered_lines(text).zip(next_lines).filter_map(|((number, line), next)| {
        let cookie = parse_line(line)?;
        let broken = broken_field(line, next).map(|it| anyhow!("its {it} holds a line break"));
        Some((number, broken.map_or(cookie, Err)))
    })
}

/// The field that goes on in the next line. What comes before the break would pass for a whole cookie.
fn broken_field(line: &str, next: &str) -> Option<&'static str> {
    let tabs_in = |line: &str| line.matches('\t').count();
    let in_token = |c: char| c.is_ascii_alphanumeric() || "%+-./:=_|".contains(c);
    let is_token = |text: &str| !text.is_empty() && text.chars().all(in_token);
    match (tabs_in(line), tabs_in(next)) {
        _ if next.trim_start().starts_with('#') => None,
        (5, 1) => Some("name"),
        (6, 0) if line.len() >= SHORTEST_WRAPPED && is_token(next.trim()) => Some("value"),
        _ => None,
    }
}

/// `None` for a comment or a blank line.
fn parse_line(line: &str) -> Option<Result<Cookie>> {
    let line = line.trim_start();
    let marked =
        line.get(..HTTP_ONLY.len()).is_some_and(|start| start.eq_ignore_ascii_case(HTTP_ONLY));
    let line = if marked { &line[HTTP_ONLY.len()..] } else { line };
    let is_data = !line.is_empty() && !line.starts_with('#');
    is_data.then(|| Ok(Cookie { http_only: marked, ..parse_fields(line)? }))
}

fn parse_fields(line: &str) -> Result<Cookie> {
    let columns: Vec<&str> = if line.contains('\t') {
        line.split('\t').map(str::trim).collect()
    } else {
        split_at_spaces(line)
    };
    // Editors strip the tab before an empty value.
    let [domain, subdomains, path, secure, expires, name, value @ ..] = columns.as_slice() else {
        bail!("it has {} of the 7 fields that tabs should separate", columns.len());
    };
    // A value has no tab, but the columns that other tools add may come before it.
    let is_attribute =
        |text: &&str| boolean(text).is_ok() || EXTRAS.contains(&&*text.to_ascii_lowercase());
    ensure!(
        value.iter().skip(1).all(is_attribute),
        "it has {} fields, and those after the usual 7 are not flags",
        columns.len()
    );
    let domain = fields::domain(domain, Some(boolean(subdomains)?))?;
    let expires = match *expires {
        "" => SESSION,
        text => {
            let number = text.parse().ok().filter(|number: &f64| number.is_finite());
            fields::expiry(number.context("its expiry is not a number")?)
        }
    };
    let cookie = Cookie::new(name, value.first().unwrap_or(&""), domain);
    Ok(Cookie { path: fields::path(path), secure: boolean(secure)?, expires, ..cookie })
}

/// A line whose tabs became spaces when it was pasted.
fn split_at_spaces(mut line: &str) -> Vec<&str> {
    let mut fields = Vec::new();
    while let Some((field, rest)) = line.split_once(' ').filter(|_| fields.len() < 6) {
        fields.push(field);
        line = rest.trim_start();
    }
    fields.push(line.trim_end());
    fields
}

fn boolean(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => bail!("a flag is neither TRUE nor FALSE"),
    }
}

/// wget takes a `#HttpOnly_` line for a comment, so a plain one goes before it, which the readers
/// that know the mark then replace.
pub fn for_any_reader(cookies: &[Cookie]) -> Vec<u8> {
    let with_plain_twin = |cookie: &Cookie| {
        let twin = cookie.http_only.then(|| Cookie { http_only: false, ..cookie.clone() });
        twin.into_iter().chain([cookie.clone()])
    };
    as_curl_writes(&cookies.iter().flat_map(with_plain_twin).collect::<Vec<_>>())
}

/// One line for each cookie.
pub fn as_curl_writes(cookies: &[Cookie]) -> Vec<u8> {
    let boolean = |flag| if flag { "TRUE" } else { "FALSE" };
    let mut text = String::from("# Netscape HTTP Cookie File\n");
    // The format has no partitions, so a cookie that belongs under another site is left out.
    for cookie in cookies.iter().filter(|cookie| cookie.is_first_party()) {
        let Cookie { domain, path, name, value, .. } = cookie;
        let prefix = if cookie.http_only { HTTP_ONLY } else { "" };
        let (subdomains, secure) = (boolean(cookie.covers_subdomains()), boolean(cookie.secure));
        let expires = cookie.expires.max(0.0).ceil();
        text += &format!(
            "{prefix}{domain}\t{subdomains}\t{path}\t{secure}\t{expires}\t{name}\t{value}\n"
        );
    }
    cookie::to_wire(&text)
}
