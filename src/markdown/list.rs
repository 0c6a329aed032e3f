//! Fits an HTML list to Markdown's, which can only count up by one.

use super::document::Block;
use super::element::Element;
use super::page::{NodeId, PageTree};

/// Markdown's numbers have at most nine digits, and a list needs room to count on.
const MAX_START: i64 = 990_000_000;

/// One HTML list, as a new Markdown list wherever its numbers jump.
pub struct Lists {
    lists: Vec<(Option<u32>, Vec<Vec<Block>>)>,
    is_numbered: bool,
    next_number: i64,
    step: i64,
}

impl Lists {
    pub fn new(page: &PageTree, id: NodeId, list: &Element) -> Self {
        let (first, step) = match list.has("reversed") {
            true => (page.children(id).filter(|&id| page.tag(id) == "li").count() as i64, -1),
            false => (1, 1),
        };
        let next_number = list.number("start").unwrap_or(first);
        Self { lists: Vec::new(), is_numbered: list.tag() == "ol", next_number, step }
    }

    /// Adds what a child of the list holds.
    pub fn push(&mut self, child: Option<&Element>, mut blocks: Vec<Block>) {
        let tag = child.map_or("", Element::tag);
        // A definition, or a list written between the items, belongs to the item before it.
        let last_item = self.lists.last_mut().and_then(|(_, items)| items.last_mut());
        if let (Some(item), "dd" | "ul" | "ol") = (last_item, tag) {
            return item.append(&mut blocks);
        }
        if blocks.is_empty() && tag != "li" {
            return;
        }
        let number = child.and_then(|item| item.number("value")).unwrap_or(self.next_number);
        self.next_number = number.saturating_add(self.step);
        let number = self.is_numbered.then_some(number.clamp(0, MAX_START) as u32);
        match self.lists.last_mut() {
            _ if blocks.is_empty() => {}
            Some((start, items)) if start.map(|start| start + items.len() as u32) == number => {
                items.push(blocks);
            }
            _ => self.lists.push((number, vec![blocks])),
        }
    }

    pub fn into_blocks(self) -> impl Iterator<Item = Block> {
        self.lists.into_iter().map(|(start, items)| Block::List { start, items })
    }
}
