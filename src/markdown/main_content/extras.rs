//! Takes away what comes along with the content: comments, pointers to other pages, and repeats.
//! Comments and links may be the content themselves, so they go only if enough would be left.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::super::document::collapsed;
use super::super::element::Element;
use super::super::page::{NodeId, PageTree, ROOT};
use super::hints::PageKind;
use super::measure::Measured;
use super::names::Name;

/// How the headings of boxes that lead elsewhere begin.
#[rustfmt::skip]
const ANNOUNCEMENTS: &[&str] = &[
    "about the author", "customer reviews", "customers also", "frequently bought", "keep reading",
    "latest posts", "leave a", "more from", "more like", "more stories", "most popular",
    "most read", "on this page", "popular", "read next", "recent articles", "recent posts",
    "recently viewed", "recommended", "related", "share this", "sign up", "similar", "subscribe",
    "table of contents", "trending", "up next", "you may also", "you might also",
];

pub fn without_comments<'a>(page: &Measured<'a>) -> PageTree<'a> {
    let comments = page.find(|id, element| {
        element.is_block()
            && Name::of(page, id).has_any(&["comment", "comments", "reviews"])
            && !page.holds(id, &["h1"])
    });
    let Some(&first) = comments.first() else { return page.without(&[]) };
    let is_within = |names| page.ancestors(first).any(|id| Name::of(page, id).has_any(names));
    // Under a question the answers are the posts, and comments are asides on them.
    let is_thread = is_within(&["discussion", "forum", "issue", "thread"])
        || page.kind == PageKind::Thread && !is_within(&["answer", "question"]);
    // A blog sets its comments apart under this id, so there even a short post is the content.
    let is_blog = page.elements_within(ROOT).any(|element| element.get("id") == Some("comments"));
    let enough = if is_blog { 300.0 } else { 1500.0 };
    let rest = page.amount_without(&comments).prose;
    let stands_alone = rest > enough || rest > 0.7 * page.amount(ROOT).prose;
    page.without(if stands_alone && !is_thread { &comments } else { &[] })
}

/// Boxes that open with a heading such as "Related articles".
pub fn without_announced<'a>(page: &Measured<'a>) -> PageTree<'a> {
    page.without(&page.find(|id, element| {
        let amount = page.amount(id);
        // Without any link, it is a chapter that happens to have such a heading.
        element.is_block()
            && amount.links > 0.0
            && page.share(id) < 0.25
            && !page.holds_title(id)
            && is_announced(page, id) == Some(true)
            && !page.holds(id, &["pre"])
    }))
}

fn is_announced(page: &Measured, id: NodeId) -> Option<bool> {
    let text = page.subtree(id).find(|&id| !page.text(id).trim().is_empty())?;
    let heading =
        page.ancestors(text).find(|&id| page.element(id).is_some_and(Element::is_block))?;
    let size = page.amount(heading).all();
    if size > 40.0
        || size == page.amount(id).all()
        || page.is_inside(text, &["li", "td", "th", "dt"])
    {
        return None;
    }
    let words = collapsed(page.text(text)).to_lowercase();
    let mut rests = ANNOUNCEMENTS.iter().filter_map(|start| words.strip_prefix(start));
    Some(rests.any(|rest| !rest.starts_with(char::is_alphabetic)))
}

/// Boxes that are mostly links, unless the page is a listing.
pub fn without_link_lists<'a>(page: &Measured<'a>) -> PageTree<'a> {
    let lists = page.find(|id, element| {
        let amount = page.amount(id);
        matches!(element.tag(), "div" | "section")
            && amount.links > 0.6 * amount.all()
            && !page.holds_title(id)
            && !page.holds(id, &["pre", "code"])
            && !page.is_inside(id, &["li", "td", "th", "dd", "summary"])
    });
    let rest = page.amount_without(&lists);
    let stands_alone = rest.all() > 0.8 * page.amount(ROOT).all() && rest.prose > 300.0;
    // In a thread such a box is an author's name, or a reply that is only a link.
    page.without(if stands_alone && page.kind != PageKind::Thread { &lists } else { &[] })
}

/// A page often has a part twice, for wide and narrow screens, and its style sheet shows one.
pub fn without_repeats<'a>(page: &Measured<'a>) -> PageTree<'a> {
    // A manual says the same of several things on purpose.
    if page.holds(ROOT, &["pre"]) {
        return page.without(&[]);
    }
    // Running sums of the texts' hashes and sizes, so that any node's are one subtraction.
    let mut sums = vec![(0u64, 0usize)];
    for id in page.subtree(ROOT) {
        let (text, (hash, size)) = (page.text(id).trim(), sums[id]);
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let own = if text.is_empty() { 0 } else { hasher.hash_one(text) };
        sums.push((hash.wrapping_add(own), size + text.len()));
    }

    let mut last_ends = HashMap::new();
    page.without(&page.find(|id, element| {
        let end = page.subtree(id).end;
        let size = sums[end].1 - sums[id].1;
        if !element.is_block() || size <= 10 {
            return false;
        }
        let earlier = last_ends.insert(sums[end].0.wrapping_sub(sums[id].0), end);
        let Some(earlier_end) = earlier.filter(|&end| end <= id) else { return false };
        let is_adjacent = sums[earlier_end].1 == sums[id].1 && element.tag() != "li";
        (size > 100 || is_adjacent)
            && element.tag() != "blockquote"
            && !page.is_inside(id, &["blockquote", "table"])
    }))
}
