//! What an element means for the text inside it.

use std::rc::Rc;

use super::document::Style;
use super::element::Element;
use super::page::{NodeId, PageTree};

/// All that text inherits from the elements around it.
#[derive(Clone, Default)]
pub struct Context {
    pub style: Style,
    /// The address of the card that this is in, for its heading.
    pub heading_link: Option<Rc<str>>,
    pub is_heading: bool,
    /// Blocks are run together, since a link can't hold them.
    pub is_one_line: bool,
    pub keeps_newlines: bool,
    pub in_noscript: bool,
    /// The lists, quotes and tables around this.
    pub indents: usize,
}

impl Context {
    pub fn inside(&self, page: &PageTree, id: NodeId, element: &Element) -> Self {
        let mut inner = self.clone();
        let style = &mut inner.style;
        // A footnote's mark is set apart by its link already.
        let has_link =
            || self.style.link.is_some() || page.elements_within(id).any(Element::is_link);
        match element.tag() {
            "b" | "strong" => style.bold = !self.is_heading,
            "i" | "em" | "cite" | "dfn" | "var" => style.italic |= !self.style.code,
            "s" | "del" | "strike" => style.struck = true,
            "code" | "kbd" | "samp" | "tt" => style.code = true,
            "sup" if !has_link() => style.script = Some("sup"),
            "sub" => style.script = Some("sub"),
            "textarea" => inner.keeps_newlines = true,
            "noscript" => inner.in_noscript = true,
            _ if element.heading_level().is_some() => {
                inner.is_heading = true;
                style.link = inner.heading_link.take().or(style.link.take());
            }
            _ => {}
        }
        style.struck |= ["text-decoration", "text-decoration-line"]
            .iter()
            .any(|property| element.is_styled(property, &["line-through"]));
        inner.keeps_newlines |= element.is_styled("white-space", &["pre", "break-spaces"]);
        inner
    }
}

/// A link around a heading and more. Its address is written once, on the heading.
pub fn is_card(page: &PageTree, link: NodeId) -> bool {
    page.subtree(link).any(|id| {
        page.element(id).is_some_and(|element| element.heading_level().is_some())
            && page.has_text(id)
    })
}

/// A link to the very place where it stands: a `¶` or an icon, or a heading's own words.
pub fn is_permalink(page: &PageTree, id: NodeId, link: &Element) -> bool {
    let Some(fragment) = link.get("href").and_then(|href| href.strip_prefix('#')) else {
        return false;
    };
    let is_sign =
        |text: &str| text.chars().all(|c| c.is_whitespace() || "¶§#🔗\u{200b}".contains(c));
    let has_image = page.elements_within(id).any(|element| element.tag() == "img");
    let parent = page.element(page.parent(id));
    let is_own_heading = parent.is_some_and(|parent| {
        parent.heading_level().is_some()
            && [parent.get("id"), link.get("id")].contains(&Some(fragment))
    });
    is_own_heading || !has_image && page.text_within(id).all(is_sign)
}
