//! Top-level loads, tabs, and verbs that wait for each other.

use std::time::Duration;

use crate::browser::machine::scenario::{Scenario, TAB, url};
use crate::browser::machine::{
    Dialog, Event, GateEvent, NetworkEvent, PageEvent, Phase, Readiness, ResourceKind, VerbEvent,
};
use crate::failure::Failure;

const DRIVES: VerbEvent = VerbEvent::Began { drives: true };

#[test]
fn a_load_goes_through_its_phases() {
    let mut s = Scenario::new();
    s.is_in_gap = true;
    s.verb(1, DRIVES).verb(1, VerbEvent::Navigates);
    assert!(matches!(s.tab().phase, Phase::Announced { .. }));
    s.page(TAB, PageEvent::StartedLoading(TAB.into())).load(TAB, "/a").saw("queue /a");
    assert!(matches!(s.tab().phase, Phase::Queued { is_held: true, .. }));
    s.let_one_through().saw("send /a").answer("/a", 302).saw("");
    assert!(matches!(s.tab().phase, Phase::Redirected(_)));
    s.pause(TAB, ResourceKind::Document, "/b", Some("/a")).saw("share /b, send /b");
    s.answer("/b", 200).saw("finish /b");
    assert!(matches!(s.tab().phase, Phase::Answered { .. }));
    s.page(TAB, PageEvent::Committed(TAB.into(), url("/b")));
    assert!(!s.tab().is_leaving() && !s.tab().is_parsed());
    s.page(TAB, PageEvent::Parsed);
    assert_eq!(s.tab().readiness, Readiness::LoadingAssets);
    s.page(TAB, PageEvent::StoppedLoading(TAB.into()));
    assert_eq!(
        (s.tab().readiness, s.tab().verdict.as_ref().map(|it| it.status), s.active(1).loads),
        (Readiness::Complete, Some(200), 1)
    );
}

#[test]
fn an_announcement_lapses_if_nothing_comes_of_it() {
    let mut s = Scenario::new();
    assert!(s.page(TAB, PageEvent::WillNavigate(TAB.into())).wait(999).tab().is_leaving());
    assert!(!s.wait(1).tab().is_leaving());
}

#[test]
fn a_queued_load_is_never_sent_once_it_is_unwanted() {
    let ends: [fn(&mut Scenario) -> &mut Scenario; 7] = [
        |s| s.verb(1, VerbEvent::RefusesLoads),
        |s| s.verb(1, VerbEvent::GaveUp),
        |s| s.verb(1, VerbEvent::Navigates),
        |s| s.network(NetworkEvent::Failed("/a".into())),
        |s| s.page(TAB, PageEvent::Crashed),
        |s| s.feed(Event::Detached(TAB.into())),
        |s| {
            let ticket = *s.waiters.keys().next().unwrap();
            s.feed(Event::Gate(GateEvent::Refused(ticket, Failure::usage("no"))))
        },
    ];
    for end in ends {
        let mut s = Scenario::new();
        s.is_in_gap = true;
        end(s.verb(1, DRIVES).load(TAB, "/a"))
            .let_one_through()
            .saw("queue /a, give back /a, abort /a");
    }
}

#[test]
fn nothing_leaves_a_browser_that_is_closing() {
    Scenario::new().feed(Event::Closing).load(TAB, "/a").call("/b").saw("queue /a, give back /a");
}

#[test]
fn a_document_waits_for_the_news_of_what_it_is_in() {
    let mut s = Scenario::new();
    s.load("popup", "/popup").load("frame", "/frame").load("unknown", "/unknown").saw("");
    s.open("popup", Some(TAB)).saw("queue /popup, send /popup");
    s.page(TAB, PageEvent::FrameAdded("frame".into())).saw("send /frame");
    s.wait(2000).saw("queue /unknown, send /unknown");
}

#[test]
fn a_verb_waits_only_for_those_that_drive_its_own_tab() {
    let mut s = Scenario::new();
    let reads = || VerbEvent::Began { drives: false };
    s.open("other", None).verb(1, reads()).verb(2, DRIVES).verb(3, reads());
    s.verb(4, reads()).verb(4, VerbEvent::MovedTo("other".into())).verb(5, DRIVES);
    let before = |number| s.machine.verb_before(s.active(number)).map(|verb| verb.id.0);
    assert_eq!([2, 3, 5].map(before), [None, Some(2), None]);
}

#[test]
fn a_wait_at_the_gate_stops_the_clocks_of_its_tab_alone() {
    let mut s = Scenario::new();
    s.is_in_gap = true;
    s.open("other", None).verb(1, DRIVES).verb(2, DRIVES);
    s.verb(3, VerbEvent::BeganWithoutTab).verb(3, VerbEvent::MovedTo("other".into()));
    s.wait(1000).load(TAB, "/a").wait(40_000).let_one_through().wait(1000);
    let seconds = |s: &Scenario, number| s.active(number).clock.elapsed(s.now).as_secs();
    assert_eq!([1, 2, 3].map(|number| seconds(&s, number)), [2, 2, 42]);
    assert_eq!(s.active(1).clock.waited(s.now), Duration::from_secs(40));
    assert_eq!(seconds(s.verb(1, VerbEvent::Ended), 2), 0);
}

#[test]
fn a_block_between_verbs_is_kept_for_the_next() {
    let mut s = Scenario::new();
    s.call("/a").answer("/a", 429).verb(1, DRIVES).verb(2, DRIVES);
    assert_eq!([1, 2].map(|number| s.active(number).earlier_trouble.is_some()), [true, false]);
}

#[test]
fn a_question_is_cancelled_but_leaving_is_agreed_to() {
    let dialog = |kind: &str| {
        PageEvent::Dialog(Dialog {
            kind: kind.into(),
            message: "sure?".into(),
            default_answer: None,
        })
    };
    let mut s = Scenario::new();
    s.verb(1, DRIVES)
        .page(TAB, dialog("confirm"))
        .page(TAB, dialog("beforeunload"))
        .saw("accept false, accept true");
    assert_eq!(s.active(1).notes.len(), 1);
    s.verb(1, VerbEvent::HandsOver).page(TAB, dialog("confirm")).saw("");
}

#[test]
fn a_verb_that_has_met_a_block_does_not_wait_for_the_pages_assets() {
    let mut s = Scenario::new();
    s.verb(1, DRIVES).call("/a").answer("/a", 429).pause(TAB, ResourceKind::Media, "/held", None);
    assert!(s.active(1).is_blocked() && !s.active(1).clock.is_stopped());
}
