//! Starting and ending browsers, and the cookies that outlive them.

use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::certificate::Certificate;
use crate::support::*;

fn members_site() -> Server {
    Server::new(|request| {
        match (request.method.as_str(), request.path.as_str()) {
        ("POST", _) if request.body == b"user=ada&password=hunter2" => Reply::redirect(303, "/").cookie("sid=1; HttpOnly"),
        (_, "/login") => Reply::page(
            "<form method=post><label>User <input name=user></label>
            <label>Password <input name=password type=password></label><button>Sign in</button></form>",
        ),
        (_, "/logout") => Reply::page("bye").cookie("sid=; Max-Age=0"),
        _ => Reply::page(request.header("cookie").unwrap_or("nobody")),
    }
    })
}

fn browser_ids(user: &User) -> Vec<i32> {
    let is_main =
        |words: &str| words.contains("--remote-debugging-pipe") && !words.contains("--type=");
    user.processes().into_iter().filter(|(_, words)| is_main(words)).map(|(id, _)| id).collect()
}

#[track_caller]
fn assert_nothing_is_left(user: &User) {
    eventually("every process has gone", || user.processes().is_empty());
    assert_eq!(std::fs::read_dir(user.path("tmp")).unwrap().count(), 0);
    assert!(
        !files_under(&user.path("state"))
            .iter()
            .any(|file| file.extension().unwrap_or_default() == "sock")
    );
}

#[test]
fn one_sign_in_serves_every_command_and_a_deleted_cookie_stays_deleted() {
    let server = members_site();
    let user = User::of(&server);
    let (home, step) = (server.url("/"), |args: &[&str]| user.session(args).run().ok());
    let form = user.open(&[&server.url("/login"), "--snapshot", "-i"]).run().ok();
    assert_eq!(
        form,
        "- textbox \"User\" @e1\n- textbox \"Password\" @e2\n- button \"Sign in\" @e3\n"
    );
    step(&["fill", "@e1", "ada"]);
    user.session(&["fill", "@e2", "-"]).input("hunter2\r\n").run().ok();
    let filled = step(&["snapshot"]);
    assert!(filled.contains("@e1: \"ada\"") && !filled.contains("hunter2"), "{filled}");
    assert_eq!(step(&["click", "@e3"]), format!("200 {home}\n"));

    assert_eq!(user.fetch(&[&home]).run().ok(), "sid=1");
    assert_eq!(user.browse(&[&home]).run().ok(), "sid=1\n");
    assert_eq!(user.browse(&[&home, "--no-cookies"]).run().ok(), "nobody\n");

    user.fetch(&[&server.url("/logout")]).run().ok();
    assert_eq!(step(&["reload", "--text"]), "nobody\n");
    step(&["close"]);
    assert_eq!(user.fetch(&[&home]).run().ok(), "nobody");
    assert_nothing_is_left(&user);
}

#[test]
fn the_browser_changes_only_the_cookies_that_pages_changed() {
    let server = members_site();
    let user = User::of(&server);
    let file = r#"[{"name": "sid", "value": "1", "domain": "example.com"},
        {"name": "lax", "value": "2", "domain": ".example.com", "sameSite": "no_restriction", "expires": 4102444800},
        {"name": "__Host-refused", "value": "3", "domain": ".example.com", "path": "/x"},
        {"name": "other", "value": "4", "domain": "example.org"}]"#;
    user.harnery(&["cookies", "import", "-"]).input(file).run().ok();
    let jar =
        || user.harnery(&["cookies", "export"]).run().json()["cookies"].as_array().unwrap().clone();
    let before = jar();

    assert_eq!(user.browse(&[&server.url("/")]).run().ok(), "sid=1; lax=2\n");
    assert_eq!(jar(), before);
    user.browse(&[&server.url("/logout"), "--eval", "document.cookie = 'script=5'"]).run().ok();
    assert!(before[1..].iter().all(|cookie| jar().contains(cookie)));
    assert_eq!(user.fetch(&[&server.url("/")]).run().ok(), "lax=2; script=5");
}

#[test]
fn eight_browse_runs_work_at_once() {
    let server = Server::new(|request| {
        Reply::page(&request.path).cookie(&format!("c{}=1", &request.path[1..]))
    });
    let user = User::of(&server);
    let runs: Vec<_> = (0..8)
        .map(|n| user.browse(&[&server.url(&format!("/{n}")), "--timeout", "80"]).start())
        .collect();
    for (n, run) in runs.into_iter().enumerate() {
        assert_eq!(run.finish().ok(), format!("/{n}\n"));
    }
    assert_eq!(user.harnery(&["cookies", "ls", "--json"]).run().json_lines().len(), 8);
    assert_nothing_is_left(&user);
}

#[test]
fn racing_opens_start_one_browser_and_each_worker_gets_its_own_page() {
    let server = Server::new(|request| Reply::page(&request.path));
    let user = User::of(&server);
    let racers = ["/a", "/b"].map(|path| user.open(&[&server.url(path), "--text"]).start());
    assert_eq!(racers.map(|racer| racer.finish().ok()), ["/a\n", "/b\n"]);
    assert_eq!(browser_ids(&user).len(), 1);

    user.open(&[&server.url("/other")]).env("HARNERY_SESSION", "other").run().ok();
    let workers: Vec<_> = (0..20)
        .map(|n| user.session(&["goto", &server.url(&format!("/{n}")), "--text"]).start())
        .collect();
    for (n, worker) in workers.into_iter().enumerate() {
        assert_eq!(worker.finish().ok(), format!("/{n}\n"));
    }
    assert_eq!(user.session(&["--name", "other", "text"]).run().ok(), "/other\n");
    assert_eq!(user.session(&["ls", "--json"]).run().json_lines().len(), 2);
}

#[test]
fn a_crashed_browser_or_a_killed_session_is_an_error_and_open_recovers() {
    let server = Server::plain();
    let user = User::of(&server);
    let session_id =
        || user.session(&["ls", "--json"]).run().json()["pid"].as_i64().unwrap() as i32;
    for victim in [&(|| browser_ids(&user)[0]) as &dyn Fn() -> i32, &session_id] {
        user.open(&[&server.url("/")]).run().ok();
        let running = user
            .session(&["eval", "fetch('/running'); new Promise(() => {})", "--timeout", "1h"])
            .start();
        eventually("the verb runs", || server.last().path == "/running");
        kill_process(Pid::from_raw(victim()).unwrap(), Signal::KILL).unwrap();
        running.finish().exits(1).says("crashed");
        eventually("every process has gone", || user.processes().is_empty());
        user.session(&["text"]).run().exits(1).says("session open");
        assert_nothing_is_left(&user);
    }
    assert_eq!(user.open(&[&server.url("/again"), "--text"]).run().ok(), "/again\n");
}

#[test]
fn a_session_is_reached_only_through_its_owners_socket() {
    let server = Server::plain();
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().ok();
    let socket = user.path("state/session-default.sock").metadata().unwrap();
    assert_eq!(socket.permissions().mode() & 0o777, 0o600);

    let ids: Vec<_> = user.processes().into_iter().map(|(id, _)| id.to_string()).collect();
    // This test's own server is asked about too, which shows that lsof sees a listener.
    let ids = format!("{},{}", ids.join(","), std::process::id());
    let listeners =
        user.program("lsof").args(["-t", "-a", "-iTCP", "-sTCP:LISTEN", "-p", &ids]).run();
    assert_eq!(listeners.stdout(), format!("{}\n", std::process::id()));
    user.browse(&[&server.url("/")])
        .env("HARNERY_BROWSER_ARGS", "--remote-debugging-port=0")
        .run()
        .exits(1)
        .says("may not");
    user.session(&["text", "--name", "../up"]).run().exits(2);
    user.open(&[&server.url("/"), "--proxy", "127.0.0.1:1"]).run().exits(1).says("--proxy");
}

#[test]
fn a_session_works_in_a_home_too_long_for_a_socket_path() {
    let server = Server::plain();
    let user = User::of(&server);
    let home = user.path(&"long".repeat(60));
    let shown = user.open(&[&server.url("/a"), "--text"]).env("HARNERY_HOME", &home).run();
    let pictured = user.session(&["screenshot", "here.png"]).env("HARNERY_HOME", &home).run();
    user.session(&["close"]).env("HARNERY_HOME", &home).run().ok();
    assert_eq!(
        (shown.ok(), pictured.code, user.path("here.png").exists()),
        ("/a\n".into(), 0, true)
    );
}

#[test]
fn without_a_browser_it_says_what_to_install() {
    let server = Server::plain();
    let user = User::of(&server);
    let url = server.url("/");
    user.browse(&[&url]).env("CHROME", "/no/such/browser").run().exits(1).says("install Chromium");
    user.open(&[&url]).env("CHROME", "false").run().exits(1).says("did not start");
    user.fetch(&[&url]).env("CHROME", "/no/such/browser").run().ok();
    assert_nothing_is_left(&user);
}

#[test]
fn a_kept_profile_keeps_local_storage_but_no_deleted_cookie() {
    let server = Server::plain();
    let user = User::of(&server);
    let eval =
        |script| user.browse(&[&server.url("/"), "--profile", "kept", "--eval", script]).run().ok();
    eval("localStorage.a = 'still here'; document.cookie = 'gone=1; max-age=999'");
    user.harnery(&["cookies", "clear", "--all"]).run().ok();
    assert_eq!(eval("localStorage.a + document.cookie"), "still here\n");

    user.write("theirs/Default/Service Worker/data", "precious");
    user.browse(&[&server.url("/"), "--profile", "theirs"])
        .run()
        .exits(1)
        .says("another browser's");
    assert_eq!(user.read("theirs/Default/Service Worker/data"), "precious");
}

#[test]
fn a_bad_certificate_and_a_dead_proxy_stop_the_browser() {
    let server = Server::tls(&Certificate::for_host("example.com"), |request| {
        Reply::page(request.header("user-agent").unwrap())
    });
    let user = User::of(&server);
    let url = server.url("/");
    user.browse(&[&url]).run().exits(1).says("ERR_CERT");
    user.browse(&[&url, "-k", "--proxy", &format!("127.0.0.1:{}", free_port())])
        .run()
        .exits(1)
        .says("PROXY");
    assert!(server.arrivals().is_empty());
    assert_eq!(user.browse(&[&url, "-k", "-A", "me, myself"]).run().ok(), "me, myself\n");
}

#[test]
fn a_proxy_gets_its_credentials() {
    let proxy = Server::new(|request| match request.header("proxy-authorization") {
        Some("Basic bWU6cHc=") => Reply::page(&request.path),
        _ => Reply::status(407).header("Proxy-Authenticate", "Basic realm=x"),
    });
    let user = User::of(&proxy);
    let through =
        |who| user.browse(&["http://example.com/a"]).env("http_proxy", proxy.url_on(who, "")).run();
    assert_eq!(through("me:pw@127.0.0.1").ok(), "http://example.com/a\n");
    assert_ne!(through("me:wrong@127.0.0.1").code, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn login_takes_no_gap_and_saves_the_cookies_when_its_window_closes() {
    let server = Server::new(|_| {
        Reply::page("<script>document.cookie = 'script=2'; setInterval(close, 500)</script>")
            .cookie("sid=1")
    });
    let user = User::of(&server).gap(ENDLESS);
    user.harnery(&["pace", "wait", &server.url("/")]).run().ok();
    let screen =
        user.program("sh").args(["-c", "exec Xvfb -displayfd 3 -nolisten tcp 3>display"]).start();
    eventually("Xvfb is up", || {
        std::fs::read_to_string(user.path("display")).is_ok_and(|number| number.ends_with('\n'))
    });

    user.browse(&["--login", &server.url("/")])
        .env("DISPLAY", format!(":{}", user.read("display").trim()))
        .run()
        .ok();
    user.fetch(&[&server.url("/"), "--no-pace"]).run().ok();
    assert_eq!(server.last().header("cookie"), Some("sid=1; script=2"));
    screen.signal(Signal::TERM);
    screen.finish();
}
