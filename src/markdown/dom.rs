//! The tree that the HTML parser builds, in one vector so that dropping it never recurses.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};

use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::{Attribute, QualName};

use super::element::Element;
use super::limits::{ATTRIBUTE_BYTES_PER_NODE, MAX_ATTRIBUTES};

pub type DomId = usize;

pub const DOCUMENT: DomId = 0;
/// Stands for every comment, and is never put in the tree.
const COMMENT: DomId = DomId::MAX;

pub enum NodeContent {
    Element(Element),
    Text(StrTendril),
}

pub struct DomNode {
    pub content: NodeContent,
    pub children: Vec<DomId>,
    parent: Option<DomId>,
}

impl DomNode {
    pub fn element(&self) -> Option<&Element> {
        match &self.content {
            NodeContent::Element(element) => Some(element),
            NodeContent::Text(_) => None,
        }
    }
}

pub struct DomBuilder {
    nodes: RefCell<Vec<DomNode>>,
    attributes: Cell<usize>,
}

impl DomBuilder {
    pub fn new() -> Self {
        let builder = Self { nodes: RefCell::default(), attributes: Cell::new(0) };
        builder.create(NodeContent::Text(StrTendril::new()));
        builder
    }

    /// The nodes and attributes made so far.
    pub fn size(&self) -> usize {
        self.nodes.borrow().len() + self.attributes.get()
    }

    fn create(&self, content: NodeContent) -> DomId {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(DomNode { content, children: Vec::new(), parent: None });
        nodes.len() - 1
    }

    /// A node's parent and its index there. The parser works at the end, so the search does too.
    fn place_of(&self, id: DomId) -> Option<(DomId, usize)> {
        let nodes = self.nodes.borrow();
        let parent = nodes[id].parent?;
        Some((parent, nodes[parent].children.iter().rposition(|&child| child == id)?))
    }

    fn insert(&self, parent: DomId, index: usize, child: NodeOrText<DomId>) {
        let id = match child {
            NodeOrText::AppendNode(COMMENT) => return,
            NodeOrText::AppendNode(id) => id,
            NodeOrText::AppendText(text) if self.absorbs(parent, index, &text) => return,
            NodeOrText::AppendText(text) => self.create(NodeContent::Text(text)),
        };
        let mut nodes = self.nodes.borrow_mut();
        nodes[id].parent = Some(parent);
        nodes[parent].children.insert(index, id);
    }

    /// Whether text needs no node: it is code that nobody reads, or it has joined earlier text.
    fn absorbs(&self, parent: DomId, index: usize, text: &StrTendril) -> bool {
        let mut nodes = self.nodes.borrow_mut();
        let is_code = |it: &Element| matches!(it.tag(), "script" | "style") && !it.is_linked_data();
        if nodes[parent].element().is_some_and(is_code) {
            return true;
        }
        let Some(&previous) = nodes[parent].children[..index].last() else { return false };
        let NodeContent::Text(earlier) = &mut nodes[previous].content else { return false };
        earlier.push_tendril(text);
        true
    }
}

impl TreeSink for DomBuilder {
    type Handle = DomId;
    type Output = Vec<DomNode>;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Vec<DomNode> {
        self.nodes.into_inner()
    }

    fn get_document(&self) -> DomId {
        DOCUMENT
    }

    fn elem_name(&self, &id: &DomId) -> Ref<'_, QualName> {
        Ref::map(self.nodes.borrow(), |nodes| {
            &nodes[id].element().expect("the parser asks only for the names of elements").name
        })
    }

    fn create_element(
        &self,
        name: QualName,
        mut attributes: Vec<Attribute>,
        _: ElementFlags,
    ) -> DomId {
        let sizes = attributes.iter().map(|it| 1 + it.value.len() / ATTRIBUTE_BYTES_PER_NODE);
        self.attributes.set(self.attributes.get() + sizes.sum::<usize>());
        attributes.truncate(MAX_ATTRIBUTES);
        self.create(NodeContent::Element(Element::new(name, attributes)))
    }

    fn create_comment(&self, _: StrTendril) -> DomId {
        COMMENT
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> DomId {
        COMMENT
    }

    fn append(&self, &parent: &DomId, child: NodeOrText<DomId>) {
        let end = self.nodes.borrow()[parent].children.len();
        self.insert(parent, end, child);
    }

    fn append_before_sibling(&self, &sibling: &DomId, child: NodeOrText<DomId>) {
        if let NodeOrText::AppendNode(id) = &child
            && *id != COMMENT
        {
            self.remove_from_parent(id);
        }
        if let Some((parent, index)) = self.place_of(sibling) {
            self.insert(parent, index, child);
        }
    }

    fn append_based_on_parent_node(&self, table: &DomId, or: &DomId, child: NodeOrText<DomId>) {
        match self.place_of(*table) {
            Some(_) => self.append_before_sibling(table, child),
            None => self.append(or, child),
        }
    }

    fn remove_from_parent(&self, &id: &DomId) {
        if let Some((parent, index)) = self.place_of(id) {
            let mut nodes = self.nodes.borrow_mut();
            nodes[parent].children.remove(index);
            nodes[id].parent = None;
        }
    }

    fn reparent_children(&self, &from: &DomId, to: &DomId) {
        let children = std::mem::take(&mut self.nodes.borrow_mut()[from].children);
        for child in children {
            self.append(to, NodeOrText::AppendNode(child));
        }
    }

    fn get_template_contents(&self, &template: &DomId) -> DomId {
        template
    }

    /// A shadow root stays a `template`, which `Page` puts in its host's place.
    fn allow_declarative_shadow_roots(&self, _: &DomId) -> bool {
        false
    }

    fn same_node(&self, one: &DomId, other: &DomId) -> bool {
        one == other
    }

    fn parse_error(&self, _: Cow<'static, str>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn add_attrs_if_missing(&self, _: &DomId, _: Vec<Attribute>) {}
}
