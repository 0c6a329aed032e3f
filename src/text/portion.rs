//! A part of a long text, as `--offset` and `--max-chars` ask for it.

#[derive(Clone, Copy, Default)]
pub struct Portion {
    /// In characters, like `max_chars`.
    pub offset: usize,
    pub max_chars: Option<usize>,
}

impl Portion {
    /// Cuts the text down, at a line's end unless one line is too long. Gives the offset of the
    /// rest, if there is any.
    pub fn cut(self, text: &mut String) -> Option<usize> {
        let byte_of = |text: &str, chars| text.char_indices().nth(chars).map(|(at, _)| at);
        text.drain(..byte_of(text, self.offset).unwrap_or(text.len()));
        let limit = byte_of(text, self.max_chars?)?;
        text.truncate(text[..limit].rfind('\n').map_or(limit, |line_end| line_end + 1));
        Some(self.offset + text.chars().count())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portions_of_a_text_end_with_lines_and_add_up_to_it() {
        let whole = "één\ntwo\n\na line that is too long\nend";
        let (mut next, mut portions) = (Some(0), Vec::new());
        while let Some(offset) = next {
            let mut text = whole.to_owned();
            next = Portion { offset, max_chars: Some(12) }.cut(&mut text);
            portions.push(text);
        }
        assert_eq!(portions, ["één\ntwo\n\n", "a line that ", "is too long\n", "end"]);
    }
}
