//! Finds the link to a list's next page. Without it, the first page would pass for the whole list.

use super::super::embedded::label;
use super::super::page::{NodeId, PageTree, ROOT};
use super::names::Name;

const PAGERS: &[&str] = &["pager", "pagination", "paginator", "paging"];
/// More than this is the title of another article.
const LONGEST_LABEL: usize = 20;

pub fn next_page_link(page: &PageTree) -> Option<NodeId> {
    page.subtree(ROOT).find(|&id| {
        let Some(link) = page.element(id).filter(|it| it.is_link()) else { return false };
        let text: String = page.text_within(id).map(str::trim).collect();
        let says_next = || {
            let words = label(link).unwrap_or(&text).to_ascii_lowercase();
            words.contains("next")
                || words.contains("older")
                || Name::of(page, id).has_any(&["next"])
        };
        let is_pager = |id| {
            let label = page.element(id).and_then(label).unwrap_or_default();
            Name::of(page, id).has_any(PAGERS) || label.eq_ignore_ascii_case("pagination")
        };
        text.len() <= LONGEST_LABEL
            && (link.get("rel") == Some("next")
                || says_next() && page.ancestors(id).take(4).any(is_pager))
    })
}
