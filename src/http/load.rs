//! One URL's way through the gate, its redirects and its retries.
//!
//! A load never sleeps. It says how long it is held, so a list can give its worker to another site.

use std::mem;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ureq::http::{HeaderMap, Method, StatusCode, header};
use url::Url;

use super::body::Body;
use super::client::{Answer, Client};
use super::cookies::Cookies;
use super::head::Head;
use super::netrc::Netrc;
use super::request::{Request, Template};
use super::retry::{Retries, RetryPolicy};
use super::trace::Trace;
use super::verbose::Verbose;
use crate::pace::{Gate, Poll, Turn, Verdict, Wait, Waiter};
use crate::text::address;

/// What every load of a command shares.
pub struct Fetcher {
    pub gate: Gate,
    pub client: Client,
    pub cookies: Cookies,
    pub template: Template,
    pub netrc: Netrc,
    /// `None` stops at the first response.
    pub max_redirects: Option<usize>,
    /// From `--proto` and `--proto-redir`: whether a given URL, and a redirect, may be plain HTTP.
    pub may_start_in_clear: bool,
    pub may_redirect_to_clear: bool,
    pub retry: RetryPolicy,
    pub verbose: Option<Verbose>,
}

pub struct Response {
    pub verdict: Verdict,
    /// The heads of the redirects that led here.
    pub hops: Vec<Head>,
    pub head: Head,
    pub body: Body,
    pub trace: Trace,
}

impl Response {
    /// Every hop's status line and headers, as curl prints them.
    pub fn heads(&self) -> String {
        self.hops.iter().chain([&self.head]).map(Head::shown).collect()
    }
}

pub enum Progress {
    Held(Wait),
    /// It will be tried again after this long, for this reason.
    Retrying(Duration, String),
    Done(Box<Response>),
}

pub struct Load {
    first: Request,
    request: Request,
    /// Sent on every hop, besides the request's own.
    pub extra_headers: HeaderMap,
    waiter: Waiter,
    hops: Vec<Head>,
    retries: Retries,
    waited: Duration,
    /// What this try's earlier hops took.
    spent: Duration,
    hop_sent: Instant,
}

impl Load {
    pub fn new(fetcher: &Fetcher, url: &Url, template: Template) -> Result<Self> {
        let is_allowed = fetcher.may_start_in_clear || url.scheme() == "https";
        ensure!(is_allowed, "{}: --proto allows only https", address::brief(url));
        let request = Request::new(url, template, fetcher.netrc.credentials(url, true))?;
        Ok(Self {
            waiter: fetcher.gate.enter_load(url, request.template.method.as_str()),
            retries: Retries::new(fetcher.retry, &request.template.method),
            first: request.clone(),
            request,
            extra_headers: HeaderMap::new(),
            hops: Vec::new(),
            waited: Duration::ZERO,
            spent: Duration::ZERO,
            hop_sent: Instant::now(),
        })
    }

    pub fn waited(&self) -> Duration {
        self.waited
    }

    pub fn retries(&self) -> u32 {
        self.retries.used
    }

    /// When this try would have begun, had it not waited at the gate.
    pub fn began(&self) -> Instant {
        self.hop_sent - self.spent
    }

    /// What the redirects of this try took.
    pub fn spent_on_redirects(&self) -> Duration {
        self.spent
    }

    /// What was sent last.
    pub fn template(&self) -> &Template {
        &self.request.template
    }

    /// Goes on until the final response's headers are in, or it has to wait.
    pub fn advance(&mut self, fetcher: &Fetcher, before_hop: impl Fn()) -> Result<Progress> {
        loop {
            if let Some(progress) = self.advance_once(fetcher, &before_hop, || Ok(()))? {
                return Ok(progress);
            }
        }
    }

    /// Sends at most one request. `None` if another is to follow.
    pub fn advance_once(
        &mut self,
        fetcher: &Fetcher,
        before_hop: impl Fn(),
        may_send: impl Fn() -> Result<()>,
    ) -> Result<Option<Progress>> {
        let turn = match self.waiter.poll()? {
            Poll::Ready(turn) => turn,
            Poll::Pending(wait) => return Ok(Some(Progress::Held(wait))),
        };
        // A poll can take long, if it has to fetch robots.txt.
        if let Err(reason) = may_send() {
            turn.give_back();
            return Err(reason);
        }
        self.waited += turn.waited();
        let exchanged = self.exchange(fetcher, turn, before_hop);
        exchanged.or_else(|error| self.retry_after(fetcher, error).map(Some))
    }

    /// Starts another try if the error calls for one, and else gives it back.
    pub fn retry_after(&mut self, fetcher: &Fetcher, error: anyhow::Error) -> Result<Progress> {
        let Some(delay) = self.retries.after_error(&error) else { return Err(error) };
        self.restart(fetcher);
        Ok(Progress::Retrying(delay, format!("{error:#}")))
    }

    /// Goes back to the first URL, which takes a new turn.
    pub fn restart(&mut self, fetcher: &Fetcher) {
        (self.request, self.hops, self.spent) = (self.first.clone(), Vec::new(), Duration::ZERO);
        self.waiter =
            fetcher.gate.enter_load(&self.request.url, self.request.template.method.as_str());
    }

    /// Spends a turn on one request. `None` if another is to follow.
    fn exchange(
        &mut self,
        fetcher: &Fetcher,
        mut turn: Turn,
        before_hop: impl Fn(),
    ) -> Result<Option<Progress>> {
        let url = self.request.url.clone();
        let in_context = || address::brief(&url);
        let cookies = fetcher.cookies.for_url(&url);
        let mut headers = match cookies.and_then(|cookies| self.request.headers_with(&cookies)) {
            // A later hop may share the turn of one that was sent.
            Err(error) if self.hops.is_empty() => {
                turn.give_back();
                return Err(error);
            }
            headers => headers?,
        };
        headers.extend(self.extra_headers.clone());
        let wants_range = headers.contains_key(header::RANGE);
        fetcher.verbose.iter().for_each(|verbose| verbose.request(&self.request, &headers));
        self.hop_sent = Instant::now();
        let sent = fetcher.client.send(&self.request, headers, self.began());
        let Some(Answer { head, body, trace }) = sent.with_context(in_context)? else {
            // The server may have seen it after all, so it takes a new turn.
            self.waiter = Waiter::again(turn);
            return Ok(None);
        };
        let verdict = turn.record(head.status.as_u16(), &head.headers);
        fetcher.verbose.iter().for_each(|verbose| verbose.response(&head));
        self.request.yield_cookies_to(&fetcher.cookies.receive(&url, &head)?)?;
        let body = match body {
            // That it is a block matters more than what is wrong with it.
            Err(_) if verdict.block().is_some() => Body::empty(),
            body => body.with_context(in_context)?,
        };

        let follows = verdict.redirects && verdict.block().is_none();
        if let Some(most) = fetcher.max_redirects.filter(|_| follows) {
            self.request = self.next_hop(fetcher, &head, most).with_context(in_context)?;
            self.waiter =
                Waiter::after(turn, &self.request.url, self.request.template.method.as_str());
            self.hops.push(head);
            before_hop();
            body.discard();
            (self.spent, self.hop_sent) = (self.began().elapsed(), Instant::now());
            return Ok(None);
        }
        // Past the ceiling, the block itself is the answer.
        let may_retry = fetcher.retry.count > 0 && fetcher.gate.pause(&url).is_ok();
        if let Some(delay) = may_retry.then(|| self.retries.after_response(&verdict)).flatten() {
            self.restart(fetcher);
            let why = format!("{} answered HTTP {}", in_context(), verdict.status);
            return Ok((!delay.is_zero()).then_some(Progress::Retrying(delay, why)));
        }
        ensure!(
            wants_range || self.request.template.method == Method::HEAD || !is_partial(&head),
            "{}: the server sent only a part (HTTP 206), though none was asked for",
            in_context()
        );
        let hops = mem::take(&mut self.hops);
        Ok(Some(Progress::Done(Box::new(Response { verdict, hops, head, body, trace }))))
    }

    fn next_hop(&self, fetcher: &Fetcher, head: &Head, most: usize) -> Result<Request> {
        ensure!(self.hops.len() < most, "too many redirects: more than {most} (--max-redirs)");
        let url = head.location_from(&self.request.url).context("it redirects to a bad URL")?;
        let is_clear = url.scheme() == "http";
        ensure!(
            fetcher.may_redirect_to_clear || !is_clear,
            "it redirects to http, against --proto"
        );
        // A password that was to go over TLS never goes without.
        let is_downgrade = is_clear && self.first.url.scheme() == "https";
        let from_netrc = fetcher.netrc.credentials(&url, false).filter(|_| !is_downgrade);
        let template = self.request.redirected(head.status, &url);
        Request::new(&url, template, from_netrc).context("refused its redirect")
    }
}

fn is_partial(head: &Head) -> bool {
    head.status == StatusCode::PARTIAL_CONTENT
        && !matches!(head.content_range(), Some([0, last, size]) if size.checked_sub(1) == Some(last))
}
