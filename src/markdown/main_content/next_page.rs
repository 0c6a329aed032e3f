//! Finds the link to a list's next page. Without it, the first page would pass for the whole list.

use super::super::element::Element;
use super::super::embedded::label;
use super::super::page::{NodeId, PageTree, ROOT};
use super::names::Name;

const PAGERS: &[&str] = &["pager", "pagination", "paginator", "paging"];
/// More characters than this are the title of another article.
const LONGEST_LABEL: usize = 20;

pub fn next_page_link(page: &PageTree) -> Option<NodeId> {
    page.subtree(ROOT).find(|&id| page.element(id).is_some_and(|it| leads_on(page, id, it)))
}

fn leads_on(page: &PageTree, id: NodeId, link: &Element) -> bool {
    let Some(address) = link.get("href").filter(|_| link.is_link()) else { return false };
    let is_pager = |id| {
        let label = page.element(id).and_then(label).unwrap_or_default();
        Name::of(page, id).has_any(PAGERS) || label.eq_ignore_ascii_case("pagination")
    };
    let is_declared = link.get("rel") == Some("next");
    if !is_declared && !page.ancestors(id).take(4).any(is_pager) {
        return false;
    }
    let text: String = page.text_within(id).map(str::trim).collect();
    let (words, name) = (label(link).unwrap_or(&text).to_lowercase(), Name::of(page, id));
    let says_next =
        words.split(|c: char| !c.is_alphabetic()).any(|it| it == "next" || it == "older")
            || name.has_any(&["next"]) && !name.has_any(&["prev", "previous"]);
    (is_declared || says_next)
        && text.chars().count() <= LONGEST_LABEL
        && !["#", "javascript:"].iter().any(|start| address.starts_with(start))
}
