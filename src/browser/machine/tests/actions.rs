//! An action's turn, and the calls of a script.

use std::time::Duration;

use crate::browser::machine::scenario::{Scenario, TAB, url};
use crate::browser::machine::{Author, Event, NetworkEvent, PageEvent, ResourceKind, VerbEvent};

/// An action that has its turn, on a site with a gap.
fn acting() -> Scenario {
    let mut s = Scenario::new();
    s.is_in_gap = true;
    s.act(1).saw("queue /action");
    s
}

fn script_call<'a>(s: &'a mut Scenario, path: &str) -> &'a mut Scenario {
    // The pause can come before the page's own report.
    s.pause(TAB, ResourceKind::Xhr, path, None).report(ResourceKind::Fetch, path, Author::Eval)
}

#[test]
fn an_action_that_reaches_its_site_counts_once() {
    acting()
        .call("/a")
        .call("/b")
        .verb(1, VerbEvent::Ended)
        .saw("send /a, send /b, finish /action");
    acting()
        .call("//api.other.org/a")
        .verb(1, VerbEvent::Ended)
        .saw("send //api.other.org/a, finish /action");
    acting().network(NetworkEvent::SocketSent).verb(1, VerbEvent::Ended).saw("finish /action");
    let moved = PageEvent::MovedWithinDocument(TAB.into(), url("/route"));
    acting().page(TAB, moved).verb(1, VerbEvent::Ended).saw("finish /action");
}

#[test]
fn an_action_that_does_not_gives_its_turn_back() {
    let mut s = acting();
    s.page(TAB, PageEvent::MovedWithinDocument(TAB.into(), url("/"))).call("//other.org/count");
    s.verb(1, VerbEvent::Ended).saw("send //other.org/count, give back /action");
}

#[test]
fn only_the_first_load_of_an_action_shares_its_turn() {
    let mut s = acting();
    s.call("/sign-in").load(TAB, "/home").answer("/home", 200);
    s.saw("send /sign-in, share /home, send /home, finish /home")
        .load(TAB, "/next")
        .saw("queue /next");
}

#[test]
fn a_link_to_another_site_does_not_hold_up_this_one() {
    acting().load(TAB, "//other.org/a").saw("give back /action, queue /a");
}

#[test]
fn a_call_from_a_timer_that_outlasts_its_action_takes_a_turn() {
    let left = || VerbEvent::LeftTimer(Duration::from_secs(2));
    let mut s = acting();
    s.verb(1, left()).verb(1, VerbEvent::Ended).saw("give back /action");
    s.wait(1900).call("/late").call("/its-sequel").saw("queue /late, send /its-sequel");

    let mut s = acting();
    s.verb(1, left())
        .verb(1, VerbEvent::Ended)
        .wait(2100)
        .call("/poll")
        .saw("give back /action, send /poll");
}

#[test]
fn each_call_of_a_script_takes_a_turn_and_the_pages_own_pass_them() {
    let mut s = acting();
    s.verb(1, VerbEvent::RunsScript);
    for path in ["/1", "/2", "/3"] {
        script_call(&mut s, path);
    }
    s.saw("share /1, send /1, queue /2").call("/poll").saw("send /poll");
    assert!(s.active(1).clock.is_stopped());
    s.answer("/1", 200).let_one_through().saw("finish /1, send /2, queue /3");
    s.verb(1, VerbEvent::GaveUp).saw("give back /3, abort /3");
}

#[test]
fn the_pages_answers_to_a_script_take_turns_but_not_its_polls_or_assets() {
    let mut s = acting();
    s.verb(1, VerbEvent::TracesCalls).verb(1, VerbEvent::RunsScript);
    s.call("/1").call("/2").saw("share /1, send /1, queue /2");
    s.report(ResourceKind::Fetch, "/poll", Author::Routine).pause(
        TAB,
        ResourceKind::Xhr,
        "/poll",
        None,
    );
    s.report(ResourceKind::Media, "/lazy", Author::Unknown).pause(
        TAB,
        ResourceKind::Media,
        "/lazy",
        None,
    );
    s.call("//other.org/count").saw("send /poll, send /lazy, send //other.org/count");
    s.verb(1, VerbEvent::ScriptReturned).wait(1100).call("/later").saw("send /later");
}

#[test]
fn a_timer_that_a_script_left_holds_up_no_later_verb() {
    let mut s = acting();
    s.verb(1, VerbEvent::RunsScript).verb(1, VerbEvent::ScriptReturned).verb(1, VerbEvent::Ended);
    script_call(s.verb(2, VerbEvent::Began { drives: true }), "/tick")
        .saw("give back /action, queue /tick");
    assert!(!s.active(2).clock.is_stopped() && s.active(2).awaited.is_empty());
}

#[test]
fn a_verb_awaits_calls_and_code_but_not_pictures_or_an_unread_body() {
    let mut s = acting();
    let responded =
        |id: &str| NetworkEvent::Responded { id: id.into(), is_cached: false, multiplexed: None };
    for (kind, path) in [
        (ResourceKind::Fetch, "/f"),
        (ResourceKind::Code, "/c"),
        (ResourceKind::Media, "/m"),
        (ResourceKind::Beacon, "/b"),
    ] {
        s.report(kind, path, Author::Page).network(responded(path));
    }
    assert_eq!(s.active(1).awaited.keys().collect::<Vec<_>>(), ["/c"]);
    assert!(s.network(NetworkEvent::Finished("/c".into())).active(1).awaited.is_empty());
}

#[test]
fn a_failed_call_is_noted_without_its_query() {
    let mut s = acting();
    s.call("/a?token=1").answer("/a?token=1", 405);
    assert_eq!(s.active(1).notes, ["the page's call GET https://example.com/a?... got HTTP 405"]);
}

#[test]
fn a_popup_is_the_result_unless_it_closes_or_its_opener_leaves() {
    let result =
        |s: &Scenario| (s.active(1).tab().unwrap().to_owned(), s.machine.current.clone().unwrap());
    let [home, popup] = [TAB, "popup"].map(|tab| (tab.to_owned(), tab.to_owned()));
    assert_eq!(result(acting().open("popup", Some(TAB))), popup);
    assert_eq!(result(acting().open("popup", Some(TAB)).load(TAB, "/story")), home);
    assert_eq!(result(acting().load(TAB, "/story").open("popup", Some(TAB))), home);
    assert_eq!(
        result(acting().open("popup", Some(TAB)).feed(Event::Detached("popup".into()))),
        home
    );
}
