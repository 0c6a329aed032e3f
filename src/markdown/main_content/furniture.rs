//! Takes away what a site puts around every page: menus, footers, banners and controls.

use super::super::element::Element;
use super::super::page::{NodeId, PageTree};
use super::hints::PageKind;
use super::measure::Measured;
use super::names::Name;

#[rustfmt::skip]
const ROLES: &[&str] = &[
    "alertdialog", "banner", "complementary", "contentinfo", "dialog", "menu", "menubar",
    "navigation", "search", "tooltip",
];

/// Names of furniture that may speak in sentences.
#[rustfmt::skip]
const PANELS: &[&str] = &[
    "advertisement", "bio", "cart", "disclaimer", "footer", "modal", "newsletter", "popover",
    "popup", "recommendations", "recommended", "related", "sidebar", "subscribe",
];

/// Names of furniture that doesn't. On something with much to say, they mean something else.
#[rustfmt::skip]
const CONTROLS: &[&str] = &[
    "actions", "ads", "badge", "badges", "breadcrumb", "breadcrumbs", "btn", "button", "credit",
    "facet", "facets", "filter", "filters", "login", "menu", "nav", "navbar", "navigation", "pager",
    "pagination", "refinement", "refinements", "share", "sharing", "skip", "social", "sort",
    "sorting", "tags", "toc", "toolbar",
];

const CONSENT: &[&str] = &["consent", "cookie", "cookies", "gdpr"];

/// Names of an `aside` that is part of the text.
const NOTES: &[&str] =
    &["admonition", "callout", "caution", "danger", "footnote", "note", "quote", "tip", "warning"];

/// By tag and role, which are seldom wrong, unless a tag was left open around the whole page.
pub fn without_declared<'a>(page: &Measured<'a>) -> PageTree<'a> {
    page.without(&page.find(|id, element| {
        let is_declared = match element.tag() {
            "nav" | "footer" | "dialog" | "select" | "textarea" => true,
            "iframe" | "video" | "audio" => true,
            "aside" => !Name::of(page, id).has_any(NOTES),
            // A button with this much to say is a question that unfolds its answer.
            "button" => page.amount(id).all() < 25.0 && !page.is_inside(id, &["h2", "h3", "h4"]),
            "input" => !is_task_tick(page, id),
            "label" => !page.subtree(id).any(|id| is_task_tick(page, id)),
            _ => false,
        };
        let has_role = element.get("role").is_some_and(|role| ROLES.contains(&role));
        (is_declared || has_role) && page.share(id) < 0.9 && !holds_content(page, id)
    }))
}

/// By class and id. A wrapper is often named for what it makes room for, as in `content-sidebar`,
/// so a name counts only on a lesser part of the page.
pub fn without_named<'a>(page: &Measured<'a>) -> PageTree<'a> {
    // One header or byline is the page's. Many are those of a thread's posts or a listing's items.
    let bylines =
        page.find(|id, it| it.tag() == "header" || Name::of(page, id).has_any(&["byline", "meta"]));
    let bylines = if bylines.len() > 3 { Vec::new() } else { bylines };
    page.without(&page.find(|id, element| {
        let (name, amount) = (Name::of(page, id), page.amount(id));
        // No wrapper is named for these, and on a short page they may be most of the text.
        let is_sure = is_for_screen_readers(&name) || name.has_any(CONSENT);
        let is_terse = amount.prose <= 200.0 && amount.all() < 1000.0;
        let is_named = element.tag() == "form"
            || name.has_any(PANELS)
            || is_terse && (name.has_any(CONTROLS) || bylines.contains(&id))
            || is_out_of_place(page, &name, is_terse)
            || is_about_the_writer(page, id, &name);
        let is_in_sentence = !element.is_block() && amount.prose > 0.0;
        let is_furniture = match is_sure {
            true => page.share(id) < 0.7,
            false => is_named && !is_in_sentence && page.share(id) < 0.4,
        };
        is_furniture && !holds_content(page, id) && !page.holds(id, &["pre"])
    }))
}

/// Names that are furniture on one kind of page, and may be content on others.
fn is_out_of_place(page: &Measured, name: &Name, is_terse: bool) -> bool {
    match page.kind {
        PageKind::Product => {
            is_terse
                && name.has_any(&["banner", "cta", "delivery", "promo", "shipping", "wishlist"])
        }
        PageKind::Thread => {
            name.has_any(&["alert", "banner", "dropdown", "notice", "notices", "signature"])
        }
        PageKind::Other => false,
    }
}

/// A biography, but not a bare name, and a post's signature, but not a function's.
fn is_about_the_writer(page: &Measured, id: NodeId, name: &Name) -> bool {
    let is_post = |element| Name::of_classes(element).has_any(&["comment", "message", "post"]);
    let mut around = page.ancestors(id).take(8).filter_map(|id| page.element(id));
    name.has_any(&["author"]) && page.amount(id).prose > 0.0
        || name.has_any(&["signature"]) && around.any(is_post)
}

fn is_for_screen_readers(name: &Name) -> bool {
    name.has_pair("sr", "only")
        || name.has_pair("screen", "reader")
        || name.has_pair("visually", "hidden")
        || name.has_any(&["visuallyhidden", "offscreen"])
}

/// A tick that shows a state, unlike the boxes of a filter.
fn is_task_tick(page: &Measured, id: NodeId) -> bool {
    page.element(id).is_some_and(|input| {
        input.get("type") == Some("checkbox")
            && page.is_inside(id, &["li", "td"])
            && (input.has("disabled") || !page.is_inside(id, &["form", "label"]))
    })
}

fn holds_content(page: &Measured, id: NodeId) -> bool {
    page.elements_within(id).any(Element::is_main)
        || page.share(id) > 0.1 && page.holds(id, &["h1"])
}
