//! A shop that draws its pages by script still describes the product for search engines.

use std::collections::HashSet;

use super::super::dom::DomNode;
use super::super::page::{Page, ROOT};
use super::super::parse::parse;
use super::hints::Hints;

/// The product's description, if the page lacks most of its words.
pub fn missing_description(page: &Page, hints: &Hints) -> Option<Vec<DomNode>> {
    let description = parse(hints.description()?).ok()?;
    let (shown, described) = (words(page), words(&Page::new(&description)));
    (2 * described.difference(&shown).count() > described.len()).then_some(description)
}

fn words(page: &Page) -> HashSet<String> {
    let words =
        page.text_within(ROOT).flat_map(|text| text.split(|it: char| !it.is_alphanumeric()));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
