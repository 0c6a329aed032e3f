//! The browser's own cookies, which live in its network process and die with it.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::browser::chromium::{Call, CallError, Pipe, cdp};
use crate::cookies::{Cookie, SameSite};

/// The host of cookies that no page gets, and whose loss shows that the store has lost its others.
const MARKERS: &str = "harnery.invalid";
/// A call that the network process takes with it when it dies is never answered, so it is repeated.
const REPEAT_AFTER: Duration = Duration::from_secs(2);
const REPEATS: usize = 30;

pub struct CookieStore {
    pipe: Arc<Pipe>,
    /// The last two. A new one that is set just after a crash must not hide it.
    markers: Vec<Cookie>,
    markers_set: u64,
}

pub struct Contents {
    pub cookies: Vec<Cookie>,
    /// False if it has lost something since it was last marked.
    pub is_intact: bool,
}

impl CookieStore {
    pub fn new(pipe: Arc<Pipe>) -> Self {
        Self { pipe, markers: Vec::new(), markers_set: 0 }
    }

    pub fn read(&mut self) -> Result<Contents, CallError> {
        #[derive(Deserialize)]
        struct Reply {
            cookies: Vec<Value>,
        }
        let reply: Reply = self.ask(|| cdp!(Storage::GetCookies))?;
        let all = reply.cookies.into_iter().filter_map(from_browser);
        let (markers, cookies): (Vec<_>, _) = all.partition(|cookie| cookie.domain == MARKERS);
        let is_intact =
            self.markers.iter().all(|own| markers.iter().any(|it| it.value == own.value));
        if !is_intact {
            self.markers.clear();
        }
        Ok(Contents { cookies, is_intact })
    }

    /// Sets cookies, and marks the store as it then is. After a crash it may come back from its
    /// file, which is up to half a minute old, so each marker is a new one.
    pub fn write_and_mark(&mut self, cookies: &[Cookie]) -> Result<(), CallError> {
        let name = format!("marker{}", self.markers_set % 2);
        let marker = Cookie::new(&name, &fastrand::u64(..).to_string(), MARKERS.into());
        self.write(&[cookies, std::slice::from_ref(&marker)].concat())?;
        self.markers.retain(|old| old.name != name);
        self.markers.push(marker);
        self.markers_set += 1;
        Ok(())
    }

    fn write(&self, cookies: &[Cookie]) -> Result<(), CallError> {
        let list: Vec<_> = cookies.iter().filter_map(for_browser).collect();
        match self.ask::<IgnoredAny>(|| cdp!(Storage::SetCookies {"cookies": list})) {
            // One cookie that Chromium won't take fails them all, so it is hunted down and left out.
            Err(CallError::Refused(_)) if cookies.len() > 1 => {
                cookies.chunks(cookies.len().div_ceil(2)).try_for_each(|half| self.write(half))
            }
            Ok(_) | Err(CallError::Refused(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn ask<T: DeserializeOwned>(&self, call: impl Fn() -> Call) -> Result<T, CallError> {
        let (sender, replies) = mpsc::channel();
        let attempt = |_| {
            let sender = sender.clone();
            self.pipe.request(None, call(), move |reply| drop(sender.send(reply)));
            replies.recv_timeout(REPEAT_AFTER).ok()
        };
        (0..REPEATS).find_map(attempt).ok_or(CallError::Silent)?.read()
    }
}

/// The protocol's shape is the jar's, but for the partition and a missing `SameSite`.
fn from_browser(mut cookie: Value) -> Option<Cookie> {
    cookie["partitionKey"] = cookie["partitionKey"]["topLevelSite"].take();
    cookie["sameSiteUnspecified"] = cookie.get("sameSite").is_none().into();
    serde_json::from_value(cookie).ok()
}

/// `None` for a cookie that isn't text, which the protocol can't carry.
fn for_browser(cookie: &Cookie) -> Option<Value> {
    str::from_utf8(&cookie.pair()).ok()?;
    let Value::Object(mut fields) = json!(cookie) else { return None };
    if cookie.is_session() {
        fields.remove("expires");
    }
    // Chromium drops `None` without `Secure`.
    if cookie.same_site_unspecified || (cookie.same_site == SameSite::None && !cookie.secure) {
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
