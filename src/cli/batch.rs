//! Splits `--batch` into steps and words.
//!
//! It is not a shell: selectors and scripts must come through with their own quotes and `#`.
//! A quote groups only where it starts a word, and brackets keep what they hold together.

use std::iter::Peekable;
use std::str::Chars;

use anyhow::{Context, Result, bail};

/// Each step's words. The rest of an `eval` step is one word.
pub fn split(text: &str) -> Result<Vec<Vec<String>>> {
    let mut rest = text.chars().peekable();
    let mut steps = vec![Vec::new()];
    while let Some(&next) = rest.peek() {
        let number = steps.len();
        let step: &mut Vec<String> = &mut steps[number - 1];
        if ends_step(next) || next.is_whitespace() {
            rest.next();
            if ends_step(next) && !step.is_empty() {
                steps.push(Vec::new());
            }
            continue;
        }
        let is_script = step.first().is_some_and(|verb| verb == "eval")
            && !rest.clone().take(2).eq("--".chars());
        step.push(word(&mut rest, is_script).with_context(|| format!("step {number}"))?);
    }
    steps.retain(|step| !step.is_empty());
    Ok(steps)
}

fn ends_step(c: char) -> bool {
    matches!(c, ';' | '\n' | '\r')
}

fn word(rest: &mut Peekable<Chars>, is_script: bool) -> Result<String> {
    let ends_word = |c: char| ends_step(c) || (c.is_whitespace() && !is_script);
    if let Some(&quote @ ('"' | '\'')) = rest.peek() {
        let mut ahead = rest.clone();
        ahead.next();
        let inside = until_closed(&mut ahead, quote)?;
        // `eval 'a' + 'b'` only starts with a quote.
        let after = ahead.clone().find(|c| !c.is_whitespace() || ends_word(*c));
        if after.is_none_or(ends_word) {
            *rest = ahead;
            return Ok(inside.replace(&format!("\\{quote}"), &quote.to_string()));
        }
    }
    let (mut word, mut depth) = (String::new(), 0usize);
    while let Some(c) = rest.next_if(|c| depth > 0 || !ends_word(*c)) {
        word.push(c);
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            '"' | '\'' | '`' if depth > 0 || is_script => {
                word += &format!("{}{c}", until_closed(rest, c)?)
            }
            _ => {}
        }
    }
    if depth > 0 {
        bail!("a bracket is not closed; put the word in quotes");
    }
    Ok(word.trim_end().into())
}

/// The text up to the closing quote, with its backslashes.
fn until_closed(rest: &mut Peekable<Chars>, quote: char) -> Result<String> {
    let mut text = String::new();
    while let Some(c) = rest.next() {
        if c == quote {
            return Ok(text);
        }
        text.push(c);
        text.extend(rest.next_if(|_| c == '\\'));
    }
    bail!("a {quote} is not closed")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutations;

    const CASES: [(&str, &str); 9] = [
        ("click @e3; goto a.com/?b=1&c ;text;", "click|@e3 / goto|a.com/?b=1&c / text"),
        ("fill #name O'Brien\r\npress Enter", "fill|#name|O'Brien / press|Enter"),
        ("fill 'form > input' \"a; \\\"b\\\"\"", "fill|form > input|a; \"b\""),
        ("fill #a ''", "fill|#a|"),
        ("click a[title=\"x; y]\"]", "click|a[title=\"x; y]\"]"),
        (
            "eval document.querySelector('h1').id + ';' ; text",
            "eval|document.querySelector('h1').id + ';' / text",
        ),
        ("eval 'a = 1; a + 1' ; eval 'a' + 'b'", "eval|a = 1; a + 1 / eval|'a' + 'b'"),
        ("eval --confirm (() => { a; b })()", "eval|--confirm|(() => { a; b })()"),
        (" ;; ", ""),
    ];

    #[test]
    fn selectors_and_scripts_come_through_whole() {
        for (text, expected) in CASES {
            let steps: Vec<_> = split(text).unwrap().iter().map(|words| words.join("|")).collect();
            assert_eq!(steps.join(" / "), expected);
        }
    }

    #[test]
    fn an_open_quote_names_its_step() {
        assert_eq!(
            format!("{:#}", split("text; fill #a 'b").unwrap_err()),
            "step 2: a ' is not closed"
        );
    }

    #[test]
    fn a_batch_that_splits_still_does_with_a_step_after_it() {
        for text in mutations(&CASES.map(|(text, _)| text)) {
            if let Ok(steps) = split(&text) {
                let longer = split(&format!("{text}\ntabs")).unwrap();
                assert_eq!(longer, [steps, vec![vec!["tabs".into()]]].concat(), "{text:?}");
            }
        }
    }
}
