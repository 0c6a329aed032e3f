//! Writes a line's spans as Markdown.
//!
//! Styles nest in one order, and never in themselves, so no mark can pair with the wrong one.

use super::document::{Inline, Line, Span, Style};
use super::escape;

/// The commonest punctuation beyond ASCII. Next to any other, a tag serves in place of a mark.
const TYPOGRAPHIC: &str = "–—‘’“”«»…、。，：（）";

#[derive(Clone, Copy, PartialEq)]
pub enum LineContext {
    Paragraph,
    Heading,
    Cell,
}

/// The styles, from the outermost in.
#[derive(Clone, Copy)]
enum Layer {
    Link,
    Strike,
    Emphasis,
    Script,
}

/// What stands next to a mark, in the classes that decide whether Markdown takes it as one.
#[derive(Clone, Copy, PartialEq)]
enum Neighbour {
    Edge,
    Space,
    Punctuation,
    Other,
}

impl Neighbour {
    fn of(c: Option<char>) -> Self {
        match c {
            None => Self::Edge,
            Some(' ' | '\n') => Self::Space,
            Some(c) if c.is_ascii_punctuation() || TYPOGRAPHIC.contains(c) => Self::Punctuation,
            Some(_) => Self::Other,
        }
    }
}

pub fn write_line(line: &Line, place: LineContext) -> String {
    let mut out = String::new();
    let layers = [Layer::Link, Layer::Strike, Layer::Emphasis, Layer::Script];
    write_layers(&mut out, &line.spans, &layers, place, Neighbour::Edge);
    // A table is cut into cells before anything else is read, code and addresses included.
    if place == LineContext::Cell { out.replace('|', "\\|") } else { out }
}

impl Layer {
    /// The Markdown mark for a style, and the tags that serve where the mark can't.
    fn marks(self, style: &Style) -> Option<(&'static str, &'static str, &'static str)> {
        match self {
            Self::Link => style.link.is_some().then_some(("", "[", "]")),
            Self::Strike => style.struck.then_some(("~~", "<del>", "</del>")),
            Self::Emphasis => match (style.bold, style.italic) {
                (true, true) => Some(("***", "<b><i>", "</i></b>")),
                (true, false) => Some(("**", "<b>", "</b>")),
                (false, true) => Some(("*", "<i>", "</i>")),
                (false, false) => None,
            },
            Self::Script => match style.script? {
                "sup" => Some(("", "<sup>", "</sup>")),
                _ => Some(("", "<sub>", "</sub>")),
            },
        }
    }
}

fn write_layers(
    out: &mut String,
    spans: &[Span],
    layers: &[Layer],
    place: LineContext,
    end: Neighbour,
) {
    let Some((&layer, inner_layers)) = layers.split_first() else {
        for (index, span) in spans.iter().enumerate() {
            write_span(out, span, place, spans.get(index + 1).map_or(end, first_of));
        }
        return;
    };
    let mut after_mark = false;
    let mut rest = spans;
    for group in spans.chunk_by(|one, other| {
        one.style.link == other.style.link && layer.marks(&one.style) == layer.marks(&other.style)
    }) {
        rest = &rest[group.len()..];
        let next = rest.first().map_or(end, first_of);
        let style = &group[0].style;
        let Some((mark, open, close)) = layer.marks(style) else {
            write_layers(out, group, inner_layers, place, next);
            after_mark = false;
            continue;
        };
        let mut inner = String::new();
        write_layers(&mut inner, group, inner_layers, place, Neighbour::Punctuation);
        let holds = |inside: Option<char>, outside: Neighbour| {
            inside.is_some_and(char::is_alphanumeric) || outside != Neighbour::Other
        };
        // Two marks that touch would be read as one.
        after_mark = !mark.is_empty()
            && !after_mark
            && holds(inner.chars().next(), Neighbour::of(out.chars().next_back()))
            && holds(inner.chars().next_back(), next);
        match (layer, &style.link) {
            (Layer::Link, Some(address)) => write_link(out, &inner, group, address),
            _ if after_mark => out.extend([mark, &inner, mark]),
            _ => out.extend([open, &inner, close]),
        }
    }
}

/// What a span starts with once written.
fn first_of(span: &Span) -> Neighbour {
    match &span.inline {
        Inline::Text(text) if text.starts_with(' ') && !span.style.code => Neighbour::Space,
        Inline::Text(text) if span.style == Style::default() => Neighbour::of(text.chars().next()),
        // The span may share its styles with the one before, and so start with no mark.
        Inline::Text(_) if !span.style.code => Neighbour::Other,
        _ => Neighbour::Punctuation,
    }
}

fn write_link(out: &mut String, label: &str, spans: &[Span], address: &str) {
    let shows_address = matches!(spans, [Span { inline: Inline::Text(text), style }]
        if text == address && *style == Style { link: style.link.clone(), ..Style::default() });
    if shows_address && address.starts_with("http") && !address.contains(['|', '\\', '`', ';']) {
        out.extend(["<", address, ">"]);
    } else {
        // After an exclamation mark, a link would be an image.
        if out.ends_with('!') {
            out.insert(out.len() - 1, '\\');
        }
        out.extend(["[", label, "]("]);
        escape::push_address(out, address);
        out.push(')');
    }
}

fn write_span(out: &mut String, span: &Span, place: LineContext, next: Neighbour) {
    match &span.inline {
        Inline::Text(code) if span.style.code => {
            // Backticks don't guard a cell's end, nor a link from being read as a definition.
            let breaks_out = place == LineContext::Cell && code.contains("\\|")
                || span.style.link.is_some() && code.contains("]:");
            write_code(out, code, breaks_out);
        }
        Inline::Text(text) => {
            escape::push_text(out, text, !matches!(next, Neighbour::Edge | Neighbour::Space));
        }
        Inline::Image { text, address } => {
            out.push_str("![");
            escape::push_text(out, text, false);
            out.push_str("](");
            escape::push_address(out, address);
            out.push(')');
        }
        Inline::Tick(ticked) => out.push_str(if *ticked { "[x]" } else { "[ ]" }),
        Inline::Break if place == LineContext::Paragraph => out.push_str("  \n"),
        Inline::Break => out.push_str("<br>"),
    }
}

fn write_code(out: &mut String, code: &str, as_html: bool) {
    if as_html {
        out.push_str("<code>");
        escape::push_text(out, code, true);
        out.push_str("</code>");
        return;
    }
    let fence = escape::fence(code, 1);
    // A reader takes one space off each end.
    let is_padded = code.starts_with('`') || code.ends_with(['`', ' ']);
    let pad = if is_padded { " " } else { "" };
    out.extend([&fence, pad, code, pad, &fence]);
}
