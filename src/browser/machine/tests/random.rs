//! Traces that nobody thought of.

use std::collections::HashSet;

use crate::browser::machine::scenario::{Scenario, TAB, url};
use crate::browser::machine::{Author, Event, NetworkEvent, PageEvent, ResourceKind, VerbEvent};

const KINDS: [ResourceKind; 5] = [
    ResourceKind::Document,
    ResourceKind::Xhr,
    ResourceKind::Xhr,
    ResourceKind::Beacon,
    ResourceKind::Media,
];
const AUTHORS: [Author; 4] = [Author::Eval, Author::Unknown, Author::Page, Author::Routine];

#[test]
fn no_trace_leaves_a_request_paused_or_a_turn_open() {
    for seed in 0..1000 {
        let (mut s, mut random) = (Scenario::new(), fastrand::Rng::with_seed(seed));
        let (mut paused, mut sent, mut verb) = (HashSet::new(), Vec::<String>::new(), None);
        let account = |s: &mut Scenario, paused: &mut HashSet<String>, sent: &mut Vec<String>| {
            for line in s.take_log() {
                if let Some((how @ ("send" | "abort"), request)) = line.split_once(' ') {
                    assert!(paused.remove(request), "seed {seed}: {line} twice");
                    sent.extend((how == "send").then(|| request.into()));
                }
            }
        };
        for step in 0..60 {
            match (random.u8(..12), verb) {
                (0..4, _) => {
                    let (path, kind) = (format!("/{step}"), KINDS[random.usize(..KINDS.len())]);
                    paused.insert(path.clone());
                    s.report(kind, &path, AUTHORS[random.usize(..AUTHORS.len())])
                        .pause(TAB, kind, &path, None);
                }
                (4..6, _) if !sent.is_empty() => {
                    let request = sent.swap_remove(random.usize(..sent.len()));
                    match random.choice([0, 200, 200, 204, 302, 429]).unwrap() {
                        0 => s.network(NetworkEvent::Failed(request)),
                        status => s.answer(&request, status),
                    };
                }
                (6, _) => s.is_in_gap = random.bool(),
                (7, _) => _ = s.let_one_through(),
                (8, _) => _ = s.page(TAB, PageEvent::Committed(TAB.into(), url("/"))),
                (9, None) => {
                    s.act(*verb.insert(step)).verb(step, VerbEvent::TracesCalls);
                    s.verb(step, VerbEvent::RunsScript);
                }
                (9, Some(running)) => _ = s.verb(running, VerbEvent::GaveUp),
                (10, Some(running)) => verb = (s.verb(running, VerbEvent::Ended), None).1,
                _ => _ = s.wait(random.u64(..3000)),
            }
            account(&mut s, &mut paused, &mut sent);
        }
        verb.map(|verb| s.verb(verb, VerbEvent::Ended));
        s.feed(Event::Detached(TAB.into()));
        for _ in 0..60 {
            account(s.let_one_through().wait(60_000), &mut paused, &mut sent);
            sent.drain(..).for_each(|request| _ = s.answer(&request, 200));
        }
        assert!(
            paused.is_empty() && s.waiters.is_empty() && s.turns.is_empty(),
            "seed {seed}: {paused:?} {:?}",
            s.turns
        );
    }
}
