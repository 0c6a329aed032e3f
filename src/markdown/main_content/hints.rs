//! What a page tells search engines about itself: schema.org types, Open Graph and its address.

use serde_json::Value;

use super::super::dom::{DomNode, NodeContent};
use super::super::element::Element;

/// Parts of an address, between its dots and slashes, that mean a forum.
#[rustfmt::skip]
const FORUMS: &[&str] = &[
    "discuss", "discussion", "discussions", "forum", "forums", "showthread", "thread", "threads",
    "viewtopic",
];

/// When a page claims to be of several kinds, the later one here wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum PageKind {
    #[default]
    Other,
    Product,
    Thread,
}

impl PageKind {
    pub fn of(dom: &[DomNode]) -> Self {
        let claimed_by = |node: &DomNode| {
            let element = node.element()?;
            if element.is_linked_data()
                && let [child] = node.children[..]
                && let NodeContent::Text(json) = &dom[child].content
            {
                return Some(kind_of_data(&serde_json::from_str(json).ok()?));
            }
            Some(kind_of_element(element))
        };
        dom.iter().filter_map(claimed_by).max().unwrap_or_default()
    }
}

/// Only the outermost things count. A nested product is one that the page mentions.
fn kind_of_data(data: &Value) -> PageKind {
    if let Some(things) = data.as_array().or(data["@graph"].as_array()) {
        return things.iter().map(kind_of_data).max().unwrap_or_default();
    }
    // A firm calls itself a product to get stars in search results, but offers no price.
    let is_for_sale = !data["offers"].is_null() || !data["hasVariant"].is_null();
    match data["@type"].as_str().or(data["@type"][0].as_str()) {
        Some("Product" | "ProductGroup") if is_for_sale => PageKind::Product,
        Some(name) if is_thread_type(name) => PageKind::Thread,
        _ => PageKind::Other,
    }
}

fn kind_of_element(element: &Element) -> PageKind {
    let says = |name, value| element.get(name) == Some(value);
    let address =
        element.get("href").filter(|_| element.tag() == "link" && says("rel", "canonical"));
    let item_type = element.get("itemtype").and_then(|address| address.rsplit('/').next());
    if item_type.is_some_and(is_thread_type)
        || address.is_some_and(|it| it.split(['/', '.']).any(|part| FORUMS.contains(&part)))
    {
        PageKind::Thread
    } else if says("property", "og:type") && says("content", "product") {
        PageKind::Product
    } else {
        PageKind::Other
    }
}

fn is_thread_type(name: &str) -> bool {
    matches!(name, "DiscussionForumPosting" | "QAPage")
}
