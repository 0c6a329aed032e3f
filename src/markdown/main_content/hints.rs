//! What a page tells search engines about itself: schema.org types, Open Graph and its address.

use serde_json::Value;

use super::super::dom::{Content, DomNode};
use super::super::element::Element;

/// Parts of an address, between its dots and slashes, that mean a forum.
#[rustfmt::skip]
const FORUMS: &[&str] = &[
    "discuss", "discussion", "discussions", "forum", "forums", "showthread", "thread", "threads",
    "viewtopic",
];

/// When a page claims to be of several kinds, the later one here wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    #[default]
    Other,
    Product,
    Thread,
}

#[derive(Default)]
pub struct Hints {
    pub kind: Kind,
    descriptions: Vec<String>,
}

impl Hints {
    pub fn new(dom: &[DomNode]) -> Self {
        let mut hints = Self::default();
        for node in dom {
            let Some(element) = node.element() else { continue };
            hints.kind = hints.kind.max(kind_of_element(element));
            if element.is_linked_data()
                && let [child] = node.children[..]
                && let Content::Text(json) = &dom[child].content
            {
                hints.read(&serde_json::from_str(json).unwrap_or_default());
            }
        }
        hints.descriptions.dedup();
        hints
    }

    /// The HTML that describes the page's product. A listing has several, and so none.
    pub fn description(&self) -> Option<&str> {
        let [description] = &self.descriptions[..] else { return None };
        Some(description)
    }

    /// Only the outermost things count. A nested product is one that the page mentions.
    fn read(&mut self, data: &Value) {
        if let Some(things) = data.as_array().or(data["@graph"].as_array()) {
            return things.iter().for_each(|thing| self.read(thing));
        }
        // A firm calls itself a product to get stars in search results, but offers no price.
        let is_for_sale = !data["offers"].is_null() || !data["hasVariant"].is_null();
        match data["@type"].as_str().or(data["@type"][0].as_str()) {
            Some("Product" | "ProductGroup") if is_for_sale => {
                self.kind = self.kind.max(Kind::Product);
                self.descriptions.extend(data["description"].as_str().map(String::from));
            }
            Some(name) if is_thread_type(name) => self.kind = Kind::Thread,
            _ => {}
        }
    }
}

fn kind_of_element(element: &Element) -> Kind {
    let says = |name, value| element.get(name) == Some(value);
    let address =
        element.get("href").filter(|_| element.tag() == "link" && says("rel", "canonical"));
    let item_type = element.get("itemtype").and_then(|address| address.rsplit('/').next());
    if item_type.is_some_and(is_thread_type)
        || address.is_some_and(|it| it.split(['/', '.']).any(|part| FORUMS.contains(&part)))
    {
        Kind::Thread
    } else if says("property", "og:type") && says("content", "product") {
        Kind::Product
    } else {
        Kind::Other
    }
}

fn is_thread_type(name: &str) -> bool {
    matches!(name, "DiscussionForumPosting" | "QAPage")
}
