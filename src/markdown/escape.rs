//! Keeps a page's text from being read as Markdown, with as few backslashes as will do.

use std::borrow::Cow;

/// Appends text. `runs_on` says that markup follows it directly.
pub fn push_text(out: &mut String, text: &str, runs_on: bool) {
    for word in text.split_inclusive(' ') {
        if word.contains(|c: char| c.is_ascii_punctuation()) {
            push_word(out, word, runs_on && !word.ends_with(' '));
        } else {
            out.push_str(word);
        }
    }
}

fn push_word(out: &mut String, word: &str, runs_on: bool) {
    // GitHub links a bare address, and takes the marks and backslashes that touch it for part of
    // it. That would set free what they guard, so such an address is kept from being seen.
    let hides_address = runs_on || word.contains(['<', '[', '`']);
    for (at, c) in word.char_indices() {
        let (before, after) = (&word[..at], &word[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '[' | ']' | '~' => true,
            '*' => !(out.ends_with(' ') && after == " "),
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '<' => after != " ",
            '&' => starts_entity(after),

            ':' => hides_address && after.starts_with("//"),
            '.' => hides_address && before.ends_with("www"),
            _ => false,
        };
        if is_markup {
            out.push('\\');
        }
        out.push(c);
    }
}

fn starts_entity(after_ampersand: &str) -> bool {
    let name = after_ampersand.strip_prefix('#').unwrap_or(after_ampersand);
    name.trim_start_matches(|c: char| c.is_ascii_alphanumeric()).starts_with(';')
}

/// Keeps a line of a paragraph from starting a heading, quote, list, rule or table.
pub fn line_start(line: &str) -> Cow<'_, str> {
    let ends_marker = |rest: &str| rest.is_empty() || rest.starts_with(' ');
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = line.len() - after_digits.len();
    let starts_block = match after_digits.chars().next() {
        Some('.' | ')') if digits > 0 => ends_marker(&after_digits[1..]),
        _ if digits > 0 => false,
        Some('#') => ends_marker(line.trim_start_matches('#')),
        Some('>') => true,
        Some('+' | '-') if ends_marker(&line[1..]) => true,
        Some('-' | '=' | ':' | '|') => line.chars().all(|c| "-=:| ".contains(c)),
        _ => false,
    };
    if starts_block { format!("{}\\{after_digits}", &line[..digits]).into() } else { line.into() }
}

/// Appends the address of a link or an image.
pub fn push_address(out: &mut String, address: &str) {
    let depth = address.chars().try_fold(0, |depth, c| match (c, depth) {
        ('(', 0) => Some(1),
        (')', 1) => Some(0),
        ('(' | ')', _) => None,
        _ => Some(depth),
    });
    for (at, c) in address.char_indices() {
        match c {
            ' ' | '<' | '>' | '`' | '|' => out.push_str(&format!("%{:02X}", u32::from(c))),
            '\\' => out.push_str("\\\\"),
            '(' | ')' if depth != Some(0) => out.extend(['\\', c]),
            '&' if starts_entity(&address[at + 1..]) => out.push_str("&amp;"),
            _ => out.push(c),
        }
    }
}

/// More backticks than any run in the code, and at least `least`.
pub fn fence(code: &str, least: usize) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
