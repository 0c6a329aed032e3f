//! The `cookies.txt` format of curl, wget and yt-dlp.

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};

use super::cookie::{self, Cookie, SESSION};
use super::fields;

const HTTP_ONLY: &str = "#HttpOnly_";

/// `None` for a comment or a blank line.
pub fn parse_line(line: &str) -> Option<Result<Cookie>> {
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
    let is_attribute = |text: &&str| {
        boolean(text).is_ok()
            || [
                "",
                "lax",
                "strict",
                "none",
                "no_restriction",
                "unspecified",
                "low",
                "medium",
                "high",
            ]
            .contains(&text.to_ascii_lowercase().as_str())
    };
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

/// For any reader. wget takes a `#HttpOnly_` line for a comment, so a plain one goes before it,
/// which the readers that know the mark then replace.
pub fn write(cookies: &[Cookie], mut out: impl Write) -> io::Result<()> {
    let with_plain_twin = |cookie: &Cookie| {
        let twin = cookie.http_only.then(|| Cookie { http_only: false, ..cookie.clone() });
        twin.into_iter().chain([cookie.clone()])
    };
    out.write_all(&Cookie::curls_file(
        &cookies.iter().flat_map(with_plain_twin).collect::<Vec<_>>(),
    ))
}

impl Cookie {
    /// `cookies.txt` with one line for each, as curl writes it.
    pub fn curls_file(cookies: &[Self]) -> Vec<u8> {
        let boolean = |flag| if flag { "TRUE" } else { "FALSE" };
        let mut text = String::from("# Netscape HTTP Cookie File\n");
        // The format has no partitions, so a cookie that belongs under another site is left out.
        for cookie in cookies.iter().filter(|cookie| cookie.is_first_party()) {
            let Self { domain, path, name, value, .. } = cookie;
            let prefix = if cookie.http_only { HTTP_ONLY } else { "" };
            let (subdomains, secure) =
                (boolean(cookie.covers_subdomains()), boolean(cookie.secure));
            let expires = cookie.expires.max(0.0).ceil();
            text += &format!(
                "{prefix}{domain}\t{subdomains}\t{path}\t{secure}\t{expires}\t{name}\t{value}\n"
            );
        }
        cookie::to_wire(&text)
    }
}
