//! The cookies of one command: the jar's, and those that `-b` lends.

use std::sync::Mutex;

use anyhow::Result;
use ureq::http::{HeaderValue, header};
use url::Url;

use super::head::Head;
use crate::cookies::{Cookie, Jar, JarFile, merge, unix_now};
use crate::sync::Guarded;
use crate::text::date;

pub struct Cookies {
    jar: Option<Jar>,
    saves_jar: bool,
    /// From `-b FILE`. They are sent until the server replaces them, and are not saved.
    lent: Mutex<Vec<Cookie>>,
    /// For `-c`: those that were lent, sent or received. The rest of the jar is none of its business.
    used: Option<Mutex<Vec<Cookie>>>,
}

impl Cookies {
    pub fn new(file: Option<JarFile>, lent: Vec<Cookie>, keeps_used: bool) -> Self {
        let saves_jar = file.is_some();
        let file = file.or_else(|| keeps_used.then(|| JarFile::new("/dev/null".into())));
        let used = keeps_used.then(|| lent.clone().into());
        Self { jar: file.map(Jar::new), saves_jar, lent: lent.into(), used }
    }

    pub(super) fn for_url(&self, url: &Url) -> Result<Vec<Cookie>> {
        let mut cookies = self.jar.as_ref().map_or(Ok(Vec::new()), |jar| jar.cookies_for(url))?;
        let lent = self.lent.guard();
        let lent: Vec<_> = lent.iter().filter(|cookie| cookie.goes_to(url, unix_now())).collect();
        cookies.retain(|cookie| !lent.iter().any(|lent| lent.name == cookie.name));
        cookies.extend(lent.into_iter().cloned());
        self.note_use(&cookies);
        Ok(cookies)
    }

    /// Takes in a response's cookies, and returns those that it accepted.
    pub(super) fn receive(&self, url: &Url, head: &Head) -> Result<Vec<Cookie>> {
        let Some(jar) = self.jar.as_ref().filter(|_| head.headers.contains_key(header::SET_COOKIE))
        else {
            return Ok(Vec::new());
        };
        let stated = head.text(header::DATE).and_then(date::parse);
        let lines = head.headers.get_all(header::SET_COOKIE).iter().map(HeaderValue::as_bytes);
        let accepted = jar.receive(url, stated.map(|date| date.as_second() as f64), lines)?;
        let replaces =
            |new: &Cookie, lent: &Cookie| new.name == lent.name && new.site() == lent.site();
        self.lent.guard().retain(|lent| !accepted.iter().any(|new| replaces(new, lent)));
        self.note_use(&accepted);
        Ok(accepted)
    }

    fn note_use(&self, cookies: &[Cookie]) {
        if let Some(used) = &self.used {
            merge(&mut used.guard(), cookies);
        }
    }

    pub fn used(&self) -> Vec<Cookie> {
        self.used.iter().flat_map(|used| used.guard().clone()).collect()
    }

    pub fn save(&self) -> Result<()> {
        self.jar.as_ref().filter(|_| self.saves_jar).map_or(Ok(()), Jar::save)
    }
}
