//! The jar, and the files that go in and out of it.

use crate::support::*;

/// `/set?A&B` sets those cookies. Every answer's body is the `Cookie` header that came.
fn cookie_server() -> Server {
    Server::new(|request| {
        let cookies = request.path.split_once("set?").map_or("", |(_, cookies)| cookies);
        let reply = Reply::ok(request.header("cookie").unwrap_or_default());
        cookies.split_terminator('&').fold(reply, Reply::cookie)
    })
}

#[test]
fn parallel_runs_lose_no_cookie() {
    let server = cookie_server();
    let user = User::of(&server);
    let set = |n| user.fetch(&[&server.url(&format!("/set?c{n}=1")), "--no-pace"]).start();
    (0..20)
        .map(set)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|process| drop(process.finish().ok()));
    assert_eq!(user.fetch(&[&server.url("/")]).run().ok().split("; ").count(), 20);
}

#[test]
fn a_cookie_set_on_a_redirect_goes_with_the_next_hop() {
    let server = Server::new(|request| match request.path.as_str() {
        "/login" => Reply::redirect(302, "/home").cookie("sid=new; HttpOnly"),
        _ => Reply::ok(request.header("cookie").unwrap_or_default()),
    });
    let user = User::of(&server);
    assert_eq!(
        user.fetch(&[&server.url("/login"), "-d", "", "-b", "sid=old; mine=1"]).run().ok(),
        "sid=new; mine=1"
    );
    assert_eq!(user.fetch(&[&server.url("/")]).run().ok(), "sid=new");
    assert_eq!(user.fetch(&[&server.url("/"), "--no-cookies"]).run().ok(), "");
    assert_eq!(user.fetch(&[&server.url("/"), "--cookie-jar", "other.json"]).run().ok(), "");
}

#[test]
fn cookies_go_back_by_path_domain_and_age() {
    let server = cookie_server();
    let user = User::of(&server);
    let get = |host, path| user.fetch(&[&server.url_on(host, path)]).run().ok();
    get(
        "www.example.com",
        "/set?z=1&a=2&deep=3;Path=/a/b&wide=4;Domain=example.com&gone=5&all=6;Domain=com",
    );
    get("www.example.com", "/set?z=7&gone=;Max-Age=0");
    assert_eq!(get("www.example.com", "/a/b/c"), "deep=3; z=7; a=2; wide=4");
    assert_eq!(get("api.example.com", "/a/b/c"), "wide=4");
    assert_eq!(get("other.com", "/"), "");
}

#[test]
fn an_expiry_is_read_against_the_servers_clock() {
    let server = Server::new(|request| {
        let reply = Reply::ok(request.header("cookie").unwrap_or_default())
            .header("Date", "Mon, 01 Jan 2001 00:00:00 GMT");
        reply.cookie("a=1; Expires=Mon, 01-Jan-01 01:00:00 GMT")
    });
    let user = User::of(&server);
    assert_eq!([(); 2].map(|()| user.fetch(&[&server.url("/")]).run().ok()), ["", "a=1"]);
}

#[test]
fn a_host_keeps_its_newest_180_cookies() {
    let server = cookie_server();
    let user = User::of(&server);
    for batch in 0..2 {
        let cookies: Vec<_> = (0..100).map(|n| format!("c{}=1", batch * 100 + n)).collect();
        user.fetch(&[&server.url(&format!("/set?{}", cookies.join("&")))]).run().ok();
    }
    let sent = user.fetch(&[&server.url("/")]).run().ok();
    assert!(sent.starts_with("c20=1; ") && sent.split("; ").count() == 180);
}

#[test]
fn cookies_go_both_ways_with_curl() {
    let server = cookie_server();
    let user = User::of(&server);
    let curl = |args: &[&str]| user.program("curl").args(user.pins()).args(args).run().ok();
    let set = server
        .url_on("www.example.com", "/set?a=1;HttpOnly&b=2;Domain=example.com;Max-Age=9999&c=");
    let sorted = |header: String| {
        header.split("; ").map(String::from).collect::<std::collections::BTreeSet<_>>()
    };
    let (www, all) = (server.url_on("www.example.com", "/"), sorted("a=1; b=2; c=".into()));

    curl(&["-c", "from-curl.txt", &set]);
    assert_eq!(sorted(user.fetch(&[&www, "-b", "from-curl.txt"]).run().ok()), all);
    assert_eq!(
        user.harnery(&["cookies", "import", "from-curl.txt"]).run().ok(),
        "imported 3 cookies\n"
    );
    assert_eq!(sorted(user.fetch(&[&www]).run().ok()), all);

    user.write("to-curl.txt", user.harnery(&["cookies", "export", "--netscape"]).run().ok());
    assert_eq!(sorted(curl(&["-b", "to-curl.txt", &www])), all);
    assert_eq!(curl(&["-b", "to-curl.txt", &server.url("/")]), "b=2");
}

#[test]
fn import_names_bad_lines_and_clear_takes_one_site() {
    let user = User::of_ports(&[]);
    let cookies = |args: &[&str]| user.harnery(&[&["cookies"], args].concat());
    let file =
        "\u{feff}a.com\tfalse\t/\tfalse\t\tone\t1\r\nnonsense\r\n.b.com\ttrue\t/\tfalse\t0\ttwo\t2";
    let ran = cookies(&["import", "-"]).input(file).run().exits(1).says("standard input, line 2");
    assert_eq!(ran.stdout(), "imported 2 cookies, left 1 bad\n");
    let state = r#"{"cookies": [], "origins": [{"origin": "https://a.com", "localStorage": []}]}"#;
    cookies(&["import", "-"]).input(state).run().ok();
    assert_eq!(cookies(&["export"]).run().json()["origins"][0]["origin"], "https://a.com");

    assert_eq!(cookies(&["clear", "www.a.com"]).run().ok(), "cleared 1 cookie\n");
    assert_eq!(
        cookies(&["ls"]).run().ok(),
        "DOMAIN  PATH  NAME  EXPIRES  FLAGS\n.b.com  /     two   session\n"
    );
    assert_eq!(cookies(&["ls", "a.com"]).run().ok(), "");
    cookies(&["clear", "--all"]).run().ok();
    assert_eq!(
        cookies(&["export"]).run().json(),
        serde_json::json!({"cookies": [], "origins": []})
    );
}

#[test]
fn a_damaged_jar_is_an_error_and_stays_untouched() {
    let server = cookie_server();
    let user = User::of(&server);
    for damaged in
        ["{\"cookies\": [{\"name\": \"a\"", "{\"cookies\": [\"hunter2\"]}", "\"hunter2\""]
    {
        user.write("state/cookies.json", damaged);
        let ran =
            user.fetch(&[&server.url("/set?a=1")]).run().exits(1).says("cookies.json is damaged");
        assert!(!ran.stderr.contains("hunter2"));
        user.harnery(&["cookies", "clear", "--all"]).run().exits(1);
        assert_eq!(user.read("state/cookies.json"), damaged);
    }
    assert!(server.arrivals().is_empty());
    assert_eq!(user.harnery(&["pace", "log", "--json"]).run().ok(), "");
}

#[test]
fn curls_jar_is_told_from_a_damaged_one() {
    let server = cookie_server();
    let user = User::of(&server);
    let curls = "# Netscape HTTP Cookie File\nexample.com\tFALSE\t/\tFALSE\t0\ta\t1\n";
    user.write("jar", curls);
    user.fetch(&[&server.url("/set?b=2"), "--cookie-jar", "jar"]).run().exits(1).says("fetch -b");
    assert_eq!(user.read("jar"), curls);
}

#[test]
fn a_hops_cookie_is_on_disk_before_the_next_hop_leaves() {
    let server = Server::new(|request| match request.index {
        0 => Reply::redirect(302, "/slow").cookie("sid=new"),
        _ => Reply::ok("").after(PATIENCE),
    });
    let user = User::of(&server);
    let _running = user.fetch(&[&server.url("/")]).start();
    server.await_arrivals(2);
    assert!(user.read("state/cookies.json").contains("sid"));
}

#[test]
fn a_lent_cookie_gives_way_to_the_servers_newer_one() {
    let server = cookie_server();
    let user = User::of(&server);
    user.write("lent", "example.com\tFALSE\t/\tFALSE\t0\tsid\told");
    let sent =
        user.fetch(&["-b", "lent", &server.url("/set?sid=new"), &server.url("/")]).run().ok();
    assert_eq!(sent, "sid=oldsid=new");
}

#[test]
fn another_programs_jar_is_untouched_but_for_the_cookies_that_change() {
    let server = cookie_server();
    let user = User::of(&server);
    let cookie = |n| serde_json::json!({"name": format!("c{n}"), "value": "1", "domain": format!("site{n}.com"), "priority": "High"});
    let theirs = format!(
        "{:#}",
        serde_json::json!({"cookies": (0..2000).map(cookie).collect::<Vec<_>>(), "app": 1})
    );
    user.write("theirs.json", &theirs);
    let same = server.url_on("site7.com", "/set?c7=1");
    assert_eq!(user.fetch(&[&same, "--cookie-jar", "theirs.json"]).run().ok(), "c7=1");
    user.browse(&[&same, "--cookie-jar", "theirs.json"]).run().ok();
    assert!(user.read("theirs.json") == theirs);

    user.fetch(&[&server.url("/set?new=1"), "--cookie-jar", "theirs.json"]).run().ok();
    let jar: serde_json::Value = serde_json::from_str(&user.read("theirs.json")).unwrap();
    assert_eq!((jar["cookies"].as_array().unwrap().len(), &jar["app"]), (2001, &1.into()));

    let set = server.url_on("site7.com", "/set?other=1");
    user.fetch(&[&set, "--cookie-jar", "theirs.json"]).run().ok();
    user.harnery(&["cookies", "clear", "site1999.com", "--cookie-jar", "theirs.json"]).run().ok();
    let jar: serde_json::Value = serde_json::from_str(&user.read("theirs.json")).unwrap();
    assert!(
        jar["cookies"].as_array().unwrap()[..1999] == (0..1999).map(cookie).collect::<Vec<_>>()
    );
}

#[test]
fn an_export_keeps_wget_signed_in_and_comes_back_the_same() {
    let server = cookie_server();
    let user = User::of(&server);
    user.fetch(&[&server.url_on("localhost", "/set?sid=1;HttpOnly")]).run().ok();
    user.write("out.txt", user.harnery(&["cookies", "export", "--netscape"]).run().ok());
    let wget = ["-qO-", "--load-cookies", "out.txt", &server.url_on("localhost", "/")];
    assert_eq!(user.program("wget").args(wget).run().ok(), "sid=1");
    assert_eq!(user.harnery(&["cookies", "import", "out.txt"]).run().ok(), "imported 1 cookie\n");
    assert_eq!(user.harnery(&["cookies", "ls", "--json"]).run().json()["httpOnly"], true);
}

#[test]
fn more_columns_than_usual_never_join_the_value() {
    let server = cookie_server();
    let user = User::of(&server);
    let start = "example.com\tFALSE\t/\tFALSE\t0";
    user.write("wide.txt", format!("{start}\ta\t1\tTRUE\tLax\t\n{start}\tMedium\tb\tsecret\n"));
    let ran =
        user.fetch(&[&server.url("/"), "-b", "wide.txt"]).run().says("line 2: it has 8 fields");
    assert_eq!(ran.ok(), "a=1");
}
