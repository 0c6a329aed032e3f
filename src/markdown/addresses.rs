//! Makes a page's addresses absolute.

use std::rc::Rc;

use anyhow::{Result, ensure};
use url::Url;

use super::dom::DomNode;
use super::limits::MAX_ADDRESS_BYTES;

pub struct Addresses {
    base: Url,
    bytes_used: usize,
}

impl Addresses {
    pub fn new(dom: &[DomNode], page_url: &Url) -> Self {
        let mut bases = dom.iter().filter_map(DomNode::element).filter(|it| it.tag() == "base");
        let declared = bases.find_map(|base| base.get("href"));
        let declared = declared.and_then(|href| page_url.join(href).ok());
        let mut base = declared.filter(|url| !url.cannot_be_a_base()).unwrap_or(page_url.clone());
        // The person's credentials must not be copied into every link. A URL that refuses has none.
        let _ = (base.set_username(""), base.set_password(None));
        Self { base, bytes_used: 0 }
    }

    /// None for what isn't a place to go: a script, inline data, or no address at all.
    pub fn resolve(&mut self, reference: &str) -> Option<Rc<str>> {
        self.check().ok()?;
        let url = self.base.join(reference).ok();
        self.count(url.as_ref().unwrap_or(&self.base).as_str().len());
        let url = url.filter(|url| !["javascript", "vbscript", "data"].contains(&url.scheme()))?;
        Some(url.as_str().into())
    }

    /// Counts an address that is written once more.
    pub fn count(&mut self, bytes: usize) {
        self.bytes_used += bytes;
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.bytes_used <= MAX_ADDRESS_BYTES,
            "the page is too large for Markdown: over {} MiB of addresses",
            MAX_ADDRESS_BYTES >> 20
        );
        Ok(())
    }
}
