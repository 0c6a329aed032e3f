//! One URL's way through the gate, its redirects and its retries.
//!
//! A load never sleeps. It says how long it is held, so a list can give its worker to another site.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ureq::http::response::Parts;
use ureq::http::{HeaderMap, HeaderValue, header};
use url::Url;

use super::body::Body;
use super::client::Client;
use super::request::{Request, Template};
use crate::cookies::{Cookie, Jar, unix_now};
use crate::pace::{Gate, Pause, Poll, Trigger, Verdict, Wait, Waiter};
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

    /// Takes in a response's cookies, and returns those that it accepted.
    fn receive_cookies(&self, url: &Url, headers: &HeaderMap) -> Result<Vec<Cookie>> {
        let Some(jar) = self.jar.as_ref().filter(|_| headers.contains_key(header::SET_COOKIE))
        else {
            return Ok(Vec::new());
        };
        let stated = headers.get(header::DATE).and_then(|date| date::parse(date.to_str().ok()?));
        let set_cookies = headers.get_all(header::SET_COOKIE).iter().map(HeaderValue::as_bytes);
        let accepted = jar.receive(url, stated.map(|date| date.as_second() as f64), set_cookies)?;
        let replaces =
            |new: &Cookie, lent: &Cookie| new.name == lent.name && new.site() == lent.site();
        self.lent_cookies.guard().retain(|lent| !accepted.iter().any(|new| replaces(new, lent)));
        Ok(accepted)
    }

    pub fn save_cookies(&self) -> Result<()> {
        self.jar.as_ref().map_or(Ok(()), Jar::save)
    }
}

pub struct Response {
    pub verdict: Verdict,
    /// The heads of the redirects that led here.
    pub hops: Vec<Parts>,
    pub head: Parts,
    pub body: Body,
}

pub enum Progress {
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

impl Load {
    pub fn new(fetcher: &Fetcher, url: &Url) -> Result<Self> {
        let request = Request::new(url, fetcher.template.clone())?;
        Ok(Self {
            waiter: fetcher.gate.enter_load(url, request.template.method.as_str()),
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
    pub fn advance(&mut self, fetcher: &Fetcher, before_hop: impl Fn()) -> Result<Progress> {
        loop {
            let mut turn = match self.waiter.poll()? {
                Poll::Ready(turn) => turn,
                Poll::Pending(wait) => return Ok(Progress::Held(wait)),
            };
            self.waited += turn.waited();
            let url = self.request.url.clone();
            let in_context = || address::brief(&url);
            let headers = self.request.headers_with(&fetcher.cookies_for(&url)?)?;
            let Some(response) =
                fetcher.client.send(&self.request, headers).with_context(in_context)?
            else {
                // The server may have seen it after all, so it takes a new turn.
                self.enter(fetcher);
                continue;
            };
            let (head, wire) = response.into_parts();
            let verdict = turn.record(head.status.as_u16(), &head.headers);
            self.request.yield_cookies_to(&fetcher.receive_cookies(&url, &head.headers)?)?;
            let body = Body::new(wire, &head.headers, fetcher.client.timeout());

            let follows = verdict.redirects && verdict.block().is_none();
            if let Some(most) = fetcher.max_redirects.filter(|_| follows) {
                self.request = self.next_hop(&head, most).with_context(in_context)?;
                self.waiter =
                    Waiter::after(turn, &self.request.url, self.request.template.method.as_str());
                self.hops.push(head);
                before_hop();
                body.discard();
            } else if verdict.block().is_some_and(|block| self.may_retry(fetcher, block)) {
                self.retries -= 1;
                self.hops.clear();
                self.request = Request::new(&self.first, fetcher.template.clone())?;
                self.enter(fetcher);
            } else {
                let hops = std::mem::take(&mut self.hops);
                return Ok(Progress::Done(Box::new(Response { verdict, hops, head, body })));
            }
        }
    }

    fn enter(&mut self, fetcher: &Fetcher) {
        self.waiter =
            fetcher.gate.enter_load(&self.request.url, self.request.template.method.as_str());
    }

    fn next_hop(&self, head: &Parts, most: usize) -> Result<Request> {
        ensure!(self.hops.len() < most, "too many redirects: more than {most} (--max-redirs)");
        self.request.redirected(head.status, &head.headers[header::LOCATION])
    }

    fn may_retry(&self, fetcher: &Fetcher, block: &Pause) -> bool {
        self.retries > 0
            && fetcher.template.method.is_idempotent()
            && block.cause.trigger != Trigger::Challenge
            // Past the ceiling, the block itself is the answer.
            && fetcher.gate.pause(&self.request.url).is_ok()
    }
}
