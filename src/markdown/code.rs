//! Reads preformatted text.

use super::document::{Block, printable};
use super::element::Element;
use super::page::{NodeId, PageTree};

/// Lines of code that a style, and not a `pre`, keeps as they are.
pub fn is_styled_as_code(page: &PageTree, id: NodeId, element: &Element) -> bool {
    let wraps = element.is_styled("white-space", &["pre-"]);
    element.is_styled("white-space", &["pre"])
        && (element.tag() == "code" || !wraps)
        && page.text_within(id).any(|text| text.contains('\n'))
}

/// None if it is blank.
pub fn code_block(page: &PageTree, pre: NodeId) -> Option<Block> {
    let mut text = String::new();
    push_contents(page, pre, &mut text);
    (!text.trim().is_empty()).then(|| Block::Code { language: language(page, pre), text })
}

/// The code of a table that only puts line numbers beside it, as code hosts and highlighters do.
pub fn numbered_code(page: &PageTree, table: NodeId, rows: &[Vec<NodeId>]) -> Option<Block> {
    let (mut text, mut holder) = (String::new(), table);
    for row in rows {
        let (&cell, margin) = row.split_last()?;
        let is_figure = |c: char| c.is_ascii_digit() || c.is_whitespace();
        let has_words = |&id: &NodeId| page.text_within(id).any(|it| !it.chars().all(is_figure));
        // With two it is a diff, whose lines don't follow each other.
        let numbers = margin.iter().filter(|&&id| page.elements_within(id).any(is_line_number));
        if numbers.count() != 1 || margin.iter().any(has_words) {
            return None;
        }
        let mut holders = page.subtree(cell).filter(|&id| matches!(page.tag(id), "pre" | "code"));
        let has_all = |&id: &NodeId| {
            page.subtree(cell).all(|it| page.subtree(id).contains(&it) || !has_own_text(page, it))
        };
        holder = holders.next().filter(has_all).unwrap_or(cell);
        let start = text.len();
        push_contents(page, holder, &mut text);
        if !text[start..].ends_with('\n') {
            text.push('\n');
        }
    }
    (!text.trim().is_empty()).then(|| Block::Code { language: language(page, holder), text })
}

fn has_own_text(page: &PageTree, id: NodeId) -> bool {
    !page.text(id).trim().is_empty()
}

fn push_contents(page: &PageTree, parent: NodeId, text: &mut String) {
    let end_line = |text: &mut String| {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
    };
    for id in page.children(parent) {
        match page.element(id) {
            None => text.push_str(&printable(page.text(id))),
            Some(element) if element.tag() == "br" => text.push('\n'),
            Some(element) if is_beside_code(element) => {}
            // Some highlighters make a block of each line.
            Some(element) if element.is_block() => {
                end_line(text);
                push_contents(page, id, text);
                end_line(text);
            }
            Some(_) => push_contents(page, id, text),
        }
    }
}

/// A button that copies the code, or a line's number.
fn is_beside_code(element: &Element) -> bool {
    element.tag() == "button" || element.has("data-nosnippet") || has_line_number_class(element)
}

fn is_line_number(element: &Element) -> bool {
    element.has("data-line-number") || has_line_number_class(element)
}

fn has_line_number_class(element: &Element) -> bool {
    element.classes().any(|class| matches!(class, "lineno" | "linenos" | "line-number"))
}

/// Highlighters name the language on the `code`, on the `pre`, or on a wrapper or two around it.
fn language(page: &PageTree, pre: NodeId) -> String {
    let code = page.children(pre).find(|&child| page.tag(child) == "code");
    let places = code.into_iter().chain([pre]).chain(page.ancestors(pre).take(2));
    let name = places.filter_map(|id| page.element(id)).find_map(|element| {
        let prefixes = ["language-", "lang-", "highlight-source-", "highlight-"];
        let named = |class| prefixes.iter().find_map(|prefix| str::strip_prefix(class, prefix));
        let stated = element.get("data-language").or(element.get("data-lang"));
        // Others give the bare name as the first class, before one of their own.
        let bare = || {
            let is_marked = |class| matches!(class, "hljs" | "rust-example-rendered");
            element.classes().skip(1).any(is_marked).then(|| element.classes().next())?
        };
        stated.or_else(|| element.classes().find_map(named)).or_else(bare)
    });
    let is_name = |name: &&str| {
        !matches!(*name, "default" | "none")
            && name.len() <= 32
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_.".contains(c))
    };
    name.filter(is_name).unwrap_or_default().to_owned()
}
