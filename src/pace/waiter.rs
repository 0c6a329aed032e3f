//! A request on its way through the gate, after its origin's robots.txt if that is asked for.

use std::thread;

use url::Url;

use super::context::Context;
use super::error::Error;
use super::place::{Place, Poll};
use super::request::Request;
use super::robots::{RobotsFile, RobotsSource};
use super::turn::Turn;
use crate::text::address;

/// After more than these, the site counts as having no robots.txt.
const MOST_ROBOTS_REDIRECTS: usize = 5;

/// A place in a site's queue. Dropping it gives the place up.
#[derive(Debug)]
pub struct Waiter {
    place: Place,
    /// The place of the request for robots.txt, which goes first.
    robots_place: Option<Box<Place>>,
}

impl Waiter {
    pub(super) fn new(context: Context, request: Request) -> Self {
        Self { place: Place::new(context, request), robots_place: None }
    }

    /// The waiter for the load that a turn leads to: the next hop of a redirect, or the page that an
    /// action opens.
    pub(crate) fn after(turn: Turn, url: &Url, method: &str) -> Self {
        Self { place: Place::after(turn, url, method), robots_place: None }
    }

    /// The waiter for another turn at a request that got no answer.
    pub(crate) fn again(turn: Turn) -> Self {
        Self { place: Place::again(turn), robots_place: None }
    }

    /// Blocks until the request may leave.
    pub fn wait(mut self) -> Result<Turn, Error> {
        loop {
            match self.poll()? {
                Poll::Ready(turn) => return Ok(turn),
                Poll::Pending(wait) => thread::sleep(wait.poll_in),
            }
        }
    }

    /// Looks at the gate without sleeping, for callers that wait for many sites on one thread.
    ///
    /// A waiter that isn't polled for 5 s lets others pass, and regains its place at the next poll.
    pub fn poll(&mut self) -> Result<Poll, Error> {
        let Self { place, robots_place } = self;
        while !place.context.robots.clears(&mut place.request, &place.context.policy)? {
            let Context { robots, .. } = &place.context;
            let source =
                robots.source().ok_or_else(|| Error::RobotsUnread(place.request.origin.clone()))?;
            let new = || Box::new(Place::new(place.context.clone(), place.request.for_robots()));
            // It will come after another load of its site, and so needs a turn of its own.
            (place.shared_turn, place.has_had_turn) = (None, false);
            let waiting = robots_place.get_or_insert_with(new);
            let polled = waiting.poll()?;
            place.held_since = place.held_since.or(waiting.held_since);
            let Poll::Ready(turn) = polled else { return Ok(polled) };
            *robots_place = fetch_robots(turn, source, &place.request)?.map(Box::new);
        }
        *robots_place = None;
        place.poll()
    }
}

/// Spends a turn on one request for `wanted`'s robots.txt, by section 2.3 of RFC 9309. It stores the
/// file before the turn ends, or gives the place of the next hop.
fn fetch_robots(
    mut turn: Turn,
    source: &dyn RobotsSource,
    wanted: &Request,
) -> Result<Option<Place>, Error> {
    let context = turn.context.clone();
    // Whoever had the turn before may have fetched it.
    if context.robots.get(&wanted.origin).is_some() {
        turn.give_back();
        return Ok(None);
    }
    let url = turn.request.url.clone();
    let response = source
        .get(&url)
        .map_err(|why| Error::Unreachable(format!("{}: {why:#}", address::brief(&url))))?;
    let verdict =
        turn.record(response.status, response.headers.iter().map(|(name, value)| (name, value)));
    let location =
        response.headers.iter().find(|(name, _)| name == "location").filter(|_| verdict.redirects);
    let next = location.and_then(|(_, location)| url.join(location).ok()).filter(address::is_web);
    let file: RobotsFile = match (response.status, verdict.block(), next) {
        (status @ 500..600, ..) => Err(format!("HTTP {status}")),
        (_, Some(block), _) => return Err(Error::Blocked(block.clone())),
        (_, _, Some(next)) if turn.earlier.len() < MOST_ROBOTS_REDIRECTS => {
            return Ok(Some(Place::after(turn, &next, "GET")));
        }
        _ => Ok(response.text),
    };
    if let Err(error) = context.robots.put(&wanted.origin, file) {
        context.warn(format!("cannot keep robots.txt for other processes: {error}"));
    }
    Ok(None)
}
