//! The words with which a page's author named an element.

use super::super::element::Element;
use super::super::page::{NodeId, PageTree};

/// The words of an element's classes, its id and its custom tag.
pub struct Name<'a>(Vec<&'a [u8]>);

impl<'a> Name<'a> {
    pub fn of(page: &PageTree<'a>, id: NodeId) -> Self {
        let Some(element) = page.element(id) else { return Self(Vec::new()) };

        let own_id = element.get("id").filter(|_| !is_anchor(page, id));
        let custom_tag = Some(element.tag()).filter(|tag| tag.contains('-'));
        let mut name = Self::of_classes(element);
        name.0.extend(own_id.into_iter().chain(custom_tag).flat_map(words));
        name
    }

    pub fn of_classes(element: &'a Element) -> Self {
        Self(element.classes().filter(|class| !is_modifier(class)).flat_map(words).collect())
    }

    pub fn has_any(&self, wanted: &[&str]) -> bool {
        self.0.iter().any(|word| wanted.iter().any(|it| it.as_bytes().eq_ignore_ascii_case(word)))
    }

    pub fn has_pair(&self, first: &str, second: &str) -> bool {
        self.0.windows(2).any(|pair| {
            pair[0].eq_ignore_ascii_case(first.as_bytes())
                && pair[1].eq_ignore_ascii_case(second.as_bytes())
        })
    }
}

/// Splits `mainNav__item-2` into `main`, `Nav` and `item`.
fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    name.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).flat_map(|part| {
        part.chunk_by(|one, next| one.is_ascii_uppercase() || next.is_ascii_lowercase())
    })
}

/// A class that tells of a state, a topic or a style, and not of what the element is.
fn is_modifier(class: &str) -> bool {
    let prefixes = ["has-", "is-", "no-", "with-", "tag-", "category-"];
    class.contains([':', '[']) || prefixes.iter().any(|prefix| class.starts_with(prefix))
}

/// Whether an element's id is there to be linked to. That is made from the text's own words, so a
/// chapter on cookies would pass for a cookie banner.
fn is_anchor(page: &PageTree, id: NodeId) -> bool {
    let is_heading = |id| page.element(id).and_then(Element::heading_level).is_some();
    matches!(page.tag(id), "dt" | "p" | "li" | "tr" | "span" | "a")
        || is_heading(id)
        || page.children(id).find(|&child| page.has_text(child)).is_some_and(is_heading)
}
