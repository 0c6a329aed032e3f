//! One cookie, in the shape of Playwright's storage state, and the requests that it goes with.

use std::collections::HashMap;
use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

use crate::pace::{ip_of, public_suffix, site_name};
use crate::text::{address, is_under};

/// The `expires` of a cookie that has no date.
pub const SESSION: f64 = -1.0;
/// Browsers' limit on a name and value together.
const LARGEST: usize = 4096;
/// JSON holds only text, so a byte that isn't UTF-8 is kept as this private-use character plus it.
const RAW_BYTES: u32 = 0x10_fe00;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum SameSite {
    Strict,
    /// Also stands for an unspecified one, since Playwright knows only these three.
    #[default]
    Lax,
    None,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot it covers subdomains too.
    #[serde(deserialize_with = "lower_case")]
    pub domain: String,
    #[serde(default = "root")]
    pub path: String,
    /// Seconds since 1970, or [`SESSION`].
    #[serde(default = "session")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default)]
    pub same_site: SameSite,
    /// Chromium then lets a new cookie go with a cross-site POST, on which many sign-ins depend.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub same_site_unspecified: bool,
    /// The top-level site of a partitioned cookie, such as `https://example.com`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,
}

fn lower_case<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let mut text = String::deserialize(from)?;
    text.make_ascii_lowercase();
    Ok(text)
}

fn root() -> String {
    "/".into()
}

pub fn session() -> f64 {
    SESSION
}

pub fn has_expired(expires: f64, now: f64) -> bool {
    (0.0..=now).contains(&expires)
}

pub fn unix_now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

/// Other programs' jars don't say whether `SameSite` was specified, so that alone is no change.
impl PartialEq for Cookie {
    fn eq(&self, other: &Self) -> bool {
        let attributes = |it: &Self| (it.expires, it.http_only, it.secure, it.same_site);
        (self.identity(), &self.value, attributes(self))
            == (other.identity(), &other.value, attributes(other))
    }
}

impl fmt::Debug for Cookie {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Cookie({} for {}{})", self.name, self.domain, self.path)
    }
}

/// Two cookies with the same identity are two versions of one.
pub type Identity<'a> = (&'a str, &'a str, &'a str, Option<&'a str>);

impl Cookie {
    /// A session cookie for the whole of `domain`.
    pub fn new(name: &str, value: &str, domain: String) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            domain,
            path: root(),
            expires: SESSION,
            http_only: false,
            secure: false,
            same_site: SameSite::Lax,
            same_site_unspecified: true,
            partition_key: None,
        }
    }

    /// Takes the word of a header or of another tool's file. Any other word leaves it unspecified.
    pub fn set_same_site(&mut self, word: &str) {
        let stated = match word.to_ascii_lowercase().as_str() {
            "strict" => Some(SameSite::Strict),
            "lax" => Some(SameSite::Lax),
            "none" | "no_restriction" => Some(SameSite::None),
            _ => None,
        };
        (self.same_site, self.same_site_unspecified) =
            (stated.unwrap_or_default(), stated.is_none());
    }

    pub fn identity(&self) -> Identity<'_> {
        (&self.name, &self.domain, &self.path, self.partition_key.as_deref())
    }

    pub fn host(&self) -> &str {
        self.domain.trim_start_matches('.')
    }

    pub fn site(&self) -> &str {
        site_name(self.host())
    }

    pub fn covers_subdomains(&self) -> bool {
        self.domain.starts_with('.')
    }

    pub fn is_session(&self) -> bool {
        self.expires < 0.0
    }

    pub fn has_expired(&self, now: f64) -> bool {
        has_expired(self.expires, now)
    }

    /// The version of this cookie that deletes it.
    pub fn expired(&self) -> Self {
        Self { expires: 1.0, ..self.clone() }
    }

    /// Refuses a cookie that would break out of its place in a header, or that browsers refuse.
    pub fn check(&self) -> Result<()> {
        let breaks_out = |c: char| c == ';' || (c.is_ascii_control() && c != '\t');
        ensure!(!self.name.is_empty() || !self.value.is_empty(), "it has no name and no value");
        ensure!(
            !self.name.contains(breaks_out) && !self.name.contains('='),
            "its name holds ';', '=' or a control character"
        );
        ensure!(!self.value.contains(breaks_out), "its value holds ';' or a control character");
        ensure!(!self.path.contains(char::is_control), "its path holds a control character");
        ensure!(self.name.len() + self.value.len() <= LARGEST, "it is over {LARGEST} bytes");
        ensure!(
            !(self.covers_subdomains() && is_public_suffix(self.host())),
            "its domain is a public suffix"
        );
        Ok(())
    }

    /// RFC 6265, section 5.4. Each request is a top-level one that a person asked for.
    pub fn goes_to(&self, url: &Url, now: f64) -> bool {
        let host = address::host(url);
        let in_domain = self.covers_subdomains() && ip_of(host).is_none();
        (host == self.host() || (in_domain && is_under(host, self.host())))
            && self.covers_path(url.path())
            && (!self.secure || is_trustworthy(url))
            && !self.has_expired(now)
            && self.is_first_party()
    }

    /// False if it is partitioned for use only inside another site's pages.
    pub fn is_first_party(&self) -> bool {
        self.partition_key.as_ref().is_none_or(|top| top.rsplit('/').next() == Some(self.site()))
    }

    pub fn covers_path(&self, path: &str) -> bool {
        path.strip_prefix(&self.path).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with('/') || self.path.ends_with('/')
        })
    }

    /// `name=value`, as the bytes that the server sent.
    pub fn pair(&self) -> Vec<u8> {
        let equals = if self.name.is_empty() { "" } else { "=" };
        to_wire(&format!("{}{equals}{}", self.name, self.value))
    }
}

pub fn to_wire(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match u32::from(c).checked_sub(RAW_BYTES).map(u8::try_from) {
            Some(Ok(raw @ 0x80..)) => bytes.push(raw),
            _ => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

pub fn from_wire(bytes: &[u8]) -> String {
    let raw = |byte: &u8| char::from_u32(RAW_BYTES + u32::from(*byte));
    let chunks = bytes.utf8_chunks();
    chunks
        .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(raw)))
        .collect()
}

/// Whether `Secure` cookies may travel to and from the URL.
pub fn is_trustworthy(url: &Url) -> bool {
    let host = address::host(url);
    url.scheme() == "https"
        || is_under(host, "localhost")
        || ip_of(host).is_some_and(|ip| ip.is_loopback())
}

pub fn is_public_suffix(host: &str) -> bool {
    ip_of(host).is_none() && public_suffix(host).is_none_or(|suffix| suffix == host)
}

/// Applies changes in order. A cookie keeps its place when it is replaced, since the order of the
/// list is the order of creation. Expired cookies go.
pub fn merge(cookies: &mut Vec<Cookie>, changes: &[Cookie]) {
    let now = unix_now();
    let mut places: HashMap<Identity, usize> = HashMap::new();
    let mut merged: Vec<&Cookie> = Vec::new();
    for cookie in cookies.iter().chain(changes) {
        match places.get(&cookie.identity()) {
            Some(&place) if !merged[place].has_expired(now) => merged[place] = cookie,
            _ => {
                places.insert(cookie.identity(), merged.len());
                merged.push(cookie);
            }
        }
    }
    *cookies = merged.into_iter().filter(|cookie| !cookie.has_expired(now)).cloned().collect();
}

pub fn by_site(cookies: Vec<Cookie>) -> HashMap<String, Vec<Cookie>> {
    let mut sites: HashMap<String, Vec<Cookie>> = HashMap::new();
    for cookie in cookies {
        sites.entry(cookie.site().into()).or_default().push(cookie);
    }
    sites
}
