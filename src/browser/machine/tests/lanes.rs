//! A page's own traffic.

use crate::browser::machine::scenario::{Scenario, TAB, url};
use crate::browser::machine::{Event, GateEvent, Head, NetworkEvent, PageEvent, ResourceKind};
use crate::pace::Origin;

fn burst(s: &mut Scenario, kind: ResourceKind, count: usize) -> usize {
    (0..count).for_each(|number| _ = s.pause(TAB, kind, &format!("/{number}"), None));
    s.take_log().len()
}

#[test]
fn a_block_stops_all_but_the_six_on_the_wire() {
    let mut s = Scenario::new();
    assert_eq!(burst(&mut s, ResourceKind::Xhr, 100), 6);
    s.answer("/0", 200).saw("send /6").answer("/1", 429);
    (2..7).for_each(|number| _ = s.answer(&format!("/{number}"), 200));
    s.wait(60_000).saw("");
}

#[test]
fn a_grant_from_before_a_block_is_not_used() {
    let mut s = Scenario::new();
    s.call("/a").is_paused = true;
    s.call("/b").saw("send /a");
    // The gate has let /b through, and has yet to hear of /a's response.
    let ticket = *s.waiters.keys().next().unwrap();
    s.machine.note_status("/a", 429);
    s.feed(Event::Gate(GateEvent::Granted(ticket))).saw("");
}

#[test]
fn an_assets_block_is_heard_without_a_pause() {
    let mut s = Scenario::new();
    let head = |status| Head { status, headers: Vec::new() };
    s.pause(TAB, ResourceKind::Media, "/a", None).pause(
        TAB,
        ResourceKind::Media,
        "//other.org/b",
        None,
    );
    assert!(!s.network(NetworkEvent::HeadArrived("//other.org/b".into(), head(429))).is_paused);
    assert!(s.network(NetworkEvent::HeadArrived("/a".into(), head(429))).is_paused);
}

#[test]
fn long_polls_and_aborted_calls_do_not_stop_a_page() {
    let mut s = Scenario::new();
    burst(&mut s, ResourceKind::Xhr, 8);
    s.network(NetworkEvent::Failed("/0".into()))
        .saw("send /6")
        .wait(9999)
        .saw("")
        .wait(1)
        .saw("send /7");
}

#[test]
fn assets_are_not_rationed_where_chromium_would_queue_none() {
    let multiplexed = || NetworkEvent::Responded {
        id: "/".into(),
        is_cached: false,
        multiplexed: Some(Origin::of(&url("/"))),
    };
    assert_eq!(burst(Scenario::new().network(multiplexed()), ResourceKind::Code, 50), 50);
    assert_eq!(burst(Scenario::new().network(multiplexed()), ResourceKind::Xhr, 50), 6);
}

#[test]
fn held_requests_leave_in_order_and_at_the_pages_pace() {
    let mut s = Scenario::new();
    s.is_paused = true;
    s.call("/a").wait(500).call("/b").call("/c").wait(8000).call("/d").wait(1000).saw("");
    s.let_one_through().saw("send /a").wait(499).saw("").wait(1).saw("send /b, send /c");
    s.wait(7999).saw("").call("/later").wait(1).saw("send /d");
    // It was made 9.5 s after the last, but not under the deadline.
    s.wait(2999).saw("").wait(1).saw("send /later").call("/now").saw("send /now");
}

#[test]
fn a_page_that_is_left_sends_only_its_beacons() {
    let mut s = Scenario::new();
    s.is_paused = true;
    s.call("/call").pause(TAB, ResourceKind::Beacon, "/beacon", None).wait(10);
    s.page(TAB, PageEvent::Committed(TAB.into(), url("//other.org/"))).let_one_through();
    s.saw("abort /call, send /beacon");
}
