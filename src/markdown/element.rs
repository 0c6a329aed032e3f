//! An HTML element, and what its name and attributes say of how it is shown.

use html5ever::{Attribute, QualName, local_name};

use super::limits::MAX_CLASS_BYTES;

pub struct Element {
    pub name: QualName,
    attributes: Vec<Attribute>,
    // Each pass over a page asks these of every element.
    has_style: bool,
    is_block: bool,
    is_link: bool,
}

impl Element {
    pub fn new(name: QualName, attributes: Vec<Attribute>) -> Self {
        let has = |wanted| attributes.iter().any(|it| it.name.local == wanted);
        let has_style = has(local_name!("style"));
        let is_link = name.local == local_name!("a") && has(local_name!("href"));
        let mut element = Self { name, attributes, has_style, is_block: false, is_link };
        element.is_block =
            is_block_tag(element.tag()) || element.is_styled("display", &["block", "flex", "grid"]);
        element
    }

    pub fn tag(&self) -> &str {
        &self.name.local
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&str> {
        attribute(&self.attributes, name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.trim().parse().ok()
    }

    pub fn classes(&self) -> impl Iterator<Item = &str> {
        let classes = self.get("class").unwrap_or_default();
        let end = (MAX_CLASS_BYTES..classes.len()).find(|&end| classes.is_char_boundary(end));
        classes[..end.unwrap_or(classes.len())].split_ascii_whitespace()
    }

    /// Whether the `style` attribute gives a property a value that starts with one of these.
    pub fn is_styled(&self, property: &str, values: &[&str]) -> bool {
        let Some(style) = self.has_style.then(|| self.get("style")).flatten() else { return false };
        let mut declarations = style.rsplit(';').filter_map(|text| text.split_once(':'));
        let found = declarations.find(|(name, _)| name.trim().eq_ignore_ascii_case(property));
        found.is_some_and(|(_, value)| {
            let value = value.trim().to_ascii_lowercase();
            values.iter().any(|wanted| value.starts_with(wanted))
        })
    }

    pub fn heading_level(&self) -> Option<usize> {
        match self.tag().as_bytes() {
            [b'h', digit @ b'1'..=b'6'] => Some(usize::from(digit - b'0')),
            _ => None,
        }
    }

    pub fn is_link(&self) -> bool {
        self.is_link
    }

    pub fn is_main(&self) -> bool {
        self.tag() == "main" || self.get("role") == Some("main")
    }

    pub fn is_linked_data(&self) -> bool {
        self.tag() == "script" && self.get("type") == Some("application/ld+json")
    }

    pub fn is_block(&self) -> bool {
        self.is_block
    }

    pub fn is_hidden(&self) -> bool {
        match self.tag() {
            // A page hides itself whole only until it has loaded.
            "html" | "body" => false,
            "head" | "title" | "script" | "style" | "template" | "datalist" | "noembed"
            | "noframes" | "rp" | "desc" | "defs" | "symbol" | "metadata" | "annotation"
            | "annotation-xml" => true,
            "dialog" if !self.has("open") => true,
            _ => {
                self.get("hidden").is_some_and(|how| how != "until-found")
                    || self.is_styled("display", &["none"])
                    || self.is_styled("visibility", &["hidden", "collapse"])
            }
        }
    }
}

#[inline]
pub fn attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a str> {
    attributes.iter().find(|attribute| &*attribute.name.local == name).map(|found| &*found.value)
}

#[rustfmt::skip]
pub fn is_block_tag(tag: &str) -> bool {
    matches!(
        tag,
        "address" | "article" | "aside" | "blockquote" | "body" | "caption" | "center" | "dd"
        | "details" | "dialog" | "dir" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure"
        | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header" | "hgroup" | "hr"
        | "html" | "legend" | "li" | "listing" | "main" | "menu" | "nav" | "ol" | "p" | "plaintext"
        | "pre" | "search" | "section" | "summary" | "table" | "tbody" | "td" | "tfoot" | "th"
        | "thead" | "tr" | "ul" | "xmp"
    )
}
