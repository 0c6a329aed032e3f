//! What a jar holds, site by site.
//!
//! A cookie stays the JSON that it was read from until it changes. So a command builds only the
//! cookies of its own sites, and another program's fields stay as they are.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::cookie::{self, Cookie, by_site, merge, unix_now};
use super::storage_state::StorageState;
use crate::failure::Failure;
use crate::pace::site_name;

#[derive(Default)]
pub struct Contents {
    /// The jar, for messages.
    path: PathBuf,
    stored: StorageState<Box<RawValue>>,
    /// Where each site's cookies are in `stored`, but for those that have expired.
    places: HashMap<String, Vec<usize>>,
    /// The sites that have been asked for, with any changes.
    opened: BTreeMap<String, Vec<Cookie>>,
}

/// As much of a cookie as says which site it belongs to, and whether it is worth keeping.
#[derive(Deserialize)]
struct Summary<'a> {
    #[serde(borrow)]
    domain: Cow<'a, str>,
    #[serde(default = "cookie::session")]
    expires: f64,
}

impl Contents {
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let stored = StorageState::parse(bytes, path)?;
        let contents = Self { path: path.into(), stored, ..Self::default() };
        let (mut live, now) = (Vec::new(), unix_now());
        for place in 0..contents.stored.cookies.len() {
            let Summary { domain, expires } = contents.cookie_at(place)?;
            live.extend((!cookie::has_expired(expires, now)).then_some((domain, place)));
        }
        let mut places = HashMap::<_, Vec<_>>::new();
        // A domain's cookies mostly lie together, and share one look at the suffix list.
        for run in live.chunk_by(|(one, _), (next, _)| one == next) {
            let host = run[0].0.trim_start_matches('.').to_ascii_lowercase();
            let of_site = places.entry(site_name(&host).to_owned()).or_default();
            of_site.extend(run.iter().map(|(_, place)| place));
        }
        Ok(Self { places, ..contents })
    }

    /// A site's cookies, oldest first.
    pub fn of_site(&mut self, site: &str) -> Result<&mut Vec<Cookie>> {
        if !self.opened.contains_key(site) {
            let cookies = self.places_of(site).map(|place| self.cookie_at(place));
            self.opened.insert(site.into(), cookies.collect::<Result<_>>()?);
        }
        Ok(self.opened.entry(site.into()).or_default())
    }

    /// Applies changes in order, and says whether they made any difference.
    pub fn merge(&mut self, changes: &[Cookie]) -> Result<bool> {
        let mut has_changed = false;
        for (site, changes) in by_site(changes.into()) {
            let cookies = self.of_site(&site)?;
            let before = cookies.clone();
            merge(cookies, &changes);
            has_changed |= *cookies != before;
        }
        Ok(has_changed)
    }

    /// Removes the cookies of the sites that `goes` names, and counts them.
    pub fn clear_sites(&mut self, goes: impl Fn(&str) -> bool) -> Result<usize> {
        let sites: Vec<_> = self.places.keys().filter(|site| goes(site)).cloned().collect();
        sites.iter().map(|site| Ok(mem::take(self.of_site(site)?).len())).sum()
    }

    /// Removes the entries of `origins` that `goes` names, and counts them.
    pub fn clear_origins(&mut self, goes: impl Fn(&str) -> bool) -> usize {
        let goes = |entry: &mut Value| goes(entry["origin"].as_str().unwrap_or_default());
        self.stored.origins.extract_if(.., goes).count()
    }

    /// A site's cookies take the places that it had, and any more go to the end.
    pub fn to_json(&self) -> Result<Vec<u8>> {
        let mut cookies = vec![None; self.stored.cookies.len()];
        for &place in self.places.values().flatten() {
            cookies[place] = Some(Cow::Borrowed(&*self.stored.cookies[place]));
        }
        for (site, current) in &self.opened {
            let mut current = self.as_json(site, current)?.into_iter();
            self.places_of(site).for_each(|place| cookies[place] = current.next());
            cookies.extend(current.map(Some));
        }
        Ok(serde_json::to_vec(&self.stored.with_cookies(cookies.iter().flatten().collect()))?)
    }

    /// The JSON of each cookie, which is the stored one's unless it has changed.
    fn as_json(&self, site: &str, cookies: &[Cookie]) -> Result<Vec<Cow<'_, RawValue>>> {
        let stored = self.places_of(site).map(|place| Ok((self.cookie_at(place)?, place)));
        let stored: Vec<(Cookie, _)> = stored.collect::<Result<_>>()?;
        let stored: HashMap<_, _> = stored.iter().map(|it| (it.0.identity(), it)).collect();
        let json = |cookie: &Cookie| match stored.get(&cookie.identity()) {
            Some((old, place)) if old == cookie => Ok(Cow::Borrowed(&*self.stored.cookies[*place])),
            _ => Ok(Cow::Owned(to_raw_value(cookie)?)),
        };
        cookies.iter().map(json).collect()
    }

    fn places_of(&self, site: &str) -> impl Iterator<Item = usize> {
        self.places.get(site).into_iter().flatten().copied()
    }

    fn cookie_at<'a, T: Deserialize<'a>>(&'a self, place: usize) -> Result<T> {
        serde_json::from_str(self.stored.cookies[place].get()).map_err(|_| {
            let (path, number) = (self.path.display(), place + 1);
            Failure::fatal(format!("{path} is damaged at cookie {number}")).into()
        })
    }
}
