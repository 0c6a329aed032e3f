//! Keeps the browser's cookies and the jar in step.
//!
//! A site's cookies go in when the browser first asks that site for something, so a large jar costs
//! nothing. From then on only changes cross, each way, which is what keeps a deletion deleted.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use headless_chrome::protocol::cdp::Storage;
use headless_chrome::protocol::cdp::types::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::chromium::{Pipe, Refused, blank};
use crate::cookies::{Cookie, JarFile, SameSite, Stamp, by_site, merge};
use crate::pace::Site;

pub struct CookieSync {
    jar: JarFile,
    stamp: Option<Stamp>,
    /// Each side as it was when last seen. The jar's is known only for sites that have been lent.
    in_jar: HashMap<String, Vec<Cookie>>,
    in_browser: Vec<Cookie>,
}

impl CookieSync {
    pub fn new(path: PathBuf) -> Result<Self> {
        let jar = JarFile::new(path);
        // A damaged jar should be found before there is a browser to close.
        jar.read()?;
        Ok(Self { stamp: jar.stamp(), jar, in_jar: HashMap::new(), in_browser: Vec::new() })
    }

    /// What a kept profile already holds is no change, and so doesn't go into the jar.
    pub fn start_from_profile(&mut self, pipe: &Pipe) -> Result<()> {
        self.in_browser = read(pipe)?;
        Ok(())
    }

    /// Makes sure that the browser has the jar's current cookies for this site.
    pub fn lend(&mut self, pipe: &Pipe, site: &Site) -> Result<()> {
        self.refresh(pipe)?;
        if !self.in_jar.contains_key(site.as_str()) {
            self.pull(pipe, vec![site.to_string()])?;
        }
        Ok(())
    }

    /// Brings in what other processes have changed.
    pub fn refresh(&mut self, pipe: &Pipe) -> Result<()> {
        let stamp = self.jar.stamp();
        if stamp != self.stamp {
            self.pull(pipe, self.in_jar.keys().cloned().collect())?;
            self.stamp = stamp;
        }
        Ok(())
    }

    /// Puts what pages have changed into the jar. Where both sides changed a cookie, the jar wins.
    pub fn save(&mut self, pipe: &Pipe) -> Result<()> {
        self.refresh(pipe)?;
        let current = read(pipe)?;
        let changes = changes(&self.in_browser, &current);
        self.jar.merge(&changes)?;
        for (site, cookies) in &mut self.in_jar {
            let of_site: Vec<_> = changes.iter().filter(|c| c.site() == site).cloned().collect();
            if !of_site.is_empty() {
                merge(cookies, &of_site);
            }
        }
        self.in_browser = current;
        Ok(())
    }

    fn pull(&mut self, pipe: &Pipe, sites: Vec<String>) -> Result<()> {
        let mut jar = by_site(self.jar.read()?.cookies);
        sites.iter().try_for_each(|site| self.put(pipe, site, jar.remove(site).unwrap_or_default()))
    }

    fn put(&mut self, pipe: &Pipe, site: &str, current: Vec<Cookie>) -> Result<()> {
        let changes = changes(self.in_jar.get(site).map_or(&[], Vec::as_slice), &current);
        if !changes.is_empty() {
            write(pipe, &changes)?;
            // The browser may refuse or adjust a cookie, and that must not look like a page's doing.
            let written: HashSet<_> = changes.iter().map(Cookie::identity).collect();
            self.in_browser.retain(|cookie| !written.contains(&cookie.identity()));
            self.in_browser
                .extend(read(pipe)?.into_iter().filter(|c| written.contains(&c.identity())));
        }
        self.in_jar.insert(site.into(), current);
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

fn read(pipe: &Pipe) -> Result<Vec<Cookie>> {
    #[derive(Deserialize)]
    struct Reply {
        cookies: Vec<Value>,
    }
    // The protocol's shape is the jar's, but for the partition.
    let convert = |mut cookie: Value| {
        let top_level_site = cookie["partitionKey"]["topLevelSite"].take();
        cookie["partitionKey"] = top_level_site;
        serde_json::from_value(cookie).ok()
    };
    let reply: Reply = pipe.ask(Storage::GetCookies::NAME, &blank::<Storage::GetCookies>())?;
    Ok(reply.cookies.into_iter().filter_map(convert).collect())
}

fn write(pipe: &Pipe, cookies: &[Cookie]) -> Result<()> {
    // The typed command takes one cookie where the protocol has a list.
    let params = json!({"cookies": cookies.iter().filter_map(parameter).collect::<Vec<_>>()});
    match pipe.ask::<Value>(Storage::SetCookies::NAME, &params) {
        // One cookie that Chromium won't take fails them all, so it is hunted down and left out.
        Err(error) if error.is::<Refused>() && cookies.len() > 1 => {
            cookies.chunks(cookies.len().div_ceil(2)).try_for_each(|half| write(pipe, half))
        }
        Err(error) if !error.is::<Refused>() => Err(error),
        _ => Ok(()),
    }
}

/// `None` for a cookie that isn't text, which the protocol can't carry.
fn parameter(cookie: &Cookie) -> Option<Value> {
    str::from_utf8(&cookie.pair()).ok()?;
    let Value::Object(mut fields) = json!(cookie) else { return None };
    if cookie.is_session() {
        fields.remove("expires");
    }
    // Chromium drops `None` without `Secure`.
    if cookie.same_site == SameSite::None && !cookie.secure {
        fields.remove("sameSite");
    }
    if let Some(top) = &cookie.partition_key {
        let is_foreign = !cookie.is_first_party();
        fields.insert(
            "partitionKey".into(),
            json!({"topLevelSite": top, "hasCrossSiteAncestor": is_foreign}),
        );
    }
    Some(fields.into())
}
