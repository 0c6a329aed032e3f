//! The gap, as the server sees it.

use rustix::process::Signal;

use crate::support::*;

fn queue_up(user: &User, server: &Server, numbers: std::ops::Range<usize>) -> Vec<Running> {
    numbers.map(|n| user.fetch(&[&server.url(&format!("/{n}"))]).start().until_waiting()).collect()
}

#[test]
fn sixty_four_processes_go_in_order_a_gap_apart() {
    let server = Server::at_first(|| Reply::ok("/0").after(ms(1000)));
    let user = User::of(&server).gap(100);
    let first = user.fetch(&[&server.url("/0")]).start();
    server.await_arrivals(1);
    let processes = [first].into_iter().chain(queue_up(&user, &server, 1..64));

    let expected: Vec<_> = (0..64).map(|n| format!("/{n}")).collect();
    assert_eq!(processes.map(|process| process.finish().ok()).collect::<Vec<_>>(), expected);
    assert_eq!(server.paths(), expected);
    assert_apart(&server.arrivals(), ms(100));
    assert_apart(&server.arrivals()[..2], ms(1100));
}

#[test]
fn only_the_same_site_waits() {
    let server = Server::plain();
    let user = User::of(&server).gap(ENDLESS);
    for host in ["example.com", "example.org", "a.github.io", "b.github.io"] {
        user.fetch(&[&server.url_on(host, "/")]).run().ok();
    }
    for host in ["localhost", "127.0.0.1", "app.test", "wiki.corp.com"].repeat(2) {
        user.fetch(&[&server.url_on(host, "/")]).env("HARNERY_PACE_EXEMPT", "corp.com").run().ok();
    }
    user.fetch(&[&server.url("/"), "--no-pace"]).run().ok();
    user.fetch(&[&server.url("/")]).env("HARNERY_PACE", "off").run().ok();
    user.fetch(&[&server.url_on("api.example.com", "/")])
        .env("HARNERY_PACE_SITES", "api.example.com=0")
        .run()
        .ok();

    let waiter = user.fetch(&[&server.url_on("WWW.Example.com.", "/held")]).start().until_waiting();
    let line = waiter.stderr();
    assert!(line.starts_with("harnery: example.com: waiting "), "{line}");
    assert!(line.contains("--no-pace") && line.contains("HARNERY_PACE=off"), "{line}");
    assert!(!server.paths().contains(&"/held".into()));
}

#[test]
fn a_site_window_can_be_slower_than_the_rest() {
    let server = Server::plain();
    let user = User::of(&server);
    for _ in 0..3 {
        user.fetch(&[&server.url("/")])
            .env("HARNERY_PACE_SITES", "example.com=300ms-400ms")
            .run()
            .ok();
    }
    assert_apart(&server.arrivals(), ms(300));
}

#[test]
fn a_wait_is_one_line_unless_it_is_silenced() {
    let server = Server::plain();
    let user = User::of(&server).gap(2500);
    assert_eq!(user.fetch(&[&server.url("/")]).run().stderr, "");
    assert_eq!(user.fetch(&[&server.url("/")]).run().stderr.lines().count(), 1);
    assert_eq!(
        user.fetch(&[&server.url("/"), "-q", "--max-wait", "0", "--timeout", "2"])
            .run()
            .exits(0)
            .stderr,
        ""
    );
}

#[test]
fn a_crowd_larger_than_the_queue_keeps_its_order() {
    let server = Server::at_first(|| Reply::blocked("600"));
    let user = User::of(&server).gap(150);
    user.fetch(&[&server.url("/")]).run().exits(75);
    let join = |n| {
        user.fetch(&[&server.url(&format!("/{n}")), "--max-wait", "1h"]).start().until_waiting()
    };
    let crowd: Vec<_> = (0..90).map(join).collect();
    assert!(crowd[89].stderr().contains("with 89 ahead"));
    user.harnery(&["pace", "forget", "--all"]).run().ok();
    assert_eq!(
        crowd.into_iter().map(|process| process.finish().ok()).collect::<Vec<_>>(),
        server.paths()[1..]
    );
}

#[test]
fn gaps_are_drawn_from_across_the_window() {
    let user = User::of_ports(&[]);
    let window = [("HARNERY_PACE_MIN_MS", "1000000"), ("HARNERY_PACE_MAX_MS", "5000000")];
    for site in 0..100 {
        user.harnery(&["pace", "wait", &format!("site{site}.com")]).envs(window).run().ok();
    }
    let mut quarters = [0; 4];
    for line in user.harnery(&["pace", "ls", "--json"]).run().json_lines() {
        // A little of each gap has passed by now.
        let gap = line["next_turn_ms"].as_u64().unwrap();
        assert!((1_000_000 - PATIENCE.as_millis() as u64..5_000_000).contains(&gap), "{gap}");
        quarters[gap.saturating_sub(1_000_000) as usize / 1_000_000] += 1;
    }
    assert!(quarters.iter().all(|count| *count >= 5), "{quarters:?}");
}

#[test]
fn a_local_host_that_a_setting_names_is_paced_and_gets_rules() {
    let server = Server::new(|request| Reply::status(if request.index < 2 { 200 } else { 429 }));
    let user = User::of(&server);
    let fetch = || {
        let url = server.url_on("wiki.internal", "/");
        user.fetch(&[&url, "--max-wait", "1"])
            .env("HARNERY_PACE_SITES", "wiki.internal=500ms")
            .run()
            .code
    };
    assert_eq!([(); 4].map(|()| fetch()), [0, 0, 75, 75]);
    assert_eq!(server.arrivals().len(), 3);
    assert_apart(&server.arrivals(), ms(500));
}

#[test]
fn pace_wait_takes_a_turn_without_a_network() {
    let user = User::of_ports(&[]).gap(ENDLESS);
    let wait = |url| user.harnery(&["pace", "wait", url, "--json"]);
    assert_eq!(wait("www.example.com").run().json()["site"], "example.com");
    for exempt in
        ["10.0.0.1", "http://[fe80::1]/", "nas.local", "intranet", "ftp://example.com"].repeat(2)
    {
        let line = wait(exempt).run().json();
        assert!(line["site"].is_null() && line["waited_ms"] == 0, "{line}");
    }

    let waiter = wait("example.com").start().until_waiting();
    let listing = || user.harnery(&["pace", "ls", "--json"]).run().json();
    assert!(listing()["waiters"] == 1 && listing()["next_turn_ms"].as_u64() > Some(0));
    assert_eq!(
        user.harnery(&["pace", "forget", "example.com"]).run().ok(),
        "forgot the gap of example.com\n"
    );
    assert!(waiter.finish().json()["waited_ms"].as_u64() > Some(0));
}

#[test]
fn killed_waiters_leave_no_turns_behind() {
    let server = Server::plain();
    // Thirty phantom turns of this length would outlast the test's patience.
    let user = User::of(&server).gap(4000);
    drop(queue_up(&user, &server, 0..31));
    user.fetch(&[&server.url("/newcomer")]).run().ok();
    assert_apart(&server.arrivals(), ms(4000));
}

#[test]
fn suspended_waiters_let_others_pass_and_resume_a_gap_apart() {
    let server = Server::at_first(|| Reply::blocked("20"));
    let user = User::of(&server).gap(300);
    user.fetch(&[&server.url("/first")]).run().exits(75);
    let sleepers = queue_up(&user, &server, 0..4);
    {
        // Nobody is stopped while holding the lock, which is another test's subject.
        let lock = std::fs::File::open(user.path("state/queues/example.com.json"));
        lock.iter().for_each(|lock| lock.lock().unwrap());
        sleepers.iter().for_each(|sleeper| sleeper.signal(Signal::STOP));
    }
    user.fetch(&[&server.url("/newcomer")]).run().ok();
    sleepers.iter().for_each(|sleeper| sleeper.signal(Signal::CONT));
    sleepers.into_iter().for_each(|sleeper| drop(sleeper.finish().ok()));
    assert_eq!(server.paths()[1], "/newcomer");
    assert_apart(&server.arrivals(), ms(300));
}

#[test]
fn a_corrupt_queue_counts_as_empty() {
    let server = Server::plain();
    let user = User::of(&server).on_files().gap(ENDLESS);
    for junk in [&b"{\"version\":1,\"sit"[..], b"\xff\0", b"[]", b"{\"version\":9,\"sites\":{}}"] {
        user.write("state/queues/example.com.json", junk);
        user.fetch(&[&server.url("/")]).run().ok();
    }
}

#[test]
fn a_stuck_lock_costs_a_warning_and_a_gap_but_no_deadline() {
    let server =
        Server::new(|request| if request.index == 1 { Reply::blocked("2") } else { Reply::ok("") });
    let user = User::of(&server).on_files().gap(900);
    user.fetch(&[&server.url("/")]).run().ok();
    let lock = std::fs::File::open(user.path("state/queues/example.com.json")).unwrap();
    lock.lock().unwrap();

    user.fetch(&[&server.url("/")]).run().exits(75).says("warning").says("stuck");
    user.fetch(&[&server.url("/")]).run().ok();
    assert_apart(&server.arrivals(), ms(900));
    assert_apart(&server.arrivals()[1..], ms(2000));
}

#[test]
fn the_library_shares_the_gate_with_the_binary() {
    use harnery::pace::{Access, Error, Gate, Policy, Poll};

    let server = Server::new(|request| {
        if request.host() == "example.org" { Reply::blocked("600") } else { Reply::ok("") }
    });
    let user = User::of(&server).on_files().gap(ENDLESS);
    user.fetch(&[&server.url("/")]).run().ok();
    user.fetch(&[&server.url_on("example.org", "/")]).run().exits(75);

    let gate = Gate::at(user.path("state"), Policy::default());
    let mut waiter = gate.enter(&server.url("/").parse().unwrap(), Access::Read);
    assert!(matches!(waiter.poll(), Ok(Poll::Pending(_))));
    let unpaced = gate.without_gap();
    assert!(unpaced.wait(&server.url("/")).is_ok());
    assert!(matches!(unpaced.wait(&server.url_on("example.org", "/")), Err(Error::PastCeiling(_))));
}
