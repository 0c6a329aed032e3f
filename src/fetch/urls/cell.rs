//! The text of one URL: an operand, a line or a cell.

use anyhow::{Result, ensure};
use url::Url;

use crate::pace::{ip_of, parse_url, public_suffix};
use crate::text::address;

/// A URL that `fetch` can load.
pub fn parse_one(text: &str) -> Result<Url> {
    let url = parse_url(text)?;
    let shown = || address::brief_text(text);
    ensure!(address::is_web(&url), "bad URL '{}': only http and https can be fetched", shown());
    Ok(url)
}

/// The text without its comment, and without quotes around it.
pub fn bare(text: &str) -> &str {
    let starts_comment =
        |(at, _): &(usize, _)| text[..*at].chars().next_back().is_none_or(char::is_whitespace);
    let text =
        text.match_indices('#').find(starts_comment).map_or(text, |(at, _)| &text[..at]).trim();
    let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    unquoted('"').or_else(|| unquoted('\'')).unwrap_or(text).trim()
}

/// Reads a line, on which a host of one word, such as `wiki/page`, will do.
pub fn parse_line(text: &str) -> Result<Url> {
    ensure!(!text.contains('\u{fffd}'), "it is not UTF-8");
    // A heading, a number, a date or a blank's stand-in would pass for a host.
    let is_word = text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    let is_figure = !text.contains(char::is_alphabetic) && !is_url(text);
    let is_filler = (is_word && text != "localhost") || text.eq_ignore_ascii_case("n/a");
    ensure!(!is_filler && !is_figure, "'{}' is not a URL", address::brief_text(text));
    parse_one(text)
}

pub fn has_scheme(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(scheme, _)| scheme.bytes().all(|b| b.is_ascii_alphabetic()))
}

/// Whether it is plainly meant as one, unlike a price, a name or an e-mail address.
pub fn is_url(text: &str) -> bool {
    let authority = text.split(['/', '?', '#']).next().unwrap_or_default().to_lowercase();
    let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = with_port.map_or(&*authority, |(host, _)| host);
    let is_name = host.chars().all(|c| c.is_alphanumeric() || "-._".contains(c));
    let is_domain = || host.contains('.') && public_suffix(host).is_some_and(|it| it.is_known());
    let is_service = || with_port.is_some() && host.contains(char::is_alphabetic);
    has_scheme(text)
        || ip_of(host).is_some()
        || (is_name && (host == "localhost" || is_domain() || is_service()))
}

/// Whether it could be a title or a column's name, rather than a URL with a mistake in it.
pub fn is_heading(text: &str) -> bool {
    let is_dotted = |pair: &[u8]| pair[0] == b'.' && pair[1].is_ascii_alphabetic();
    let start = text.split(' ').next().unwrap_or_default();
    !has_scheme(text) && !start.as_bytes().windows(2).any(is_dotted) && parse_line(text).is_err()
}
