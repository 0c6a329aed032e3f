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
        let limit_in = |text: &str| Some(text.char_indices().nth(self.max_chars?)?.0);
        let Some(limit) = limit_in(rest) else { return (rest, None) };
        let last_line = rest[..limit].rfind('\n').map_or(0, |line_end| line_end + 1);
        // A part that would be nearly empty takes in the start of a line that no part can hold.
        let splits_line = last_line * 10 <= limit
            && limit_in(&rest[last_line..])
                .is_some_and(|it| !rest[last_line..][..it].contains('\n'));
        let part = &rest[..if splits_line { limit } else { last_line }];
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

    /// As [`Self::cut`], for items that are each a line and are never split. One always stays.
    pub fn cut_whole<T>(self, items: &mut Vec<T>, line: impl Fn(&T) -> String) -> Option<usize> {
        let limit = self.max_chars.map_or(usize::MAX, |most| self.offset.saturating_add(most));
        let (mut end, mut has_one, mut next_offset) = (0, false, None);
        items.retain(|item| {
            let start = end;
            end += line(item).chars().count();
            next_offset = next_offset.or((has_one && end > limit).then_some(start));
            has_one |= end > self.offset;
            has_one && next_offset.is_none()
        });
        next_offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_is_whole_even_if_it_is_too_long() {
        let portion = |offset| {
            let mut items = vec!["a", "b", "a long one", "c"];
            let portion = Portion { offset, max_chars: Some(5) };
            (portion.cut_whole(&mut items, |it| format!("{it}\n")), items.concat())
        };
        let expected = [(Some(4), "ab"), (Some(15), "a long one"), (None, "c")];
        assert_eq!([0, 4, 15].map(portion), expected.map(|(next, text)| (next, text.into())));
    }

    #[test]
    fn the_portions_of_a_text_end_with_lines_and_add_up_to_it() {
        let whole = "één\ntwo\n\na line that is too long\nthe end";
        let (mut next, mut portions) = (Some(0), Vec::new());
        while let Some(offset) = next {
            let mut text = whole.to_owned();
            next = Portion { offset, max_chars: Some(12) }.cut(&mut text);
            portions.push(text);
        }
        assert_eq!(portions, ["één\ntwo\n\n", "a line that ", "is too long\n", "the end"]);
        let after_a_scrap = Portion { offset: 8, max_chars: Some(12) }.of(whole);
        assert_eq!(after_a_scrap, ("\na line that", Some(20)));
    }
}
