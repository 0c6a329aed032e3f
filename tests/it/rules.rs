//! What a server asks for, and who obeys it.

use std::io::Write;
use std::sync::Mutex;
use std::time::Instant;

use serde_json::Value;

use crate::support::*;

fn rule(user: &User) -> Value {
    let lines = user.harnery(&["pace", "ls", "--json"]).run().json_lines();
    lines.into_iter().find(|line| !line["origin"].is_null()).unwrap_or_default()
}

#[test]
fn a_slow_429_holds_those_already_queued_and_they_do_not_rush() {
    let server = Server::at_first(|| Reply::blocked("3").after(ms(2000)));
    let user = User::of(&server).gap(100);
    let first = user.fetch(&[&server.url("/first")]).start();
    server.await_arrivals(1);
    let queued: Vec<_> = (0..7)
        .map(|n| user.fetch(&[&server.url(&format!("/{n}"))]).start().until_waiting())
        .collect();

    first.finish().exits(75);
    queued.into_iter().for_each(|process| drop(process.finish().says("asked for").ok()));
    assert_eq!(server.paths(), ["/first", "/0", "/1", "/2", "/3", "/4", "/5", "/6"]);
    assert_apart(&server.arrivals()[..2], ms(5250));
    assert_apart(&server.arrivals(), ms(1000));
}

#[test]
fn a_deadline_runs_from_its_response_and_nothing_shortens_or_skips_it() {
    let server = Server::new(|request| match request.path.as_str() {
        "/action" => Reply::blocked("9").after(ms(5000)),
        "/smaller" => Reply::blocked("1").after(ms(5500)),
        _ => Reply::ok(""),
    });
    let user = User::of(&server);
    let action = user.fetch(&[&server.url("/action"), "-d", "x"]).start();
    server.await_arrivals(1);
    user.fetch(&[&server.url("/smaller"), "--no-pace"]).run().exits(75);
    action.finish().exits(75);

    let off = user.fetch(&[&server.url("/off")]).env("HARNERY_PACE", "off").start();
    user.fetch(&[&server.url("/no-pace"), "--no-pace"]).run().ok();
    off.finish().ok();
    let arrivals = server.arrivals();
    assert!(arrivals[2..].iter().all(|later| later.at - arrivals[0].at >= ms(14_000)));
    assert_eq!(rule(&user)["interval_ms"], 1000, "a block under a deadline doubles nothing");
}

#[test]
fn a_long_pause_refuses_everyone_until_it_is_forgotten() {
    for seconds in ["600", "86400", "99999999999999999999"] {
        let server = Server::at_first(move || Reply::blocked(seconds));
        let user = User::of(&server);
        let url = server.url("/");
        user.fetch(&[&url, "--retry", "3"]).run().exits(75);

        let refusal = user
            .fetch(&[&url, "--no-pace", "--json"])
            .run()
            .exits(75)
            .says("example.com")
            .says("come back");
        assert!(!refusal.stderr.contains("forget"));
        assert_eq!(refusal.json()["retry_at"], rule(&user)["retry_at"]);
        user.harnery(&["pace", "wait", &url]).run().exits(75);
        assert_eq!(server.arrivals().len(), 1);

        assert!(
            user.harnery(&["pace", "forget", "example.com"])
                .run()
                .ok()
                .contains("the rule of http://example.com")
        );
        user.fetch(&[&url]).run().ok();
    }
}

#[test]
fn a_pause_as_long_as_the_ceiling_is_waited_for() {
    let server = Server::at_first(|| Reply::blocked("30"));
    User::of(&server).fetch(&[&server.url("/"), "--retry", "2"]).run().ok();
    assert_apart(&server.arrivals(), ms(30_250));
}

#[test]
fn sleepers_notice_forget_and_keep_their_order() {
    let server = Server::at_first(|| Reply::blocked("600"));
    let user = User::of(&server).gap(100);
    user.fetch(&[&server.url("/")]).run().exits(75);
    let sleep = |path| user.fetch(&[&server.url(path), "--max-wait", "1h"]).start().until_waiting();
    let sleepers = ["/a", "/b", "/c"].map(sleep);
    user.harnery(&["pace", "forget", "--all"]).run().ok();
    assert_eq!(sleepers.map(|sleeper| sleeper.finish().ok()), ["/a", "/b", "/c"]);
    assert_eq!(server.paths()[1..], ["/a", "/b", "/c"]);
}

#[test]
fn a_rule_belongs_to_one_origin() {
    let server = Server::new(|request| {
        if request.host() == "www.example.com" { Reply::ok("") } else { Reply::blocked("600") }
    });
    let user = User::of(&server);
    let [api, cdn, www] =
        ["api", "cdn", "www"].map(|host| server.url_on(&format!("{host}.example.com"), "/"));
    user.fetch(&[&api]).run().exits(75);
    user.fetch(&[&cdn]).run().exits(75);
    let _sleeper = user.fetch(&[&api, "--max-wait", "1h"]).start().until_waiting();
    user.fetch(&[&www]).run().ok();

    user.harnery(&["pace", "forget", &cdn]).run().ok();
    assert_eq!(rule(&user)["origin"], api.trim_end_matches('/'));
}

#[test]
fn a_block_is_recorded_as_soon_as_its_headers_are_in() {
    for flag in ["-f", "-I", "-s"] {
        let server =
            Server::new(|_| Reply::status(429).header("Retry-After", "600").stalling("never ends"));
        let user = User::of(&server);
        let _first = user.fetch(&[&server.url("/"), flag, "--timeout", "1h"]).start();
        eventually("the rule is on disk", || rule(&user)["status"] == 429);
    }
}

#[test]
fn a_redirect_meets_its_targets_rule_and_feeds_it() {
    let target = Server::at_first(|| Reply::blocked("2"));
    let to = target.url_on("example.org", "/b");
    let source = Server::new(move |_| Reply::redirect(302, &to));
    let user = User::of_ports(&[source.port, target.port]);

    user.fetch(&[&source.url("/a")]).run().exits(75);
    assert_eq!(rule(&user)["site"], "example.org");
    let both = [(); 2].map(|()| user.fetch(&[&source.url("/a")]).start());
    assert_eq!(both.map(|process| process.finish().ok()), ["/b", "/b"]);
    assert_apart(&target.arrivals()[..2], ms(2250));
    assert_apart(&target.arrivals(), ms(1000));
}

#[test]
fn a_redirect_with_retry_after_is_followed_after_it() {
    for host in ["example.com", "example.org"] {
        let server =
            Server::new(move |request| match request.header("host").unwrap().split_once(':') {
                Some((_, port)) if request.index == 0 => {
                    Reply::redirect(303, &format!("//{host}:{port}/b")).header("Retry-After", "1")
                }
                _ => Reply::ok(""),
            });
        let user = User::of(&server).gap(ENDLESS);
        user.fetch(&[&server.url("/a")]).run().ok();
        assert_apart(&server.arrivals(), ms(1250));
    }
}

#[test]
fn the_learned_interval_spaces_writes_even_without_the_gap() {
    let server = Server::at_first(|| Reply::blocked("0.1"));
    let user = User::of(&server);
    user.fetch(&[&server.url("/")]).run().exits(75);
    let writes =
        [(); 3].map(|()| user.fetch(&[&server.url("/"), "--no-pace", "-X", "DELETE"]).start());
    assert_eq!(writes.map(|write| write.finish().code), [0; 3]);
    assert_apart(&server.arrivals()[1..], ms(1000));
}

#[test]
fn clean_responses_and_bare_errors_of_exempt_hosts_write_no_rule() {
    let server = Server::new(|request| match request.path.as_str() {
        "/poll" => Reply::status(202).header("Retry-After", "600"),
        path => Reply::status(path[1..].parse().unwrap()),
    });
    let user = User::of(&server);
    user.fetch(&[&server.url("/poll")]).run().ok();
    user.fetch(&[&server.url("/404")]).run().exits(22);
    user.fetch(&[&server.url_on("localhost", "/403")]).run().exits(22);
    user.fetch(&[&server.url_on("localhost", "/503")]).run().exits(75);
    assert!(!user.path("state/rules").exists());

    user.fetch(&[&server.url("/503")]).run().exits(75);
    user.fetch(&[&server.url("/200"), "--max-wait", "0"]).run().exits(75).says("HTTP 503");
}

#[test]
fn an_exempt_host_gets_the_deadline_that_it_states() {
    let server = Server::at_first(|| Reply::blocked("1"));
    let user = User::of(&server);
    assert_eq!(user.fetch(&[&server.url_on("localhost", "/b"), "--retry", "1"]).run().ok(), "/b");
    assert_apart(&server.arrivals(), ms(1250));
    assert!(rule(&user).is_null());
}

#[test]
fn damaged_rules_refuse_writes_and_stay_untouched() {
    let of_another_version = r#"{"version":3,"changed_at_us":1,"brakes":{"rules":[]},"rules":[]}"#;
    let damages = ["{\"version\":1,\"rules\":[", of_another_version, ""];
    let files = ["state/rules.json", "state/rules/example.com.json"];
    for (file, damaged) in files.into_iter().flat_map(|file| damages.map(|damaged| (file, damaged)))
    {
        let server =
            Server::new(
                |request| if request.path == "/" { Reply::ok("") } else { Reply::blocked("1") },
            );
        let user = User::of(&server);
        user.write(file, damaged);

        user.fetch(&[&server.url("/"), "-d", "x"])
            .run()
            .exits(1)
            .says(&format!("{file} is damaged"));
        user.fetch(&[&server.url("/")]).run().exits(0).says("warning");
        user.fetch(&[&server.url("/busy"), "--retry", "1"]).run().exits(75);
        assert_apart(&server.arrivals()[1..], ms(1250));
        user.harnery(&["pace", "forget", &server.url("/")]).run().exits(1);
        assert_eq!(user.read(file), damaged);
        assert!(server.arrivals().iter().all(|arrival| arrival.method == "GET"));

        user.harnery(&["pace", "forget", "--all"]).run().ok();
        user.fetch(&[&server.url("/"), "-d", "x"]).run().ok();
    }
}

#[test]
fn retry_repeats_only_what_is_safe_to_repeat() {
    let server = Server::new(|request| match request.path.as_str() {
        "/challenge" => Reply::status(403).header("cf-mitigated", "challenge"),
        _ if request.index < 2 => Reply::blocked("0.2"),
        _ => Reply::ok("at last"),
    });
    let user = User::of(&server);
    user.fetch(&[&server.url_on("example.org", "/"), "-d", "x", "--retry", "5"]).run().exits(75);
    assert_eq!(user.fetch(&[&server.url("/"), "--retry", "5"]).run().ok(), "at last");
    user.fetch(&[&server.url("/challenge"), "--retry", "5"])
        .run()
        .exits(75)
        .says("a person must open the page");
    assert_eq!(server.paths(), ["/", "/", "/", "/challenge"]);
}

#[test]
fn a_stated_quota_is_never_overdrawn() {
    let window = Mutex::new((Instant::now(), 0));
    let server = Server::new(move |request| {
        let (start, used) = &mut *window.lock().unwrap();
        if *used == 0 || request.at - *start >= ms(2000) {
            (*start, *used) = (request.at, 0);
        }
        *used += 1;
        let reset = (ms(2000) - (request.at - *start)).as_secs_f64().ceil();
        let reply = if *used > 5 { Reply::status(429) } else { Reply::ok("page") };
        reply.header("RateLimit", format!("\"default\";r={};t={reset}", (5 - *used).max(0)))
    });
    let user = User::of(&server);
    let all = [(); 20].map(|()| user.fetch(&[&server.url("/")]).start());
    assert_eq!(all.map(|process| process.finish().ok()), ["page"; 20]);
    assert_eq!(server.arrivals().len(), 20);
}

#[test]
fn a_spent_quota_on_a_403_is_a_pause_by_the_servers_clock() {
    let server = Server::new(|_| {
        let spent = Reply::status(403).header("X-RateLimit-Remaining", "0");
        spent
            .header("Date", "Sun, 09 Sep 2001 01:46:40 GMT")
            .header("X-RateLimit-Reset", "1000003600")
    });
    let user = User::of(&server);
    user.fetch(&[&server.url("/")]).run().exits(75).says("spent quota");
    user.fetch(&[&server.url("/"), "--max-wait", "50m"]).run().exits(75).says("not sent");
    assert_eq!(rule(&user)["interval_ms"], 0);
}

#[test]
fn a_block_that_interrupts_an_upload_is_recorded() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let user = User::of_ports(&[port]);
    let upload = user
        .fetch(&[&format!("http://example.com:{port}"), "--data-binary", "@-"])
        .input(vec![0; 50 << 20])
        .start();
    let (mut client, _) = listener.accept().unwrap();
    client.peek(&mut [0]).unwrap();
    client.write_all(b"HTTP/1.1 429 No\r\nRetry-After: 600\r\nContent-Length: 0\r\n\r\n").unwrap();
    drop(client);
    upload.finish().exits(75);
    assert_eq!(rule(&user)["status"], 429);
}

#[test]
fn a_crowded_store_forgets_no_load_that_still_matters() {
    let server = Server::at_first(|| Reply::blocked("0.1"));
    let user = User::of(&server);
    let crowd = (0..200).map(|n| server.url_on(&format!("site{n}.com"), "/"));
    user.fetch(&[&server.url("/")]).run().exits(75);
    user.fetch(&[])
        .args(crowd)
        .env("HARNERY_PACE_MAX_MS", "60000")
        .env("HARNERY_PACE_MIN_MS", "60000")
        .run()
        .ok();
    for host in ["example.com", "other.com"].repeat(2) {
        user.fetch(&[&server.url_on(host, "/")]).run().ok();
    }
    assert_apart(&server.arrivals_at("example.com"), ms(1000));
}
