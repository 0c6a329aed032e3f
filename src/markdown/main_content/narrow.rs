//! Closes in on the part of a page that holds nearly all that it says.

use super::super::element::Element;
use super::super::page::{NodeId, PageTree, ROOT};
use super::hints::PageKind;
use super::measure::Measured;

pub fn narrowed<'a>(page: &Measured<'a>) -> PageTree<'a> {
    // The more surely a tag means content, the less of the page it has to hold.
    let main = innermost(page, ROOT, 0.35, |_, element| element.is_main());
    let article =
        innermost(page, main, 0.45, |id, it| it.tag() == "article" && page.holds_title(id));
    let root = innermost(page, article, 0.93, |id, it| {
        matches!(it.tag(), "div" | "section" | "td") && !goes_on(page, article, id)
    });
    let mut kept = page.subtree(root);
    // One long post is not the whole of a thread.
    if page.kind != PageKind::Thread
        && let Some(body) = running_text(page, root)
    {
        let part = page.amount(body).worth() / page.amount(root).worth();
        // What follows an article is seldom part of it. What comes before may be its summary.
        if part > 0.55 {
            kept.end = page.subtree(body).end;
        }
        if part > 0.75 {
            kept.start = body;
        }
    }
    page.only(|id| kept.contains(&id))
}

/// What stands above the title without a sentence is a trail, a label or an offer.
pub fn from_the_title<'a>(page: &Measured<'a>) -> PageTree<'a> {
    let title = page.title.unwrap_or(ROOT);
    let texts = (ROOT + 1..title).filter(|&id| page.element(id).is_none());
    let above: f32 = texts.map(|id| page.amount(id).all()).sum();
    let is_scraps = above < 0.3 * page.amount(ROOT).all()
        && !(ROOT + 1..title).any(|id| page.is_prose(id) || page.tag(id) == "pre");
    page.only(|id| id >= title || !is_scraps)
}

/// The last element that `fits` and has more than this part of the root's worth, else the root.
fn innermost(
    page: &Measured,
    root: NodeId,
    part: f32,
    fits: impl Fn(NodeId, &Element) -> bool,
) -> NodeId {
    let least = part * page.amount(root).worth();
    let mut large = page.subtree(root).rev().filter(|&id| page.amount(id).worth() > least);
    large.find(|&id| page.element(id).is_some_and(|element| fits(id, element))).unwrap_or(root)
}

/// The element with the most paragraphs of its own, unless it is only one part of the text.
fn running_text(page: &Measured, root: NodeId) -> Option<NodeId> {
    let candidates = page.subtree(root).map(|id| (id, page.own_prose(id)));
    let (body, _) =
        candidates.filter(|&(_, prose)| prose > 1000.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
    (!goes_on(page, root, body)).then_some(body)
}

/// Whether the root has more of the same outside a part. Chapters are marked up alike, as are the
/// posts of a thread, and code is never furniture.
fn goes_on(page: &Measured, root: NodeId, part: NodeId) -> bool {
    let Some(element) = page.element(part) else { return false };
    let is_alike = |other: &Element| {
        other.tag() == element.tag()
            && other.get("class") == element.get("class")
            && (other.has("class") || other.tag() != "div")
    };
    page.subtree(root).any(|id| {
        let is_apart = !page.subtree(part).contains(&id) && !page.subtree(id).contains(&part);
        let is_twin = || page.amount(id).prose > 0.0 && page.element(id).is_some_and(is_alike);
        is_apart && (page.tag(id) == "pre" || is_twin())
    })
}
