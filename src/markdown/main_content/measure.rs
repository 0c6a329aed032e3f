//! How much text each part of a page has, and of what kind.

use std::ops::Deref;

use super::super::element::Element;
use super::super::page::{NodeId, PageTree, ROOT};
use super::hints::PageKind;

/// The least text, outside links, that makes a paragraph prose.
const SENTENCE: f32 = 60.0;

/// Bytes of text without spaces. Bytes suit all scripts, as those with longer characters say more
/// with each.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    /// In paragraphs long enough to be sentences, their links included.
    pub prose: f32,
    /// In other links.
    pub links: f32,
    /// The rest: headings, labels, prices.
    pub phrases: f32,
}

impl Amount {
    pub fn all(self) -> f32 {
        self.prose + self.links + self.phrases
    }

    /// How much it says. A link mostly points to what is said elsewhere.
    pub fn worth(self) -> f32 {
        self.prose + 0.6 * self.phrases + 0.1 * self.links
    }

    fn add(&mut self, other: Self) {
        self.prose += other.prose;
        self.links += other.links;
        self.phrases += other.phrases;
    }
}

/// A page with the amount of text in each node.
pub struct Measured<'a> {
    page: PageTree<'a>,
    amounts: Vec<Amount>,
    /// The first `h1` that has text.
    pub title: Option<NodeId>,
    pub kind: PageKind,
}

impl<'a> Measured<'a> {
    pub fn new(page: PageTree<'a>, kind: PageKind) -> Self {
        let nodes = page.subtree(ROOT);
        let mut amounts = vec![Amount::default(); nodes.len()];
        // Each node's paragraph, which is the nearest block, and whether it is in a link.
        let mut places = vec![(ROOT, false); nodes.len()];
        let mut paragraphs = amounts.clone();
        for id in nodes.clone() {
            let (paragraph, in_link) = places[page.parent(id)];
            if let Some(element) = page.element(id) {
                let paragraph = if element.is_block() { id } else { paragraph };
                places[id] = (paragraph, in_link || element.is_link());
                continue;
            }
            places[id] = (paragraph, in_link);
            let bytes = page.text(id).bytes().filter(|byte| !byte.is_ascii_whitespace()).count();
            *(if in_link { &mut amounts[id].links } else { &mut amounts[id].phrases }) =
                bytes as f32;
            paragraphs[paragraph].add(amounts[id]);
        }
        for id in nodes.clone().skip(1).rev() {
            let Amount { links, phrases, .. } = paragraphs[places[id].0];
            if page.element(id).is_none() && phrases >= SENTENCE && phrases > links {
                amounts[id] = Amount { prose: amounts[id].all(), ..Amount::default() };
            }
            let amount = amounts[id];
            amounts[page.parent(id)].add(amount);
        }
        let title = nodes.into_iter().find(|&id| page.tag(id) == "h1" && amounts[id].all() > 0.0);
        Self { page, amounts, title, kind }
    }

    pub fn into_tree(self) -> PageTree<'a> {
        self.page
    }

    pub fn amount(&self, id: NodeId) -> Amount {
        self.amounts[id]
    }

    /// Whether a node is a run of text in a sentence.
    pub fn is_prose(&self, id: NodeId) -> bool {
        self.element(id).is_none() && self.amounts[id].prose > 0.0
    }

    /// The prose in an element's own paragraphs, and not in its boxes.
    pub fn own_prose(&self, id: NodeId) -> f32 {
        let is_text =
            |&id: &NodeId| matches!(self.tag(id), "" | "p" | "ul" | "ol" | "blockquote" | "pre");
        self.children(id).filter(is_text).map(|id| self.amounts[id].prose).sum()
    }

    /// A node's part of the whole page's worth.
    pub fn share(&self, id: NodeId) -> f32 {
        self.amounts[id].worth() / self.amounts[ROOT].worth().max(1.0)
    }

    pub fn holds_title(&self, id: NodeId) -> bool {
        self.title.is_some_and(|title| self.subtree(id).contains(&title))
    }

    /// The outermost elements that `matches` accepts. Code is never looked into.
    pub fn find(&self, mut matches: impl FnMut(NodeId, &Element) -> bool) -> Vec<NodeId> {
        let (mut found, mut id) = (Vec::new(), ROOT);
        while id < self.amounts.len() {
            let element = self.element(id).filter(|it| !matches!(it.tag(), "html" | "body"));
            let is_match = element.is_some_and(|element| matches(id, element));
            found.extend(is_match.then_some(id));
            let is_done = is_match || matches!(self.tag(id), "pre" | "code");
            id = if is_done { self.subtree(id).end } else { id + 1 };
        }
        found
    }

    /// Whether there is such a tag around a node.
    pub fn is_inside(&self, id: NodeId, tags: &[&str]) -> bool {
        self.ancestors(id).any(|id| tags.contains(&self.tag(id)))
    }

    pub fn holds(&self, id: NodeId, tags: &[&str]) -> bool {
        self.elements_within(id).any(|element| tags.contains(&element.tag()))
    }

    /// What is left without some nodes, none of which holds another.
    pub fn amount_without(&self, parts: &[NodeId]) -> Amount {
        let mut gone = Amount::default();
        parts.iter().for_each(|&id| gone.add(self.amounts[id]));
        let Amount { prose, links, phrases } = self.amounts[ROOT];
        Amount {
            prose: prose - gone.prose,
            links: links - gone.links,
            phrases: phrases - gone.phrases,
        }
    }

    /// The page without some nodes. Its title stays in any case.
    pub fn without(&self, parts: &[NodeId]) -> PageTree<'a> {
        let mut kept = vec![true; self.amounts.len()];
        for &id in parts {
            kept[self.subtree(id)].fill(false);
            // A cell is only emptied, or the later ones would move under the wrong headers.
            kept[id] = matches!(self.tag(id), "td" | "th");
        }
        self.only(|id| kept[id])
    }

    /// The nodes that `keeps` accepts, and the title.
    pub fn only(&self, keeps: impl Fn(NodeId) -> bool) -> PageTree<'a> {
        let lost_title = self.title.filter(|&title| !keeps(title));
        let title = lost_title.map_or(0..0, |title| self.subtree(title));
        self.filtered(|id| keeps(id) || title.contains(&id))
    }
}

impl<'a> Deref for Measured<'a> {
    type Target = PageTree<'a>;

    fn deref(&self) -> &PageTree<'a> {
        &self.page
    }
}
