//! Values as people and servers write them.

pub mod address;
pub mod date;
pub mod duration;
pub mod input;
mod portion;

pub use portion::Portion;

use std::borrow::Cow;
use std::fmt::Write;

/// Spells out the characters that a terminal would obey. Line feeds and tabs stay.
///
/// The spelling is JSON's, so a line of JSON keeps its meaning.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |c| !matches!(c, '\n' | '\t') && steers_a_terminal(c))
}

/// As [`printable`], for text that has to stay on its line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, steers_a_terminal)
}

fn steers_a_terminal(c: char) -> bool {
    let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || reorders_text
}

fn escape(text: &str, unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unwanted) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if unwanted(c) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// The start of a text that may be of any length, for a message.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(200) {
        Some((cut, _)) => format!("{}...", &text[..cut]).into(),
        None => text.into(),
    }
}

/// `1 cookie`, `2 cookies`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Breaks a text into lines of 80 columns, of which the first starts with `lead` and the others with
/// `margin`. A command in backquotes stays on one line.
pub fn wrapped(text: &str, lead: &str, margin: &str) -> String {
    let mut words = text.split(unquoted(' ', '`'));
    let mut lines = vec![format!("{lead}{}", words.next().unwrap_or_default())];
    for word in words {
        match lines.last_mut().filter(|line| line.len() + 1 + word.len() <= 80) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{margin}{word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// A pattern for a `mark` that is outside any pair of `quote`s.
pub fn unquoted(mark: char, quote: char) -> impl FnMut(char) -> bool {
    let mut is_quoted = false;
    move |c| {
        is_quoted ^= c == quote;
        c == mark && !is_quoted
    }
}

/// The value of a header's `; name=value`, without its quotes.
pub fn parameter<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = header.split(unquoted(';', '"')).filter_map(|pair| pair.split_once('='));
    let (_, value) = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches(['"', '\'']))
}

/// Sixteen hex digits that stand for a text in a file's name.
pub fn fingerprint(text: &str) -> String {
    let hash = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    hash.as_ref()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether `host` is `suffix` or lies under it.
pub fn is_under(host: &str, suffix: &str) -> bool {
    host.strip_suffix(suffix).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\u{9b}\r\n\tb"), "a\\u001b[2J\\u009b\\u000d\n\tb");
        assert_eq!(one_line("a\nb\u{202e}"), "a\\u000ab\\u202e");
    }

    #[test]
    fn a_suffix_matches_whole_labels() {
        assert!(is_under("example.com", "example.com"));
        assert!(is_under("www.example.com", "example.com"));
        assert!(!is_under("notexample.com", "example.com"));
    }
}
