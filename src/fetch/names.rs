//! The file that a URL gets in `--output-dir`.
//!
//! A name depends on its URL alone, so a later run finds it again. It stays distinct on file systems
//! that ignore case.

use std::path::PathBuf;

use url::{Position, Url};

use crate::text::{address, fingerprint};

const LONGEST_STEM: usize = 120;

/// `HOST/NAME`. A path that can't serve as a name is cut down to one, and gets a hash of itself.
pub fn file_for(url: &Url) -> PathBuf {
    let path = &url[Position::BeforePath..Position::AfterQuery][1..];
    let name = if is_plain(path) {
        path.to_owned()
    } else {
        let decoded = percent_encoding::percent_decode_str(&url.path()[1..]).decode_utf8_lossy();
        let is_extension = |text: &str| {
            (1..=8).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric())
        };
        match decoded.rsplit_once('.').filter(|(_, extension)| is_extension(extension)) {
            Some((stem, extension)) => format!("{}.{extension}", hashed(stem, path)),
            None => hashed(&decoded, path),
        }
    };
    [folder(url), name].iter().collect()
}

fn folder(url: &Url) -> String {
    let host = address::host(url);
    let host = if is_plain(host) { host.to_owned() } else { hashed(host, host) };
    let scheme = if url.scheme() == "https" { "" } else { "+http" };
    format!("{host}{scheme}{}", url.port().map(|port| format!("+{port}")).unwrap_or_default())
}

fn is_plain(name: &str) -> bool {
    name.len() <= LONGEST_STEM
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '.' | '_' | '-'))
}

/// No plain name has a `~`, so the two kinds can't collide.
fn hashed(readable: &str, whole: &str) -> String {
    let words = readable.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    let stem = stem.trim_start_matches('-');
    let stem = if stem.is_empty() { "index" } else { &stem[..stem.len().min(LONGEST_STEM)] };
    format!("{stem}~{}", fingerprint(whole))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(url: &str) -> String {
        file_for(&url.parse().unwrap()).display().to_string()
    }

    /// `--skip-existing` relies on these staying as they are.
    #[test]
    fn names_are_readable_and_fixed() {
        assert_eq!(name("https://Example.com./a.pdf#top"), "example.com/a.pdf");
        assert_eq!(name("http://example.com:8080/a"), "example.com+http+8080/a");
        assert_eq!(name("https://example.com/"), "example.com/index~e3b0c44298fc1c14");
        assert_eq!(
            name("https://example.com/docs/A%20b.html?x=1"),
            "example.com/docs_A_b~d3f13f00a8a46d6e.html"
        );
    }
}
