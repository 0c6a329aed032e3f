//! Cookies, between the jar and the browser.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};

use super::cookie_store::CookieStore;
use super::jar_copy::JarCopy;
use crate::cookies::{Cookie, by_site, merge};

/// A site that no tab is on leaves the browser when this many loads have gone by without it. Every
/// save reads all of the browser's cookies, so a long session would otherwise slow down.
const IDLE_LOADS: u64 = 8;

pub struct CookieSync {
    store: CookieStore,
    lent: HashMap<String, Loan>,
    /// As they were when last seen.
    in_browser: Vec<Cookie>,
    loads: u64,
}

struct Loan {
    /// The site's cookies in the jar, as they were when last seen.
    in_jar: Vec<Cookie>,
    last_load: u64,
}

impl CookieSync {
    pub fn new(store: CookieStore) -> Self {
        Self { store, lent: HashMap::new(), in_browser: Vec::new(), loads: 0 }
    }

    /// What a kept profile already holds is no change, and so doesn't go into the jar.
    pub fn start_from_profile(&mut self) -> Result<()> {
        self.store.write_and_mark(&[])?;
        self.in_browser = self.store.read()?.cookies;
        Ok(())
    }

    /// Makes sure that the browser has the jar's cookies for this site.
    pub fn lend(&mut self, jar: &JarCopy, site: &str, is_load: bool) -> Result<()> {
        self.loads += u64::from(is_load);
        if !self.lent.contains_key(site) {
            self.put(jar.cookies_of(site))?;
        } else if is_load && self.in_browser.iter().any(|cookie| cookie.site() == site) {
            // A load must not go out signed out because of a crash that hasn't been noticed.
            self.read()?;
        }
        let new = || Loan { in_jar: jar.cookies_of(site).into(), last_load: 0 };
        self.lent.entry(site.into()).or_insert_with(new).last_load = self.loads;
        Ok(())
    }

    /// Brings in what other processes have changed.
    pub fn pull(&mut self, jar: &JarCopy) -> Result<()> {
        let changes =
            self.lent.iter().flat_map(|(site, it)| changes(&it.in_jar, jar.cookies_of(site)));
        self.put(&changes.collect::<Vec<_>>())?;
        self.lent.iter_mut().for_each(|(site, loan)| loan.in_jar = jar.cookies_of(site).into());
        Ok(())
    }

    /// Puts what pages have changed into the jar.
    pub fn push(&mut self, jar: &JarCopy) -> Result<()> {
        let current = self.read()?;
        let changes = changes(&self.in_browser, &current);
        if changes.is_empty() {
            return Ok(());
        }
        self.store.write_and_mark(&[])?;
        jar.file.merge(&changes)?;
        for (site, changes) in by_site(changes) {
            if let Some(loan) = self.lent.get_mut(&site) {
                merge(&mut loan.in_jar, &changes);
            }
        }
        self.in_browser = current;
        Ok(())
    }

    /// Takes idle sites' cookies out of the browser. They must have been pushed.
    pub fn recall(&mut self, open_sites: &HashSet<String>) -> Result<()> {
        let is_idle = |site: &String, loan: &Loan| {
            loan.last_load + IDLE_LOADS < self.loads && !open_sites.contains(site)
        };
        let idle: HashMap<_, _> = self.lent.extract_if(|site, loan| is_idle(site, loan)).collect();
        let recalled = self.in_browser.extract_if(.., |cookie| idle.contains_key(cookie.site()));
        let deletions: Vec<_> = recalled.map(|cookie| cookie.expired()).collect();
        if !deletions.is_empty() {
            self.store.write_and_mark(&deletions)?;
        }
        Ok(())
    }

    /// The browser's cookies, after putting back any that a crash has cost it.
    fn read(&mut self) -> Result<Vec<Cookie>> {
        let mut contents = self.store.read()?;
        if !contents.is_intact {
            self.store.write_and_mark(&changes(&contents.cookies, &self.in_browser))?;
            contents = self.store.read()?;
            ensure!(contents.is_intact, "the browser keeps losing its cookies");
            // One that it won't take back is not one that a page has deleted.
            let kept: HashSet<_> = contents.cookies.iter().map(Cookie::identity).collect();
            self.in_browser.retain(|cookie| kept.contains(&cookie.identity()));
        }
        Ok(contents.cookies)
    }

    fn put(&mut self, changes: &[Cookie]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        self.store.write_and_mark(changes)?;
        // The browser may refuse or adjust a cookie, and that must not look like a page's doing.
        let written: HashSet<_> = changes.iter().map(Cookie::identity).collect();
        merge(&mut self.in_browser, changes);
        let current = self.read()?;
        self.in_browser.retain(|cookie| !written.contains(&cookie.identity()));
        self.in_browser.extend(current.into_iter().filter(|it| written.contains(&it.identity())));
        Ok(())
    }
}

/// What turns `old` into `new`. A cookie that has gone is an expired one.
fn changes(old: &[Cookie], new: &[Cookie]) -> Vec<Cookie> {
    let mut old: HashMap<_, _> = old.iter().map(|cookie| (cookie.identity(), cookie)).collect();
    let changed = new.iter().filter(|&cookie| old.remove(&cookie.identity()) != Some(cookie));
    let mut changes: Vec<_> = changed.cloned().collect();
    changes.extend(old.into_values().map(Cookie::expired));
    changes
}
