//! The steps from HTML to Markdown.

use anyhow::Result;
use url::Url;

use super::addresses::Addresses;
use super::document::Block;
use super::main_content::{PageKind, main_content};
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
    let page = PageTree::new(&dom);
    let mut addresses = Addresses::new(&dom, base);
    let blocks = match scope {
        Scope::Whole => read(&page, &mut addresses),
        Scope::Main => read_main(&page, PageKind::of(&dom), &mut addresses),
    };
    addresses.check()?;
    Ok(write(&blocks))
}

fn read_main(whole: &PageTree, kind: PageKind, addresses: &mut Addresses) -> Vec<Block> {
    let main = main_content(whole, kind);
    let blocks = if main.has_text(ROOT) { read(&main, addresses) } else { Vec::new() };
    if blocks.is_empty() { read(whole, addresses) } else { blocks }
}
