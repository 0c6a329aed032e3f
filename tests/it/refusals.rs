//! Sites that refuse without saying for how long, and sessions that expire.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

/// Fetches 15 URLs as one list, and with another server as a shell loop. Each must end with `code`.
/// Returns what each server saw.
fn list_and_loop(reply: Responder, gap_ms: u64, args: &[&str], code: i32) -> [Vec<Arrival>; 2] {
    let shell_loop = "while read -r url; do harnery fetch \"$@\" \"$url\"; done < list";
    let runs = ["harnery fetch \"$@\" --urls list", shell_loop].map(|script| {
        let server = Server::new(reply);
        let user = User::of(&server).gap(gap_ms);
        user.write("list", (0..15).map(|n| server.url(&format!("/{n}\n"))).collect::<String>());
        (
            user.program("sh").args(["-c", script, "-"]).args(user.pins()).args(args).start(),
            server,
            user,
        )
    });
    runs.map(|(run, server, _user)| {
        run.finish().exits(code);
        server.arrivals()
    })
}

#[test]
fn a_site_that_only_blocks_gets_four_requests_ever_further_apart() {
    for arrivals in list_and_loop(|_| Reply::status(429), 0, &["--retry", "2"], 75) {
        assert_eq!(arrivals.len(), 4);
        (0..3).for_each(|count| assert_apart(&arrivals[count..], ms(5000 << count)));
    }
}

#[test]
fn refusals_slow_down_at_the_third_and_stop() {
    for reply in [|_: &Arrival| Reply::status(401), |_: &Arrival| Reply::status(403)] {
        for arrivals in list_and_loop(reply, 0, &["--max-wait", "5", "-u", "ada:wrong"], 75) {
            assert_eq!(arrivals.len(), 4);
            assert_apart(&arrivals[2..], ms(5000));
        }
    }
}

#[test]
fn each_kind_of_block_stops_a_list_and_a_loop_for_as_long_as_it_says() {
    let blocks: [(Responder, &str); 6] = [
        (|_| Reply::status(999), "1s"),
        (|_| Reply::status(430), "1s"),
        (|_| Reply::status(202).header("x-amzn-waf-action", "challenge"), "1s"),
        (|_| Reply::status(429).header("x-ratelimit-after", "600"), "9m"),
        (|_| Reply::ok("lag").header("Retry-After", "600").header("X-Database-Lag", "7"), "9m"),
        (
            |_| {
                let spent = Reply::status(429).header("x-user-limit-24hour-remaining", "0");
                spent
                    .header("Date", "Sun, 09 Sep 2001 01:46:40 GMT")
                    .header("x-user-limit-24hour-reset", "1000000600")
            },
            "9m",
        ),
    ];
    // With this gap an inferred pause is 30 s, which outlasts the slowest loop.
    for (block, ceiling) in blocks {
        assert_eq!(
            list_and_loop(block, 15_000, &["--max-wait", ceiling], 75).map(|seen| seen.len()),
            [1, 1]
        );
    }
}

#[test]
fn a_challenge_is_never_saved() {
    let server = Server::new(|_| Reply::status(202).header("x-amzn-waf-action", "challenge"));
    let user = User::of(&server);
    user.write("out", "good");
    user.fetch(&[&server.url("/"), "-o", "out"]).run().exits(75).says("browse --login");
    assert_eq!(user.read("out"), "good");
}

#[test]
fn what_is_no_run_of_refusals_costs_no_wait() {
    fn spent(reply: Reply) -> Reply {
        reply.header("X-RateLimit-Remaining", "0").header("X-RateLimit-Reset", "3000")
    }
    let harmless: [(Responder, i32); 4] = [
        (|request| Reply::status([403, 403, 200, 401, 403, 404][request.index % 6]), 22),
        (
            |request| {
                if request.index % 2 == 0 {
                    spent(Reply::status(401)).header("X-RateLimit-Limit", "0")
                } else {
                    Reply::ok("")
                }
            },
            22,
        ),
        (|_| spent(Reply::ok("")).header("Age", "7200"), 0),
        (
            |request| match request.path.as_str() {
                "/blog/how-to-login" => Reply::ok("an article"),
                _ => Reply::redirect(301, "/blog/how-to-login"),
            },
            0,
        ),
    ];
    for (reply, code) in harmless {
        let server = Server::new(reply);
        let user = User::of(&server);
        let lines = user
            .fetch(&["--json", "--max-wait", "0"])
            .args(vec![server.url("/"); 12])
            .run()
            .exits(code)
            .json_lines();
        assert!(
            lines.iter().all(|line| line["status"].is_number() && line["retry_at"].is_null()),
            "{lines:?}"
        );
        for _ in 0..12 {
            assert_ne!(user.fetch(&[&server.url("/"), "--max-wait", "0"]).run().code, 75);
        }
    }
}

/// Its pages need the cookie `sid=1`, until it is told that the session has expired.
fn members_site(has_expired: Arc<AtomicBool>) -> Server {
    Server::new(move |request| {
        let is_known =
            request.header("cookie") == Some("sid=1") && !has_expired.load(Ordering::SeqCst);
        match request.path.split('?').next().unwrap() {
            "/login" if request.body == b"password=hunter2" => {
                has_expired.store(false, Ordering::SeqCst);
                Reply::redirect(303, "/home").cookie("sid=1")
            }
            "/login" if request.method == "POST" => Reply::redirect(303, "/login"),
            "/login" => Reply::page("<form method=post>Sign in <input name=password></form>"),
            "/logout" | "/comment" => Reply::redirect(302, "/login"),
            "/through" => Reply::redirect(302, &request.url_on("sso.example.org", "/authorize")),
            "/authorize" => Reply::redirect(302, &request.url_on("example.com", "/back")),
            "/back" => Reply::redirect(302, "/home").cookie("sid=1"),
            "/gated" => Reply::redirect(302, "/members/gate"),
            "/members/gate" => Reply::page("who are you?"),
            path if is_known => {
                has_expired.fetch_or(path == "/last", Ordering::SeqCst);
                Reply::page(path)
            }
            path => Reply::redirect(302, &format!("/login?next={path}")),
        }
    })
}

#[test]
fn a_list_stops_when_its_session_expires_and_resumes_after_a_sign_in() {
    let server = members_site(Arc::default());
    let user = User::of(&server);
    let sign_in = || user.fetch(&[&server.url("/login"), "-d", "password=hunter2"]).run().ok();
    let paths = ["/a", "/last", "/c", "/d", "/e", "/f", "/g"];
    let list = || {
        user.fetch(&["--output-dir", "out", "--skip-existing", "--json"])
            .args(paths.map(|path| server.url(path)))
            .run()
    };
    sign_in();
    let lines = list().exits(77).says("browse --login").says("not sent").json_lines();
    assert_eq!(lines.iter().filter(|line| line["sign_in"] == true).count(), 3);
    assert_eq!(files_under(&user.path("out")).len(), 2);
    assert!(!server.paths().contains(&"/f".into()));

    sign_in();
    let sent = server.arrivals().len();
    list().exits(0);
    assert_eq!(server.paths()[sent..], paths[2..]);
}

#[test]
fn a_sign_in_page_is_known_after_a_connection_that_went_stale() {
    let server = Server::new(|request| match request.index {
        0 => Reply::redirect(302, "/login"),
        1 => Reply::hang_up(),
        _ => Reply::page("Sign in"),
    });
    let user = User::of(&server);
    user.fetch(&[&server.url("/home"), "-o", "page"]).run().exits(77);
    assert_eq!(server.paths(), ["/home", "/login", "/login"]);
    assert!(!user.path("page").exists());
}

#[test]
fn a_redirect_with_its_head_is_not_saved_as_its_page() {
    let server = members_site(Arc::default());
    let user = User::of(&server);
    user.fetch(&[&server.url("/a"), "-i", "--no-follow", "--output-dir", "out"]).run().exits(0);
    assert_eq!(files_under(&user.path("out")).len(), 0);
    // A file that the user names gets it, as with curl.
    user.fetch(&[&server.url("/a"), "-i", "--no-follow", "-O"]).run().exits(0);
    assert!(user.read("a").starts_with("HTTP/1.1 302"));
}

#[test]
fn a_list_that_never_gets_as_far_as_the_sign_in_page_stops_too() {
    for robots in ["User-agent: *\nDisallow: /login", ""] {
        let server = Server::new(move |request| match request.path.as_str() {
            "/robots.txt" => Reply::ok(robots),
            "/login" => Reply::redirect(302, "/round"),
            _ => Reply::redirect(302, "/login"),
        });
        let user = User::of(&server);
        user.fetch(&["--robots", "--max-wait", "1"])
            .args(vec![server.url("/page"); 12])
            .run()
            .exits(75)
            .says("sign in");
        assert_eq!(server.paths().iter().filter(|path| *path == "/page").count(), 3);
    }
}

#[test]
fn a_sign_in_page_is_never_the_result_but_can_be_signed_in_on() {
    let server = members_site(Arc::default());
    let home = server.url("/home");
    let user = || User::of(&server);
    assert!(user().fetch(&[&home]).run().exits(77).stdout().contains("Sign in"));
    assert_eq!(user().fetch(&[&home, "-f"]).run().exits(77).stdout(), "");
    assert_eq!(user().browse(&[&home, "--json"]).run().exits(77).json()["sign_in"], true);
    let saver = user();
    saver.fetch(&[&home, "-o", "page"]).run().exits(77);
    saver.browse(&[&home, "--screenshot", "page"]).run().exits(77);
    assert!(!saver.path("page").exists());

    let batch = "fill input hunter2; press Enter";
    assert_eq!(
        user()
            .browse(&[&home, "--batch", batch, "--text"])
            .run()
            .says("signed out")
            .ok()
            .lines()
            .last(),
        Some("/home")
    );
    let driver = user();
    driver.open(&[&home, "--html"]).run().exits(77);
    assert!(
        driver
            .session(&["goto", &home, "--snapshot"])
            .run()
            .says("signed out")
            .ok()
            .contains("textbox")
    );
    driver.session(&["fill", "input", "hunter2"]).run().ok();
    driver.session(&["press", "Enter", "--max-wait", "0"]).run().ok();
    assert_eq!(driver.session(&["text"]).run().ok(), "/home\n");
}

#[test]
fn signing_out_a_round_trip_and_a_form_are_no_sign_of_being_signed_out() {
    let server = members_site(Arc::default());
    let user = User::of(&server);
    for args in
        [&["/logout"][..], &["/through"], &["/login", "-d", "wrong"], &["/comment", "-d", "x"]]
    {
        for _ in 0..4 {
            assert_eq!(
                user.fetch(&[&server.url(args[0]), "--max-wait", "0", "-q"])
                    .args(&args[1..])
                    .run()
                    .exits(0)
                    .stderr,
                ""
            );
        }
    }
}

#[test]
fn the_settings_name_more_sign_in_pages_or_none() {
    let server = members_site(Arc::default());
    let user = User::of(&server);
    for (setting, codes) in
        [("true", [0, 77]), ("[\"/members/gate\"]", [77, 77]), ("false", [0, 0])]
    {
        user.write("state/config.toml", format!("[site.\"example.com\"]\nsign_in = {setting}"));
        user.harnery(&["pace", "forget", "--all"]).run().ok();
        assert_eq!(
            ["/gated", "/home"].map(|path| user.fetch(&[&server.url(path)]).run().code),
            codes
        );
    }
}

#[test]
fn refusals_hold_every_command_until_cookies_are_imported() {
    let server = Server::new(|request| {
        Reply::status(if request.header("cookie").is_some() { 200 } else { 403 })
    });
    let user = User::of(&server).gap(15_000);
    let url = server.url("/");
    let unpaced = [&url[..], "--no-pace", "--max-wait", "0"];
    user.fetch(&unpaced).run().exits(22).says("check the credentials");
    user.browse(&unpaced).run().exits(22);
    user.open(&unpaced).run().exits(22).says("is paused");
    user.harnery(&["pace", "wait"]).args(unpaced).run().exits(75).says("browse --login");
    user.session(&["goto"]).args(unpaced).run().exits(75);

    let listing = user.harnery(&["pace", "ls"]).run().ok();
    let words = listing.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        ["paused for", "HTTP 403", "3 refusals in a row", "browse --login"]
            .iter()
            .all(|it| words.contains(it)),
        "{listing}"
    );
    assert!(listing.lines().all(|line| line.len() <= 80), "{listing}");

    user.harnery(&["cookies", "import", "-"])
        .input("example.com\tFALSE\t/\tFALSE\t0\tsid\t1")
        .run()
        .ok();
    user.fetch(&unpaced).run().ok();
}

#[test]
fn a_pages_own_calls_are_not_refusals() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::page(
            "<script>(async () => { for (const n of '12345') await fetch('/me'); document.body.id = 'done' })()</script>hi",
        ),
        _ => Reply::status(401),
    });
    let user = User::of(&server);
    user.browse(&[&server.url("/"), "--wait-for", "#done", "--max-wait", "0"]).run().ok();
    user.fetch(&[&server.url("/"), "--max-wait", "0"]).run().ok();
}

#[cfg(target_os = "linux")]
#[test]
fn a_person_can_solve_a_challenge_but_not_skip_a_stated_pause() {
    let server = Server::new(|request| match request.path.as_str() {
        "/stated" => Reply::blocked("600"),
        "/solve.js" => Reply::ok("document.cookie = 'cleared=1'; setTimeout(close, 2000)"),
        _ if request.header("cookie").is_some() => Reply::page("welcome"),
        _ => Reply::status(403)
            .header("cf-mitigated", "challenge")
            .html()
            .body("<script src=/solve.js></script>"),
    });
    // With this window the first pause is 30 s, which is past the ceiling below.
    let user = User::of(&server).gap(15_000);
    let hasty = [&server.url("/")[..], "--no-pace", "--max-wait", "0"];
    user.fetch(&hasty).run().exits(75);
    user.fetch(&hasty).run().exits(75).says("not sent");
    let screen = Screen::of(&user);
    user.browse(&hasty).arg("--login").env("DISPLAY", &screen.name).run().ok();
    assert_eq!(user.fetch(&hasty).run().ok(), "welcome");

    user.fetch(&[&server.url("/stated"), "--no-pace"]).run().exits(75);
    user.browse(&hasty)
        .arg("--login")
        .env("DISPLAY", &screen.name)
        .run()
        .exits(75)
        .says("not sent");
}
