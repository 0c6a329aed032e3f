//! Connects to a host's addresses side by side, as RFC 8305 has it.
//!
//! ureq tries them in turn, so a silent one would use up most of the time-out.

use std::net::SocketAddr;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use ureq::Error;
use ureq::unversioned::resolver::{DefaultResolver, Resolver};
use ureq::unversioned::transport::{ConnectionDetails, Connector, Either, TcpConnector, Transport};

use crate::http::trace;

/// How long an address has to itself. It is curl's figure.
const HEAD_START: Duration = Duration::from_millis(200);

type Connection = <TcpConnector as Connector>::Out;
type Outcome = Result<(Option<Connection>, Option<SocketAddr>), Error>;

#[derive(Debug)]
pub struct RaceAddresses;

impl<In: Transport> Connector<In> for RaceAddresses {
    type Out = Either<In, Connection>;

    fn connect(
        &self,
        details: &ConnectionDetails,
        below: Option<In>,
    ) -> Result<Option<Self::Out>, Error> {
        if below.is_some() {
            return Ok(below.map(Either::A));
        }
        let (connection, peer) =
            if details.addrs.len() > 1 { race(details) } else { dial(details) }?;
        trace::note(|trace| (trace.connected, trace.peer) = (Some(Instant::now()), peer));
        Ok(connection.map(Either::B))
    }
}

fn dial(details: &ConnectionDetails) -> Outcome {
    Ok((TcpConnector::default().connect(details, None::<()>)?, details.addrs.first().copied()))
}

fn race(details: &ConnectionDetails) -> Outcome {
    let (finish, outcomes) = mpsc::channel();
    let mut failure = Error::ConnectionFailed;
    for address in alternating(&details.addrs) {
        start(details, address, finish.clone());
        match outcomes.recv_timeout(HEAD_START) {
            Ok(Ok(winner)) => return Ok(winner),
            Ok(Err(error)) => failure = error,
            Err(_) => {}
        }
    }
    drop(finish);
    for outcome in outcomes {
        match outcome {
            Ok(winner) => return Ok(winner),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// A loser's thread is left to end by itself, and closes what it gets.
fn start(details: &ConnectionDetails, address: SocketAddr, finish: Sender<Outcome>) {
    let &ConnectionDetails { request_level, now, timeout, .. } = details;
    let (uri, config) = (details.uri.clone(), details.config.clone());
    let (current_time, run_connector, register_shutdown) = (
        details.current_time.clone(),
        details.run_connector.clone(),
        details.register_shutdown.clone(),
    );
    thread::spawn(move || {
        let resolver = &DefaultResolver::default();
        let mut addrs = resolver.empty();
        addrs.push(address);
        let _ = finish.send(dial(&ConnectionDetails {
            uri: &uri,
            addrs,
            config: &config,
            request_level,
            resolver,
            now,
            timeout,
            current_time,
            run_connector,
            register_shutdown,
        }));
    });
}

/// The two families take turns, since it is often a whole family that is broken.
fn alternating(addresses: &[SocketAddr]) -> Vec<SocketAddr> {
    let rank = |index: &usize| {
        let is_of_its_family = |other: &&SocketAddr| other.is_ipv4() == addresses[*index].is_ipv4();
        addresses[..*index].iter().filter(is_of_its_family).count()
    };
    let mut order: Vec<_> = (0..addresses.len()).collect();
    order.sort_by_key(rank);
    order.into_iter().map(|index| addresses[index]).collect()
}
