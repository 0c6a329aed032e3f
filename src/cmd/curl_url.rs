//! What curl's flags and notation do to a URL.

use anyhow::{Result, ensure};
use percent_encoding::percent_encode;
use std::os::unix::ffi::OsStrExt;
use url::Url;

use super::curl_data::RESERVED;
use crate::cli::Args;
use crate::cli::flags::{GLOBOFF, UPLOAD_FILE, URL};
use crate::fetch::urls;

/// The URLs of the command line.
pub fn given(args: &Args) -> Result<Vec<Url>> {
    let parse = |text: &str| {
        if args.has(&GLOBOFF) { urls::parse_one(text) } else { urls::parse_one(&unescaped(text)?) }
    };
    args.parse_operands_and(&URL, parse)
}

/// Takes the backslashes from `\[a\]`, and refuses what curl would expand to several URLs.
fn unescaped(text: &str) -> Result<String> {
    let (mut plain, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        let inside = |closing| chars.as_str().split_once(closing).map(|(inside, _)| inside);
        let is_pattern = match c {
            '[' => inside(']').is_some_and(is_range),
            // With quotes it is JSON, which nobody means as a pattern.
            '{' => inside('}').is_some_and(|set| set.contains(',') && !set.contains('"')),
            _ => false,
        };
        ensure!(
            !is_pattern,
            "curl's URL patterns are not expanded: use the shell's, as in page{{1..3}}, \
             or -g to send the URL as it is"
        );
        let is_escape = c == '\\' && chars.as_str().starts_with(['[', ']', '{', '}']);
        plain.extend(if is_escape { chars.next() } else { Some(c) });
    }
    Ok(plain)
}

/// `1-10`, `01-10:2` or `a-z`.
fn is_range(text: &str) -> bool {
    let ends = text.split(':').next().and_then(|ends| ends.split_once('-'));
    let is_end =
        |end: &str| end.parse::<u64>().is_ok() || end.parse().is_ok_and(char::is_alphabetic);
    ends.is_some_and(|(first, last)| is_end(first) && is_end(last))
}

/// What the flags add to every URL.
pub struct Additions {
    /// From `-G` and `--url-query`.
    query: Option<String>,
    /// From `-T`, for a URL that ends in a slash.
    file_name: Option<String>,
}

impl Additions {
    pub fn of(args: &Args, query: Option<String>) -> Self {
        let file = args.path(&UPLOAD_FILE);
        let name = file.as_ref().and_then(|file| file.file_name()).filter(|name| *name != "-");
        Self {
            query,
            file_name: name.map(|it| percent_encode(it.as_bytes(), RESERVED).to_string()),
        }
    }

    pub fn add_to(&self, mut url: Url) -> Url {
        if let Some(name) = self.file_name.as_ref().filter(|_| url.path().ends_with('/')) {
            url.set_path(&format!("{}{name}", url.path()));
        }
        if let Some(more) = &self.query {
            let own = url.query().filter(|own| !own.is_empty());
            let own = own.map(|own| format!("{}&", own.strip_suffix('&').unwrap_or(own)));
            url.set_query(Some(&(own.unwrap_or_default() + more)));
        }
        url
    }
}
