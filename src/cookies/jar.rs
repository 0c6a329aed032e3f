//! The jar on disk, and one process's view of it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use url::Url;

use super::cookie::{self, Cookie, merge, unix_now};
use super::set_cookie;
use crate::disk::{Fields, Record, RecordFile, Stamp};
use crate::pace::Site;
use crate::sync::Guarded;
use crate::text::is_under;

/// Browsers' limit. Past it, a new cookie from the server pushes out the host's oldest.
const MOST_PER_HOST: usize = 180;
/// After this many sites, one read of the whole file is cheaper than a search for each.
const FEW_SITES: usize = 8;

pub type JarFile = RecordFile<Cookie>;

impl Record for Cookie {
    const LIST: &str = "cookies";

    fn site(&self) -> &str {
        Cookie::site(self)
    }

    fn first_fields() -> Fields {
        Fields::from_iter([("origins".into(), serde_json::json!([]))])
    }
}

impl JarFile {
    /// Fails if the jar can't be read.
    pub fn check(&self) -> Result<()> {
        // No site has this name, so nothing is parsed that needn't be.
        self.read_site("no site").map(drop)
    }

    /// Writes these changes alone, so that those of other processes stay.
    pub fn merge(&self, changes: &[Cookie]) -> Result<()> {
        let Some(first) = changes.first().map(Cookie::site) else { return Ok(()) };
        let only_site = changes.iter().all(|change| change.site() == first).then_some(first);
        self.update(only_site, |cookies, _| merge(cookies, changes))
    }
}

/// The jar as an HTTP client uses it. Changes reach the disk at [`Jar::save`].
pub struct Jar {
    file: JarFile,
    view: Mutex<View>,
}

#[derive(Default)]
struct View {
    stamp: Option<Stamp>,
    sites: HashMap<String, Vec<Cookie>>,
    has_every_site: bool,
    unsaved: Vec<Cookie>,
}

impl Jar {
    pub fn new(file: JarFile) -> Self {
        Self { file, view: Mutex::default() }
    }

    /// The cookies for a request: longer paths first, then older first.
    pub fn cookies_for(&self, url: &Url) -> Result<Vec<Cookie>> {
        let (now, site, stamp) = (unix_now(), Site::of(url), self.file.stamp());
        let mut view = self.view.guard();
        let all = view.site(&self.file, stamp, &site)?;
        let mut cookies: Vec<_> = all.iter().filter(|c| c.goes_to(url, now)).cloned().collect();
        cookies.sort_by_key(|cookie| Reverse(cookie.path.len()));
        Ok(cookies)
    }

    /// Takes in a response's `Set-Cookie` headers, and returns the cookies that it accepted.
    pub fn receive<'a>(
        &self,
        url: &Url,
        server_time: Option<f64>,
        headers: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Vec<Cookie>> {
        let now = unix_now();
        let clock_error = server_time.map_or(0.0, |time| time - now.floor());
        let mut accepted: Vec<_> =
            headers.filter_map(|header| set_cookie::parse(header, url, now, clock_error)).collect();
        let mut view = self.view.guard();
        let cookies = view.site(&self.file, self.file.stamp(), &Site::of(url))?;
        if !cookie::is_trustworthy(url) {
            accepted.retain(|new| !cookies.iter().any(|old| shadows_secure(new, old)));
        }

        let before = cookies.clone();
        merge(cookies, &accepted);
        let evicted = overflow(cookies, &accepted);
        merge(cookies, &evicted);
        if *cookies != before {
            view.unsaved.extend(accepted.iter().cloned().chain(evicted));
        }
        Ok(accepted)
    }

    pub fn save(&self) -> Result<()> {
        let mut view = self.view.guard();
        self.file.merge(&view.unsaved)?;
        view.unsaved.clear();
        Ok(())
    }
}

impl View {
    fn site(
        &mut self,
        file: &JarFile,
        stamp: Option<Stamp>,
        site: &Site,
    ) -> Result<&mut Vec<Cookie>> {
        let many_sites = self.sites.len() >= FEW_SITES;
        if stamp != self.stamp {
            (self.stamp, self.has_every_site) = (stamp, false);
            self.sites.clear();
        }
        if !self.has_every_site && !self.sites.contains_key(site.as_str()) {
            let mut cookies =
                if many_sites { file.read_all()?.0 } else { file.read_site(site.as_str())? };
            merge(&mut cookies, &self.unsaved);
            if many_sites {
                self.has_every_site = true;
                self.sites.clear();
            }
            for cookie in cookies.into_iter().filter(|c| many_sites || c.site() == site.as_str()) {
                self.sites.entry(cookie.site().into()).or_default().push(cookie);
            }
        }
        Ok(self.sites.entry(site.as_str().into()).or_default())
    }
}

/// Plain HTTP may not replace or hide a `Secure` cookie.
fn shadows_secure(new: &Cookie, old: &Cookie) -> bool {
    let related = is_under(new.host(), old.host()) || is_under(old.host(), new.host());
    old.secure && old.name == new.name && related && old.covers_path(&new.path)
}

/// Deletions that bring the hosts of `added` back within their limit.
fn overflow(cookies: &[Cookie], added: &[Cookie]) -> Vec<Cookie> {
    let mut counts: HashMap<&str, usize> = added.iter().map(|cookie| (cookie.host(), 0)).collect();
    let is_surplus = |cookie: &&Cookie| {
        counts.get_mut(cookie.host()).is_some_and(|count| {
            *count += 1;
            *count > MOST_PER_HOST
        })
    };
    cookies.iter().rev().filter(is_surplus).map(Cookie::expired).collect()
}
