//! One URL's way through the gate, its redirects and its retries.
//!
//! A load never sleeps. It says how long it is held, so a list can give its worker to another site.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ureq::http::response::Parts;
use ureq::http::{HeaderValue, header};
use url::Url;

use super::body::Body;
use super::client::Client;
use super::request::{Request, Template};
use super::reuse::StaleConnection;
use crate::cookies::{Cookie, Jar, unix_now};
use crate::pace::{Access, Gate, Pause, Poll, Trigger, Wait, Waiter};
use crate::sync::Guarded;
use crate::text::{address, date};

/// What every load of a command shares.
pub struct Fetcher {
    pub gate: Gate,
    pub client: Client,
    pub jar: Option<Jar>,
    /// From `-b FILE`. They are sent until the server replaces them, and are not saved.
    pub lent_cookies: Mutex<Vec<Cookie>>,
    pub template: Template,
    /// `None` stops at the first response.
    pub max_redirects: Option<usize>,
    pub retries: u32,
}

impl Fetcher {
    fn cookies_for(&self, url: &Url) -> Result<Vec<Cookie>> {
        let mut cookies = self.jar.as_ref().map_or(Ok(Vec::new()), |jar| jar.cookies_for(url))?;
        let lent = self.lent_cookies.guard();
        let lent: Vec<_> = lent.iter().filter(|cookie| cookie.goes_to(url, unix_now())).collect();
        cookies.retain(|cookie| !lent.iter().any(|lent| lent.name == cookie.name));
        cookies.extend(lent.into_iter().cloned());
        Ok(cookies)
    }

    pub fn save_cookies(&self) -> Result<()> {
        self.jar.as_ref().map_or(Ok(()), Jar::save)
    }
}

pub struct Response {
    pub url: Url,
    /// The heads of the redirects that led here.
    pub hops: Vec<Parts>,
    pub head: Parts,
    pub body: Body,
    pub pause: Option<Pause>,
    /// The gap that began with this response.
    pub gap: Duration,
}

pub enum Step {
    Held(Wait),
    Done(Box<Response>),
}

pub struct Load {
    first: Url,
    request: Request,
    waiter: Waiter,
    hops: Vec<Parts>,
    retries: u32,
    waited: Duration,
}

fn access(request: &Request) -> Access {
    Access::of_method(request.template.method.as_str())
}

impl Load {
    pub fn new(fetcher: &Fetcher, url: &Url) -> Result<Self> {
        let request = Request::new(url, fetcher.template.clone())?;
        Ok(Self {
            waiter: fetcher.gate.enter(url, access(&request)),
            first: url.clone(),
            request,
            hops: Vec::new(),
            retries: fetcher.retries,
            waited: Duration::ZERO,
        })
    }

    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// Goes on until the final response's headers are in, or the gate holds it.
    pub fn advance(&mut self, fetcher: &Fetcher, before_hop: impl Fn()) -> Result<Step> {
        loop {
            let turn = match self.waiter.poll()? {
                Poll::Ready(turn) => turn,
                Poll::Pending(wait) => return Ok(Step::Held(wait)),
            };
            self.waited += turn.waited();
            let url = self.request.url.clone();
            let in_context = || address::brief(&url);
            let (head, body, pause) = match self.exchange(fetcher) {
                // The server may have seen it after all, so it takes a new turn.
                Err(error)
                    if error.is::<StaleConnection>()
                        && self.request.template.method.is_idempotent() =>
                {
                    self.waiter = fetcher.gate.enter(&url, access(&self.request));
                    continue;
                }
                exchanged => exchanged.with_context(in_context)?,
            };
            let blocked = pause.as_ref().filter(|pause| pause.cause.is_block());
            if let Some(location) = redirect_target(&head)
                .filter(|_| blocked.is_none() && fetcher.max_redirects.is_some())
            {
                self.request = self.next_hop(fetcher, &head, location).with_context(in_context)?;
                self.waiter =
                    turn.redirect(&url, pause.as_ref(), &self.request.url, access(&self.request));
                self.hops.push(head);
                before_hop();
                body.discard();
            } else if blocked.is_some_and(|block| self.may_retry(fetcher, block)) {
                self.retries -= 1;
                self.hops.clear();
                self.request = Request::new(&self.first, fetcher.template.clone())?;
                self.waiter = fetcher.gate.enter(&self.first, access(&self.request));
            } else {
                let (hops, gap) = (std::mem::take(&mut self.hops), turn.finish());
                return Ok(Step::Done(Box::new(Response { url, hops, head, body, pause, gap })));
            }
        }
    }

    fn exchange(&mut self, fetcher: &Fetcher) -> Result<(Parts, Body, Option<Pause>)> {
        let url = &self.request.url;
        let headers = self.request.headers_with(&fetcher.cookies_for(url)?)?;
        let (head, wire) = fetcher.client.send(&self.request, headers)?.into_parts();
        let pause = fetcher.gate.record(url, head.status.as_u16(), &head.headers);

        if let Some(jar) =
            fetcher.jar.as_ref().filter(|_| head.headers.contains_key(header::SET_COOKIE))
        {
            let stated =
                head.headers.get(header::DATE).and_then(|date| date::parse(date.to_str().ok()?));
            let set_cookies =
                head.headers.get_all(header::SET_COOKIE).iter().map(HeaderValue::as_bytes);
            let accepted =
                jar.receive(url, stated.map(|date| date.as_second() as f64), set_cookies)?;
            let is_replaced = |lent: &Cookie| {
                accepted.iter().any(|new| new.name == lent.name && new.site() == lent.site())
            };
            fetcher.lent_cookies.guard().retain(|lent| !is_replaced(lent));
            self.request.yield_cookies_to(&accepted)?;
        }
        let body = Body::new(wire, &head.headers, fetcher.client.timeout());
        Ok((head, body, pause))
    }

    fn next_hop(&self, fetcher: &Fetcher, head: &Parts, location: &HeaderValue) -> Result<Request> {
        let most = fetcher.max_redirects.unwrap_or(0);
        ensure!(self.hops.len() < most, "too many redirects: more than {most} (--max-redirs)");
        self.request.redirected(head.status, location)
    }

    fn may_retry(&self, fetcher: &Fetcher, block: &Pause) -> bool {
        self.retries > 0
            && fetcher.template.method.is_idempotent()
            && block.cause.trigger != Trigger::Challenge
            // Past the ceiling, the block itself is the answer.
            && fetcher.gate.pause(&self.request.url).is_ok()
    }
}

fn redirect_target(head: &Parts) -> Option<&HeaderValue> {
    let redirects = matches!(head.status.as_u16(), 301 | 302 | 303 | 307 | 308);
    head.headers.get(header::LOCATION).filter(|_| redirects)
}
