//! What to send, and what of it follows a redirect.

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use ureq::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use ureq::http::{Method, StatusCode};
use url::Url;

use super::payload::Payload;
use crate::cookies::Cookie;
use crate::pace::Origin;
use crate::text::address;

pub const USER_AGENT: &str = concat!("harnery/", env!("CARGO_PKG_VERSION"));

/// Not `deflate`, about whose format servers disagree.
const OFFERABLE: [&str; 3] = ["gzip", "br", "identity"];

/// Any other header may hold a secret, so only these follow a redirect to another origin.
pub const HARMLESS: [HeaderName; 10] = [
    header::ACCEPT,
    header::ACCEPT_ENCODING,
    header::ACCEPT_LANGUAGE,
    header::CACHE_CONTROL,
    header::CONTENT_TYPE,
    header::IF_MODIFIED_SINCE,
    header::IF_UNMODIFIED_SINCE,
    header::RANGE,
    header::REFERER,
    header::USER_AGENT,
];

/// The request that the command line describes, for any URL.
#[derive(Clone)]
pub struct Template {
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Option<Payload>,
}

/// Reads curl's `-H`: `Name: value`, `Name;` for an empty value, or `Name:` to send none.
pub fn parse_header(line: &[u8]) -> Result<(HeaderName, Option<HeaderValue>)> {
    let (name, value) = match (line.iter().position(|byte| *byte == b':'), line.trim_ascii()) {
        (Some(colon), _) => {
            (&line[..colon], Some(line[colon + 1..].trim_ascii()).filter(|v| !v.is_empty()))
        }
        (None, [name @ .., b';']) => (name, Some(&[][..])),
        (None, _) => bail!("a header is written 'Name: value'"),
    };
    let name = HeaderName::from_bytes(name.trim_ascii()).ok().context("invalid header name")?;
    let value = value.map(HeaderValue::from_bytes).transpose().ok();
    let value = value.with_context(|| format!("the value of {name} holds a control character"))?;
    Ok((name, value))
}

pub fn basic_auth(user_and_password: &[u8]) -> Result<HeaderValue> {
    let encoded = base64::engine::general_purpose::STANDARD.encode(user_and_password);
    Ok(format!("Basic {encoded}").try_into()?)
}

impl Template {
    /// The headers that are sent unless the user says otherwise.
    pub fn default_headers() -> HeaderMap {
        HeaderMap::from_iter([
            (header::USER_AGENT, HeaderValue::from_static(USER_AGENT)),
            (header::ACCEPT, HeaderValue::from_static("*/*")),
            (header::ACCEPT_ENCODING, HeaderValue::from_static("gzip, br")),
        ])
    }

    /// What of it may go to another origin than the one that the user named.
    pub fn without_secrets(&self) -> Self {
        let harmless = self.headers.iter().filter(|(name, _)| HARMLESS.contains(name));
        let headers = harmless.map(|(name, value)| (name.clone(), value.clone())).collect();
        Self { headers, ..self.clone() }
    }

    /// Drops what a browser's copied headers promise and this client can't keep.
    pub fn drop_false_promises(&mut self) -> Result<()> {
        self.headers.remove(header::CONTENT_LENGTH);
        self.headers.remove(header::EXPECT);
        if let Some(offer) = self.headers.get_mut(header::ACCEPT_ENCODING) {
            let offered = String::from_utf8_lossy(offer.as_bytes()).to_lowercase();
            let known =
                |item: &&str| OFFERABLE.contains(&item.split(';').next().unwrap_or("").trim());
            let kept: Vec<_> = offered.split(',').map(str::trim).filter(known).collect();
            *offer =
                if kept.is_empty() { "identity".into() } else { kept.join(", ") }.try_into()?;
        }
        Ok(())
    }
}

/// One request of a load: the first, or a redirect hop.
#[derive(Clone)]
pub struct Request {
    /// Without credentials, which have become a header.
    pub url: Url,
    pub template: Template,
}

impl Request {
    /// The user's own `Authorization` comes first, then a password in the URL, then `from_netrc`.
    pub fn new(url: &Url, mut template: Template, from_netrc: Option<String>) -> Result<Self> {
        ensure!(
            address::is_web(url),
            "only http and https URLs can be fetched, not {}:",
            url.scheme()
        );
        let from_url = address::credentials(url).map(|(user, word)| format!("{user}:{word}"));
        if let Some(credentials) = from_netrc.filter(|_| url.password().is_none()).or(from_url) {
            let basic = basic_auth(credentials.as_bytes())?;
            template.headers.entry(header::AUTHORIZATION).or_insert(basic);
        }
        Ok(Self { url: address::without_credentials(url), template })
    }

    /// What to send to the URL that this is redirected to, by the rules of browsers.
    pub fn redirected(&self, status: StatusCode, to: &Url) -> Template {
        let stays = Origin::of(to) == Origin::of(&self.url);
        let mut next = if stays { self.template.clone() } else { self.template.without_secrets() };
        let becomes_get = match status.as_u16() {
            301 | 302 => next.method == Method::POST,
            303 => next.method != Method::HEAD,
            _ => false,
        };
        if becomes_get {
            (next.method, next.body) = (Method::GET, None);
            next.headers.remove(header::CONTENT_TYPE);
            next.headers.remove(header::TRANSFER_ENCODING);
        }
        next
    }

    /// Stops sending the user's own version of cookies that the server has just set.
    pub fn yield_cookies_to(&mut self, newer: &[Cookie]) -> Result<()> {
        let is_current = |pair: &Vec<u8>| !newer.iter().any(|c| c.name.as_bytes() == name_of(pair));
        let kept: Vec<_> = self.given_cookies().into_iter().filter(is_current).collect();
        set_cookie_header(&mut self.template.headers, &kept)
    }

    /// The headers to send. A cookie that the user gave stands in for the jar's of that name.
    pub fn headers_with(&self, from_jar: &[Cookie]) -> Result<HeaderMap> {
        let given = self.given_cookies();
        let is_free =
            |cookie: &&Cookie| !given.iter().any(|pair| name_of(pair) == cookie.name.as_bytes());
        let pairs: Vec<_> = from_jar.iter().filter(is_free).map(Cookie::pair).collect();
        let mut headers = self.template.headers.clone();
        set_cookie_header(&mut headers, &[pairs, given].concat())?;
        let length = self.template.body.as_ref().and_then(Payload::length);
        if let Some(length) = length.filter(|_| !headers.contains_key(header::TRANSFER_ENCODING)) {
            headers.insert(header::CONTENT_LENGTH, length.into());
        }
        Ok(headers)
    }

    fn given_cookies(&self) -> Vec<Vec<u8>> {
        let headers = self.template.headers.get_all(header::COOKIE).iter();
        let pairs = headers.flat_map(|header| header.as_bytes().split(|byte| *byte == b';'));
        pairs.map(<[u8]>::trim_ascii).filter(|pair| !pair.is_empty()).map(Vec::from).collect()
    }
}

fn name_of(pair: &[u8]) -> &[u8] {
    pair.split(|byte| *byte == b'=').next().unwrap_or_default()
}

fn set_cookie_header(headers: &mut HeaderMap, pairs: &[Vec<u8>]) -> Result<()> {
    headers.remove(header::COOKIE);
    if !pairs.is_empty() {
        let value = HeaderValue::from_bytes(&pairs.join(&b"; "[..]));
        headers.insert(header::COOKIE, value.context("a cookie holds a control character")?);
    }
    Ok(())
}
