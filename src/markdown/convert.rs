//! The steps from HTML to Markdown.

use std::ptr;

use anyhow::Result;
use url::Url;

use super::addresses::Addresses;
use super::document::Block;
use super::dom::DomNode;
use super::main_content::{PageKind, main_content, next_page_link};
use super::page::{PageTree, ROOT};
use super::parse::parse;
use super::read::read;
use super::write::write;

/// How much of a page to convert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Whole,
    /// Without menus, banners and the like. It is the whole page if nothing else would be left.
    Main,
}

/// Converts a page that was loaded from `base`. Any HTML will do, so an error means that it is
/// past a limit.
pub fn from_html(html: &str, base: &Url, scope: Scope) -> Result<String> {
    let dom = parse(html)?;
    let mut addresses = Addresses::new(&dom, base);
    let blocks = match scope {
        Scope::Whole => read(&PageTree::new(&dom), &mut addresses),
        Scope::Main => read_main(&dom, &mut addresses),
    };
    addresses.check()?;
    Ok(write(&blocks))
}

fn read_main(dom: &[DomNode], addresses: &mut Addresses) -> Vec<Block> {
    let whole = PageTree::new(dom);
    let onward = next_page_link(&whole).and_then(|link| {
        Some((whole.element(link)?, whole.filtered(|id| whole.subtree(link).contains(&id))))
    });
    let main = main_content(whole, PageKind::of(dom));
    let mut blocks = if main.has_text(ROOT) { read(&main, addresses) } else { Vec::new() };
    if blocks.is_empty() {
        return read(&PageTree::new(dom), addresses);
    }
    if let Some((link, link_alone)) = onward
        && !main.elements_within(ROOT).any(|kept| ptr::eq(kept, link))
    {
        blocks.extend(read(&link_alone, addresses));
    }
    blocks
}
