//! One process's view of the jar.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use url::Url;

use super::contents::Contents;
use super::cookie::{self, Cookie, merge, unix_now};
use super::jar_file::JarFile;
use super::set_cookie;
use super::stamp::Stamp;
use crate::pace::Site;
use crate::sync::Guarded;
use crate::text::is_under;

/// Browsers' limit. Past it, a new cookie from the server pushes out the host's oldest.
const MOST_PER_HOST: usize = 180;

/// The jar as an HTTP client uses it. Changes reach the disk at [`Jar::save`].
pub struct Jar {
    file: JarFile,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    stamp: Option<Stamp>,
    /// The file as this process last read or wrote it.
    on_disk: Vec<u8>,
    /// With the unsaved changes in it.
    contents: Contents,
    unsaved: Vec<Cookie>,
}

impl Jar {
    pub fn new(file: JarFile) -> Self {
        Self { file, held: Mutex::default() }
    }

    /// The cookies for a request: longer paths first, then older first.
    pub fn cookies_for(&self, url: &Url) -> Result<Vec<Cookie>> {
        let (now, site, stamp) = (unix_now(), Site::of(url), self.file.stamp());
        let mut held = self.held.guard();
        let all = held.site(&self.file, stamp, &site)?;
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
        let mut held = self.held.guard();
        let cookies = held.site(&self.file, self.file.stamp(), &Site::of(url))?;
        if !cookie::is_trustworthy(url) {
            accepted.retain(|new| !cookies.iter().any(|old| shadows_secure(new, old)));
        }

        let before = cookies.clone();
        merge(cookies, &accepted);
        let evicted = overflow(cookies, &accepted);
        merge(cookies, &evicted);
        if *cookies != before {
            held.unsaved.extend(accepted.iter().cloned().chain(evicted));
        }
        Ok(accepted)
    }

    pub fn save(&self) -> Result<()> {
        if self.held.guard().unsaved.is_empty() {
            return Ok(());
        }
        // Requests go on while this waits for the lock or the disk.
        let lock = self.file.lock()?;
        let mut held = self.held.guard();
        // A stamp can miss a change within one tick of the clock, which a writer must not.
        held.reread(&self.file)?;
        let (json, saved) = (held.contents.to_json()?, held.unsaved.len());
        drop(held);
        self.file.write(&json, &lock)?;
        let mut held = self.held.guard();
        held.on_disk = json;
        held.unsaved.drain(..saved);
        Ok(())
    }
}

impl Held {
    fn site(
        &mut self,
        file: &JarFile,
        stamp: Option<Stamp>,
        site: &Site,
    ) -> Result<&mut Vec<Cookie>> {
        if stamp != self.stamp {
            self.reread(file)?;
            self.stamp = stamp;
        }
        self.contents.of_site(site.as_str())
    }

    /// Takes in what other processes have written.
    fn reread(&mut self, file: &JarFile) -> Result<()> {
        let bytes = file.bytes()?;
        if bytes != self.on_disk {
            let mut contents = Contents::parse(&bytes, &file.0)?;
            contents.merge(&self.unsaved)?;
            (self.on_disk, self.contents) = (bytes, contents);
        }
        Ok(())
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
