//! A page in the terms that Markdown has: blocks, and lines of styled spans.

use std::rc::Rc;

pub enum Block {
    Paragraph(Line),
    Heading(usize, Line),
    Code {
        language: String,
        text: String,
    },
    Quote(Vec<Block>),
    /// `start` is the first number, or none for bullets.
    List {
        start: Option<u32>,
        items: Vec<Vec<Block>>,
    },
    Table {
        header: Vec<Line>,
        rows: Vec<Vec<Line>>,
    },
    Rule,
}

#[derive(Clone, Default, PartialEq)]
pub struct Style {
    pub link: Option<Rc<str>>,
    pub struck: bool,
    pub bold: bool,
    pub italic: bool,
    /// `sup` or `sub`.
    pub script: Option<&'static str>,
    pub code: bool,
}

impl Style {
    /// The style of the gap between two spans: the styles that they share, from the outermost in,
    /// up to the first that they don't.
    fn shared_with(&self, other: &Self) -> Self {
        let same_link = self.link == other.link;
        let same_strike = same_link && self.struck == other.struck;
        let same_emphasis = same_strike && (self.bold, self.italic) == (other.bold, other.italic);
        Self {
            link: self.link.clone().filter(|_| same_link),
            struck: self.struck && same_strike,
            bold: self.bold && same_emphasis,
            italic: self.italic && same_emphasis,
            script: self.script.filter(|_| same_emphasis && self.script == other.script),
            code: self.code && self == other,
        }
    }
}

#[derive(PartialEq)]
pub enum Inline {
    Text(String),
    Image { text: String, address: Rc<str> },
    Tick(bool),
    Break,
}

#[derive(PartialEq)]
pub struct Span {
    pub inline: Inline,
    pub style: Style,
}

/// What is owed between the last span and the next one, if a next one comes.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Gap {
    #[default]
    None,
    Space,
    /// A space inside code, which stays there if the code goes on.
    CodeSpace,
    Break,
}

/// A run of inline content. Its white space is collapsed as a browser does it, and no style starts
/// or ends with any, since Markdown's marks don't work there.
#[derive(Default)]
pub struct Line {
    pub spans: Vec<Span>,
    pub gap: Gap,
}

impl Line {
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn widen_gap(&mut self, gap: Gap) {
        if gap > self.gap {
            self.gap = gap;
        }
    }

    pub fn push_text(&mut self, text: &str, style: &Style) {
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            if index > 0 {
                self.widen_gap(if style.code { Gap::CodeSpace } else { Gap::Space });
            }
            let word = printable(word);
            if !word.is_empty() {
                self.push_verbatim(&word, style);
            }
        }
    }

    /// Adds printable text with its spaces as they are.
    pub fn push_verbatim(&mut self, text: &str, style: &Style) {
        self.close_gap(style);
        match self.spans.last_mut() {
            Some(Span { inline: Inline::Text(last), style: same }) if same == style => {
                last.push_str(text);
            }
            _ => self.push(Inline::Text(text.to_owned()), style),
        }
    }

    pub fn push(&mut self, inline: Inline, style: &Style) {
        self.close_gap(style);
        if self.is_empty() {
            // Most lines are one span, and a page can have a million of them.
            self.spans.reserve_exact(1);
        }
        self.spans.push(Span { inline, style: style.clone() });
    }

    pub fn append(&mut self, other: Line) {
        for Span { inline, style } in other.spans {
            match inline {
                Inline::Text(text) => self.push_verbatim(&text, &style),
                _ => self.push(inline, &style),
            }
        }
    }

    fn close_gap(&mut self, next: &Style) {
        let gap = std::mem::take(&mut self.gap);
        let Some(last) = self.spans.last().filter(|_| gap != Gap::None) else { return };
        let mut style = last.style.shared_with(next);
        style.code &= gap == Gap::CodeSpace;
        match gap {
            Gap::Break => self.push(Inline::Break, &style),
            _ => self.push_verbatim(" ", &style),
        }
    }
}

/// Text without the characters that would drive a terminal, reorder what it shows, or carry words
/// that no reader sees. Tabs and line feeds stay.
pub fn printable(text: &str) -> std::borrow::Cow<'_, str> {
    let is_unprintable = |c: char| match c {
        '\t' | '\n' => false,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}' => true,
        '\u{ad}' | '\u{200b}' | '\u{feff}' => true,
        _ => c.is_control(),
    };
    if text.contains(is_unprintable) {
        text.replace(is_unprintable, "").into()
    } else {
        text.into()
    }
}

/// Printable text on one line, with single spaces.
pub fn collapsed(text: &str) -> String {
    let words = text.split_whitespace().map(printable).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}
