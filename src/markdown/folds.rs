//! The panels of tabs and accordions. Like a closed `details`, they are hidden only until a click.

use std::collections::HashSet;

use super::dom::DomNode;
use super::element::Element;

const NAMES: &[&str] = &["accordion", "collapse", "collapsible", "expander", "tab", "tabs"];

pub struct Folds<'a> {
    /// The ids of what the page's controls unfold.
    controlled: HashSet<&'a str>,
}

impl<'a> Folds<'a> {
    pub fn new(dom: &'a [DomNode]) -> Self {
        let controls = dom.iter().filter_map(DomNode::element);
        let controls = controls.filter(|it| it.has("aria-expanded") && !it.has("aria-haspopup"));
        Self { controlled: controls.filter_map(|it| it.get("aria-controls")).collect() }
    }

    pub fn contains(&self, element: &Element) -> bool {
        let mut words = element.classes().flat_map(|class| class.split(['-', '_']));
        matches!(element.tag(), "div" | "section" | "dd")
            && (element.get("role") == Some("tabpanel")
                || element.get("id").is_some_and(|id| self.controlled.contains(id))
                || words.any(|word| NAMES.iter().any(|name| word.eq_ignore_ascii_case(name))))
    }
}
