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
    if page.children(table).any(|id| page.tag(id) == "caption") {
        return None;
    }
    let (mut text, mut holder) = (String::new(), table);
    for row in rows {
        let (&cell, margin) = row.split_last()?;
        holder = holds_only_a_line_number(page, margin).then(|| code_in(page, cell))??;
        let start = text.len();
        push_contents(page, holder, &mut text);
        if !text[start..].ends_with('\n') {
            text.push('\n');
        }
    }
    (!text.trim().is_empty()).then(|| Block::Code { language: language(page, holder), text })
}

/// With two numbers it is a diff, whose lines don't follow each other.
fn holds_only_a_line_number(page: &PageTree, cells: &[NodeId]) -> bool {
    let (numbers, others): (Vec<NodeId>, Vec<_>) =
        cells.iter().partition(|&&id| page.elements_within(id).any(is_line_number));
    let is_figure = |c: char| c.is_ascii_digit() || c.is_whitespace();
    matches!(numbers[..], [id] if page.text_within(id).all(|text| text.chars().all(is_figure)))
        && !others.iter().any(|&id| page.has_text(id))
}

/// The element that holds all of a cell's text, if that is code.
fn code_in(page: &PageTree, cell: NodeId) -> Option<NodeId> {
    let has_all = |&code: &NodeId| {
        let mut outside = page.subtree(cell).filter(|id| !page.subtree(code).contains(id));
        outside.all(|id| page.text(id).trim().is_empty())
    };
    let marked = page.subtree(cell).find(|&id| matches!(page.tag(id), "pre" | "code"));
    let is_named = page.element(cell)?.classes().any(|class| class.ends_with("-code"));
    marked.filter(has_all).or(is_named.then_some(cell))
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
