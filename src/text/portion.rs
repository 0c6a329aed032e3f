//! A part of a long text, as `--offset` and `--max-chars` ask for it.

#[derive(Clone, Copy, Default)]
pub struct Portion {
    /// In characters, like `max_chars`.
    pub offset: usize,
    pub max_chars: Option<usize>,
}

impl Portion {
    /// Its part of the text, which ends with a line unless one line is too long, and the offset of
    /// the rest, if there is any.
    pub fn of(self, text: &str) -> (&str, Option<usize>) {
        let mut after_offset = text.chars();
        self.offset.checked_sub(1).and_then(|last| after_offset.nth(last));
        let rest = after_offset.as_str();
        let Some((limit, _)) = self.max_chars.and_then(|most| rest.char_indices().nth(most)) else {
            return (rest, None);
        };
        let part = &rest[..rest[..limit].rfind('\n').map_or(limit, |line_end| line_end + 1)];
        (part, Some(self.offset + part.chars().count()))
    }

    /// As [`Self::of`], in place.
    pub fn cut(self, text: &mut String) -> Option<usize> {
        let (part, next_offset) = self.of(text);
        if part.len() < text.len() {
            *text = part.into();
        }
        next_offset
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
