//! What a reader sees of a document: nothing hidden, and shadow trees in their hosts' places.

use std::collections::HashMap;
use std::ops::Range;

use super::dom::{DOCUMENT, DomId, DomNode, NodeContent};
use super::element::Element;
use super::folds::Folds;
use super::limits::MAX_DEPTH;

/// An index in reading order, so a node's descendants come right after it.
pub type NodeId = usize;

pub const ROOT: NodeId = 0;

pub struct PageTree<'a> {
    nodes: Vec<Node<'a>>,
}

struct Node<'a> {
    content: &'a NodeContent,
    parent: NodeId,
    /// The first node that isn't a descendant.
    end: NodeId,
}

/// A node that has yet to be placed.
#[derive(Clone, Copy)]
struct Pending {
    id: DomId,
    parent: NodeId,
    depth: usize,
    /// The host of the shadow tree that the node is written in.
    host: Option<DomId>,
}

impl<'a> PageTree<'a> {
    pub fn new(dom: &'a [DomNode]) -> Self {
        let mut nodes = Vec::new();
        // Each host's children by the name of their slot, with the host that they are written in.
        let mut slotted = HashMap::<(DomId, &str), (Vec<DomId>, Option<DomId>)>::new();
        let mut streamed = streamed_parts(dom);
        let folds = Folds::new(dom);
        let is_unseen = |element: &Element| element.is_hidden() && !folds.contains(element);
        let mut stack = vec![Pending { id: DOCUMENT, parent: ROOT, depth: 0, host: None }];
        while let Some(mut next) = stack.pop() {
            let mut node = &dom[next.id];
            let part = node.element().and_then(|it| streamed.remove(placeholder_number(it)?));
            match part {
                Some(part) => node = part,
                None if node.element().is_some_and(is_unseen) => continue,
                None => {}
            }
            if next.depth < MAX_DEPTH || node.children.is_empty() {
                let id = nodes.len();
                nodes.push(Node { content: &node.content, parent: next.parent, end: id + 1 });
                (next.parent, next.depth) = (id, next.depth + 1);
            }
            let slot = node.element().filter(|element| element.tag() == "slot");
            let assigned = slot.and_then(|slot| {
                slotted.remove(&(next.host?, slot.get("name").unwrap_or_default()))
            });
            let (children, host) = if let Some((children, host)) = &assigned {
                (children, *host)
            } else if let Some(root) = shadow_root(dom, node) {
                for &child in node.children.iter().filter(|&&child| child != root) {
                    let name = dom[child].element().and_then(|element| element.get("slot"));
                    let key = (next.id, name.unwrap_or_default());
                    slotted.entry(key).or_insert((Vec::new(), next.host)).0.push(child);
                }
                (&dom[root].children, Some(next.id))
            } else {
                (&node.children, next.host)
            };
            stack.extend(children.iter().rev().map(|&id| Pending { id, host, ..next }));
        }
        for id in (1..nodes.len()).rev() {
            let Node { parent, end, .. } = nodes[id];
            nodes[parent].end = nodes[parent].end.max(end);
        }
        Self { nodes }
    }

    /// The same page with only the nodes that `keeps` accepts, along with all their ancestors.
    pub fn filtered(&self, keeps: impl Fn(NodeId) -> bool) -> Self {
        let mut kept: Vec<bool> = self.subtree(ROOT).map(|id| id == ROOT || keeps(id)).collect();
        for id in self.subtree(ROOT).rev() {
            kept[self.parent(id)] |= kept[id];
        }
        // A node's new id is the number of kept nodes before it.
        let mut new_ids = vec![0];
        for (id, &is_kept) in kept.iter().enumerate() {
            new_ids.push(new_ids[id] + usize::from(is_kept));
        }
        let nodes = self.nodes.iter().zip(kept).filter(|(_, is_kept)| *is_kept).map(|(node, _)| {
            Node { content: node.content, parent: new_ids[node.parent], end: new_ids[node.end] }
        });
        Self { nodes: nodes.collect() }
    }

    pub fn element(&self, id: NodeId) -> Option<&'a Element> {
        match self.nodes[id].content {
            NodeContent::Element(element) => Some(element),
            NodeContent::Text(_) => None,
        }
    }

    /// Empty for text.
    pub fn tag(&self, id: NodeId) -> &'a str {
        self.element(id).map_or("", Element::tag)
    }

    /// Empty for an element.
    pub fn text(&self, id: NodeId) -> &'a str {
        match self.nodes[id].content {
            NodeContent::Element(_) => "",
            NodeContent::Text(text) => text,
        }
    }

    pub fn text_within(&self, id: NodeId) -> impl Iterator<Item = &'a str> {
        self.subtree(id).map(|id| self.text(id))
    }

    pub fn has_text(&self, id: NodeId) -> bool {
        self.text_within(id).any(|text| !text.trim().is_empty())
    }

    pub fn elements_within(&self, id: NodeId) -> impl Iterator<Item = &'a Element> {
        self.subtree(id).filter_map(|id| self.element(id))
    }

    /// The root is its own parent.
    pub fn parent(&self, id: NodeId) -> NodeId {
        self.nodes[id].parent
    }

    /// From the parent up to the root.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| (id != ROOT).then(|| self.parent(id))).skip(1)
    }

    /// A node and its descendants.
    pub fn subtree(&self, id: NodeId) -> Range<NodeId> {
        id..self.nodes[id].end
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let inside = move |child: NodeId| (child < self.nodes[id].end).then_some(child);
        std::iter::successors(inside(id + 1), move |&child| inside(self.nodes[child].end))
    }
}

fn shadow_root(dom: &[DomNode], host: &DomNode) -> Option<DomId> {
    let is_root = |element: &Element| element.tag() == "template" && element.has("shadowrootmode");
    host.children.iter().copied().find(|&child| dom[child].element().is_some_and(is_root))
}

/// React's server sends the slow parts of a page last, hidden, for a script to move to their
/// placeholders. These are those parts, by number.
fn streamed_parts(dom: &[DomNode]) -> HashMap<&str, &DomNode> {
    let numbered = dom.iter().filter_map(|node| {
        let part = node.element().filter(|it| it.tag() == "div" && it.has("hidden"))?;
        Some((part.get("id")?.strip_prefix("S:")?, node))
    });
    numbered.collect()
}

fn placeholder_number(element: &Element) -> Option<&str> {
    let id = element.get("id").filter(|_| element.tag() == "template")?;
    id.strip_prefix("B:").or(id.strip_prefix("P:"))
}
