//! The steps from HTML to Markdown.

use anyhow::Result;
use url::Url;

use super::addresses::Addresses;
use super::main_content::main_content;
use super::page::{Page, ROOT};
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
    let page = Page::new(&dom);
    let mut addresses = Addresses::new(&dom, base);
    let main = (scope == Scope::Main).then(|| main_content(&page));
    let main = main.filter(|main| main.has_text(ROOT));
    let mut blocks = main.map_or(Vec::new(), |main| read(&main, &mut addresses));
    if blocks.is_empty() {
        blocks = read(&page, &mut addresses);
    }
    addresses.check()?;
    Ok(write(&blocks))
}
