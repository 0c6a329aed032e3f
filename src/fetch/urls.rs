//! A list of URLs, as people save one.

use anyhow::{Result, ensure};
use url::Url;

use crate::pace::parse_url;
use crate::text::{address, input};

pub const MOST: usize = 2_000_000;

/// A URL that `fetch` can load.
pub fn parse_one(text: &str) -> Result<Url> {
    let url = parse_url(text)?;
    let shown = || address::brief_text(text);
    ensure!(address::is_web(&url), "bad URL '{}': only http and https can be fetched", shown());
    Ok(url)
}

/// Each line that isn't blank or a comment, with its number.
pub fn parse_list(text: &str) -> impl Iterator<Item = (usize, Result<Url>)> {
    let entries = input::numbered_lines(text).map(|(number, line)| (number, entry(line)));
    entries
        .filter(|(_, entry)| !entry.is_empty())
        .map(|(number, entry)| (number, parse_entry(entry)))
}

/// The line without its comment, and without the quotes that a spreadsheet adds.
fn entry(line: &str) -> &str {
    let starts_comment =
        |(at, _): &(usize, _)| line[..*at].chars().next_back().is_none_or(char::is_whitespace);
    let line =
        line.match_indices('#').find(starts_comment).map_or(line, |(at, _)| &line[..at]).trim();
    let unquoted = |quote| line.strip_prefix(quote)?.strip_suffix(quote);
    unquoted('"').or_else(|| unquoted('\'')).unwrap_or(line)
}

fn parse_entry(entry: &str) -> Result<Url> {
    ensure!(!entry.contains('\u{fffd}'), "it is not UTF-8");
    // A heading such as `URL`, or a row number, would pass for a host.
    let is_word = entry.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    ensure!(!is_word || entry == "localhost", "'{}' is not a URL", address::brief_text(entry));
    parse_one(entry)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutations;

    const UNTIDY: &str =
        "\u{feff}# mine\r\n\r\n  a.com/1 \r\n\"a.com/2,3\"\ra.com/4#top  # why\n\ta.com/5 6";

    #[test]
    fn an_untidy_list_reads_as_a_clean_one() {
        let urls: Vec<String> = parse_list(UNTIDY).map(|(_, url)| url.unwrap().into()).collect();
        let paths = ["1", "2,3", "4#top", "5%206"];
        assert_eq!(urls, paths.map(|path| format!("https://a.com/{path}")));
    }

    #[test]
    fn bad_lines_keep_their_numbers() {
        let lines = parse_list("URL\na.com\n\nftp://a.com\nnot a url\nlocalhost");
        let bad: Vec<_> = lines.filter(|(_, url)| url.is_err()).map(|(number, _)| number).collect();
        assert_eq!(bad, [1, 4, 5]);
    }

    #[test]
    fn damage_to_a_list_costs_no_later_line() {
        for text in mutations(&[UNTIDY, "https://me:pw@[::1]:80/a?b#c"]) {
            let text = format!("{text}\nlast.com");
            let urls: Vec<_> = parse_list(&text).filter_map(|(_, url)| url.ok()).collect();
            assert!(urls.iter().all(address::is_web), "{text:?}");
            assert_eq!(urls.last().unwrap().as_str(), "https://last.com/");
        }
    }
}
