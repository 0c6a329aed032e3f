//! No way of loading a page in Chromium gets past the gate.

use rustix::process::Signal;

use crate::support::*;

const BUTTON: &str = "<button onclick=\"fetch('/clicked', {method: 'POST'})\">Go</button><input>";

/// A button on every page, and at `/block/N` a 429 that asks for N seconds.
fn blocking_site() -> Server {
    Server::new(|request| match request.path.strip_prefix("/block/") {
        Some(seconds) => Reply::blocked(seconds),
        None => Reply::page(BUTTON),
    })
}

#[test]
fn every_kind_of_load_keeps_the_gap_and_happens_once() {
    let server = Server::new(|request| {
        Reply::page(match request.path.as_str() {
            "/start" => "<a href=/link>on</a>",
            "/link" => "<form method=post action=/form><button>on</button></form>",
            "/form" => "<script>location = '/script'</script>",
            "/script" => "<meta http-equiv=refresh content='0; url=/refresh'>",
            "/refresh" => "<button onclick=\"window.open('/popup')\">on</button>",
            _ => "<a href=/blank target=_blank>on</a>",
        })
    });
    let user = User::of(&server).gap(700);
    let step = |args: &[&str]| user.session(args).run().ok();
    let arrived = |path| format!("200 {}\n", server.url(path));

    user.open(&[&server.url("/start")]).run().ok();
    assert_eq!(step(&["click", "a"]), arrived("/link"));
    assert_eq!(step(&["click", "button"]), arrived("/refresh"));
    assert_eq!(step(&["click", "button"]), arrived("/popup"));
    assert_eq!(step(&["click", "a"]), arrived("/blank"));
    assert_eq!(step(&["reload"]), arrived("/blank"));
    step(&["goto", &server.url("/goto")]);
    assert_eq!(step(&["back"]), arrived("/blank"));
    user.fetch(&[&server.url("/fetch")]).run().ok();
    assert_eq!(step(&["forward"]), arrived("/goto"));
    user.browse(&[
        &server.url("/browse"),
        "--batch",
        &format!("goto {}; reload", server.url("/batch")),
    ])
    .run()
    .ok();

    let expected =
        "start link form script refresh popup blank blank goto blank fetch goto browse batch batch";
    assert_eq!(server.paths().concat(), format!("/{}", expected.replace(' ', "/")));
    assert_apart(&server.arrivals(), ms(700));
}

#[test]
fn assets_frames_and_redirect_hops_take_no_turn() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::redirect(302, "/hop"),
        "/hop" => Reply::redirect(307, "/page"),
        "/page" => Reply::page(
            "<img src=/image><iframe src=/frame></iframe><script>fetch('/call')</script>",
        ),
        _ => Reply::page("inner"),
    });
    assert_eq!(User::of(&server).gap(ENDLESS).browse(&[&server.url("/")]).run().ok(), "inner\n");
    let mut paths = server.paths();
    paths.sort();
    assert_eq!(paths, ["/", "/call", "/frame", "/hop", "/image", "/page"]);
}

#[test]
fn service_workers_prefetch_and_prerender_send_nothing() {
    let server = Server::new(|_| {
        Reply::page(
            r#"<link rel=prefetch href=/prefetch><link rel=prerender href=/old-prerender>
            <script type=speculationrules>{"prefetch": [{"urls": ["/rule"]}], "prerender": [{"urls": ["/prerender"]}]}</script>
            <script>navigator.serviceWorker.register('/worker.js').catch(() => setTimeout(() => document.body.id = 'done', 1500))</script>text"#,
        )
    });
    // Service workers need a secure context, which localhost is.
    User::of(&server).browse(&[&server.url_on("localhost", "/"), "--wait-for", "#done"]).run().ok();
    assert_eq!(server.paths(), ["/"]);
}

#[test]
fn the_browser_and_fetch_obey_each_others_blocks() {
    let server = Server::new(|request| match request.path.as_str() {
        "/empty" => Reply::status(429).header("Retry-After", "600"),
        "/search" => Reply::page(
            "<button onclick=\"fetch('/api').then(() => document.body.append('no results'))\">Find</button>",
        ),
        _ => Reply::blocked("600"),
    });
    let user = User::of(&server);
    let on = |host, path| server.url_on(host, path);

    assert_eq!(
        user.browse(&[&on("a.com", "/")]).run().exits(75).says("HTTP 429").stdout(),
        "slow down\n"
    );
    assert_eq!(
        user.open(&[&on("b.com", "/empty"), "--json"]).run().exits(75).json()["status"],
        429
    );
    user.session(&["goto", &on("c.com", "/search")]).run().ok();
    user.session(&["click", "button"]).run().exits(75).says("c.com");
    user.fetch(&[&on("d.com", "/")]).run().exits(75);

    let sent = server.arrivals().len();
    for host in ["a.com", "b.com", "c.com", "d.com"] {
        user.fetch(&[&on(host, "/")]).run().exits(75);
        user.session(&["goto", &on(host, "/"), "--no-pace"]).run().exits(75).says("not sent");
        // The refusal comes before any browser is looked for.
        user.browse(&[&on(host, "/")]).env("CHROME", "/no/such/browser").run().exits(75);
    }
    user.session(&["click", "button"]).run().exits(75).says("not sent");
    assert_eq!(server.arrivals().len(), sent);
}

#[test]
fn a_link_to_a_paused_origin_is_refused_and_the_page_stays() {
    let server = Server::new(|request| match request.host() {
        "example.org" => Reply::blocked("600"),
        _ => Reply::page(format!(
            "<a href=//{}>away</a>",
            request.header("host").unwrap().replace(".com", ".org")
        )),
    });
    let user = User::of(&server);
    user.fetch(&[&server.url_on("example.org", "/")]).run().exits(75);
    user.open(&[&server.url("/")]).run().ok();
    user.session(&["click", "a"]).run().exits(75).says("not sent");
    assert_eq!(user.session(&["text"]).run().ok(), "away\n");
    assert_eq!(server.arrivals().len(), 2);
}

#[test]
fn a_blocked_page_sends_nothing_inside_its_window() {
    let server = Server::at_first(|| {
        let page = "<meta http-equiv=refresh content=0><img src=/image><iframe src=/frame></iframe><script>fetch('/call')</script>";
        Reply::blocked("3").html().body(page)
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().exits(75);
    user.session(&["goto", &server.url("/later")]).run().ok();
    let arrivals = server.arrivals();
    assert!(arrivals[1..].iter().all(|later| later.at - arrivals[0].at >= ms(3250)));
}

#[test]
fn a_page_that_reloads_itself_for_ever_is_paced_and_still_read() {
    let server = Server::new(|request| match request.path.as_str() {
        "/blocked" => Reply::blocked("20").html().body("<meta http-equiv=refresh content=0>wait"),
        _ => Reply::page("<meta http-equiv=refresh content=0>again"),
    });
    let user = User::of(&server).gap(300);
    assert_eq!(user.browse(&[&server.url("/")]).run().ok(), "again\n");
    assert_eq!(user.browse(&[&server.url("/blocked")]).run().exits(75).stdout(), "wait\n");
    assert_eq!(server.paths().iter().filter(|path| *path == "/blocked").count(), 1);
    assert_apart(&server.arrivals(), ms(300));
}

#[test]
fn a_block_is_read_without_waiting_for_its_own_reload() {
    let server = Server::new(|_| {
        Reply::blocked("25").html().body("<meta http-equiv=refresh content=2>wait")
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().exits(75);
    std::thread::sleep(ms(3000));
    assert_eq!(user.session(&["text"]).run().ok(), "wait\n");
    assert_eq!(server.arrivals().len(), 1);
}

#[test]
fn a_spent_quota_and_a_challenge_count_in_the_browser_too() {
    let server = Server::new(|request| match request.path.as_str() {
        "/challenge" => Reply::status(403).header("cf-mitigated", "challenge").body("prove it"),
        _ => Reply::page("").header("RateLimit", "\"a\";r=0;t=2"),
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().ok();
    user.session(&["goto", &server.url("/challenge")])
        .run()
        .exits(75)
        .says("a person must open the page");
    assert_apart(&server.arrivals(), ms(2250));
}

#[test]
fn actions_obey_the_deadline_the_interval_and_damaged_rules() {
    let server = blocking_site();
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().ok();
    user.fetch(&[&server.url("/block/2")]).run().exits(75);

    user.session(&["click", "button", "--no-pace"]).run().ok();
    user.session(&["fill", "input", "x"]).run().ok();
    user.session(&["click", "button"]).run().ok();
    assert_eq!(server.paths()[2..], ["/clicked"; 2]);
    assert_apart(&server.arrivals()[1..3], ms(2000));
    assert_apart(&server.arrivals()[2..], ms(1000));

    user.write("state/rules.json", "damaged");
    for action in [
        &["click", "button"][..],
        &["fill", "input", "y"],
        &["press", "a"],
        &["eval", "fetch('/')"],
    ] {
        user.session(action).run().exits(1).says("damaged");
    }
    user.session(&["reload"]).run().exits(0).says("warning");
    assert_eq!(server.arrivals().len(), 5);
}

#[test]
fn ctrl_c_cancels_a_load_or_an_action_for_good() {
    let server = blocking_site();
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().ok();
    user.fetch(&[&server.url("/block/600")]).run().exits(75);
    for verb in [["goto", &server.url("/cancelled")], ["click", "button"]] {
        let waiting = user.session(&verb).args(["--max-wait", "1h"]).start().until_waiting();
        waiting.signal(Signal::INT);
        waiting.finish().exits(130);
    }
    assert_eq!(user.session(&["text"]).run().ok(), "Go\n");

    user.harnery(&["pace", "forget", "--all"]).run().ok();
    // Long enough for any sleeper to notice that the pause has gone.
    std::thread::sleep(ms(2500));
    user.session(&["goto", &server.url("/alive")]).run().ok();
    assert_eq!(server.paths(), ["/", "/block/600", "/alive"]);
}

#[test]
fn a_wait_of_40_seconds_ends_in_exactly_one_request() {
    let server = blocking_site();
    let user = User::of(&server);
    for name in ["load", "click"] {
        user.open(&[&server.url("/"), "--name", name]).run().ok();
    }
    user.fetch(&[&server.url("/block/40")]).run().exits(75);
    let patient =
        |args: &[&str]| user.session(args).args(["--max-wait", "1m", "--timeout", "20"]).start();
    for waiting in [
        patient(&["--name=load", "goto", &server.url("/loaded")]),
        patient(&["--name=click", "click", "button"]),
    ] {
        waiting.finish().says("waiting").ok();
    }
    let arrivals = server.arrivals();
    assert_eq!(arrivals.len(), 5);
    assert!(arrivals[3..].iter().all(|later| later.at - arrivals[2].at >= ms(40_250)));
}

#[test]
fn ls_and_close_answer_during_a_wait_and_no_pace_does_not_outlive_its_verb() {
    let server = blocking_site();
    let user = User::of(&server).gap(ENDLESS);
    user.open(&[&server.url("/"), "--no-pace"]).run().ok();
    let waiting = user.session(&["goto", &server.url("/never")]).start().until_waiting();
    assert_eq!(user.session(&["ls", "--json"]).run().json()["busy"], true);
    user.session(&["close"]).run().ok();
    waiting.finish().exits(1).says("closed");
    assert_eq!(server.paths(), ["/"]);
}

#[test]
fn a_held_load_dies_with_a_killed_browse() {
    let server = blocking_site();
    let user = User::of(&server).gap(ENDLESS);
    user.fetch(&[&server.url("/")]).run().ok();
    for signal in [Signal::KILL, Signal::INT] {
        let waiting = user.browse(&[&server.url("/never")]).start().until_waiting();
        waiting.signal(signal);
        waiting.finish().exits(128 + signal.as_raw());
        eventually("the browser has gone", || user.processes().is_empty());
    }
    assert_eq!((server.paths(), files_under(&user.path("tmp"))), (vec!["/".into()], vec![]));
}

#[test]
fn a_verbs_flags_do_not_reach_other_tabs() {
    let server = Server::new(|request| match request.host() {
        "example.com" => Reply::page("<script>setTimeout(() => location.reload(), 100)</script>"),
        _ => Reply::page(""),
    });
    let user = User::of(&server).gap(700);
    user.open(&[&server.url("/")]).run().ok();
    user.open(&[&server.url_on("localhost", "/")]).run().ok();
    user.session(&["wait", "#never", "--timeout", "3", "--no-pace"]).run().exits(1);
    server.await_arrivals(5);
    let reloads: Vec<_> =
        server.arrivals().into_iter().filter(|arrival| arrival.host() == "example.com").collect();
    assert_apart(&reloads, ms(700));
}

#[test]
fn an_action_in_a_frame_meets_that_frames_rule() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::page(format!(
            "<iframe src=//{}/frame></iframe>",
            request.header("host").unwrap().replace(".com", ".org")
        )),
        "/frame" => Reply::page("<button onclick=this.remove()>Go</button>"),
        "/tab" => Reply::blocked("600"),
        _ => Reply::blocked("86400"),
    });
    let user = User::of(&server);
    user.open(&[&server.url("/"), "--snapshot"]).run().ok();
    // The frame's pause begins while the click is waiting on the tab's.
    user.fetch(&[&server.url("/tab")]).run().exits(75);
    let waiting = user.session(&["click", "@e1", "--max-wait", "1h"]).start().until_waiting();
    user.fetch(&[&server.url_on("example.org", "/private")]).run().exits(75);
    user.harnery(&["pace", "forget", "example.com"]).run().ok();
    waiting.finish().exits(75).says("example.org");

    user.session(&["click", "@e1"]).run().exits(75).says("example.org");
    assert_eq!(user.session(&["text"]).run().ok(), "Go\n");
    assert_eq!(server.paths(), ["/", "/frame", "/tab", "/private"]);
}
