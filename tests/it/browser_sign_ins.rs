//! Cookies and local storage, however a page sets them.

use serde_json::json;

use crate::support::certificate::Certificate;
use crate::support::*;

#[test]
fn a_cookie_reaches_the_jar_with_no_verb_running() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::page(
            "<script>setTimeout(() => navigator.sendBeacon('/rotate'), 3000);
            setTimeout(() => (document.cookie = 'script=1'), 6000)</script>",
        )
        .cookie("sid=1"),
        _ => Reply::ok("").cookie("sid=2"),
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().ok();
    let jar = || user.harnery(&["cookies", "export", "--netscape"]).run().ok();
    eventually("the beacon's cookie is saved", || jar().contains("sid\t2"));
    eventually("the script's cookie is saved", || jar().contains("script\t1"));
}

#[test]
fn local_storage_lasts_and_goes_where_cookies_do() {
    let server = Server::new(|request| match request.path.as_str() {
        "/hop" => Reply::redirect(
            302,
            &format!(
                "//example.com:{}/",
                request.header("host").unwrap().split(':').nth(1).unwrap()
            ),
        ),
        _ => Reply::page("<body><script>document.write(localStorage.token ?? 'nobody')</script>"),
    });
    let (user, home) = (User::of(&server), server.url("/"));
    let who = |args: &[&str]| user.browse(args).run().ok();
    who(&[
        &home,
        "--eval",
        "localStorage.token = 'ada'; localStorage.gone = sessionStorage.a = 1; delete localStorage.gone",
    ]);
    assert_eq!(who(&[&server.url_on("example.org", "/hop")]), "ada\n");
    assert_eq!(who(&[&home, "--no-cookies"]), "nobody\n");
    assert_eq!(who(&[&server.url_on("www.example.com", "/")]), "nobody\n");
    assert!(server.paths().iter().all(|path| path == "/" || path == "/hop"));

    let exported = user.harnery(&["cookies", "export"]).run();
    let origin =
        json!({"origin": server.url(""), "localStorage": [{"name": "token", "value": "ada"}]});
    assert_eq!(exported.json()["origins"], json!([origin]));
    user.write("state.json", exported.stdout());
    assert_eq!(who(&[&home, "--cookie-jar", "state.json"]), "ada\n");

    assert_eq!(user.open(&[&home, "--text"]).run().ok(), "ada\n");
    user.harnery(&["cookies", "clear", "example.com"]).run().ok();
    assert_eq!(user.session(&["reload", "--text"]).run().ok(), "nobody\n");
    user.harnery(&["cookies", "import", "state.json"]).run().ok();
    assert_eq!(user.session(&["reload", "--text"]).run().ok(), "ada\n");
    user.session(&["eval", "localStorage.clear()"]).run().ok();
    assert_eq!(who(&[&home]), "nobody\n");
}

#[test]
fn a_cookie_with_no_same_site_goes_with_a_sign_ins_cross_site_post() {
    let server = Server::tls(&Certificate::for_host("example.com"), |request| {
        match request.path.as_str() {
            "/start" => Reply::page("")
                .cookie("unspecified=1; Secure")
                .cookie("lax=1; Secure; SameSite=Lax"),
            "/provider" => Reply::page(format!(
                "<form method=post action=//{}/callback></form><script>document.forms[0].submit()</script>",
                request.header("host").unwrap().replace(".org", ".com")
            )),
            _ => Reply::page(request.header("cookie").unwrap_or("none")),
        }
    });
    for starter in ["browse", "fetch"] {
        let user = User::of(&server);
        user.pinned(&[starter], &["-k", &server.url("/start")]).run().ok();
        let back = user.browse(&["-k", &server.url_on("example.org", "/provider")]).run().ok();
        assert_eq!(back, "unspecified=1\n", "{starter}");
    }
}

#[test]
fn a_site_that_was_left_long_ago_still_has_its_cookies() {
    let server = Server::new(|request| {
        Reply::page(request.header("cookie").unwrap_or("nobody"))
            .cookie(&format!("{}=1", &request.path[1..]))
    });
    let user = User::of(&server);
    user.open(&[&server.url("/first")]).run().ok();
    for number in 0..12 {
        user.session(&["goto", &server.url_on(&format!("site{number}.com"), "/other")]).run().ok();
    }
    assert_eq!(user.harnery(&["cookies", "ls", "--json"]).run().json_lines().len(), 13);
    assert_eq!(user.session(&["goto", &server.url("/again"), "--text"]).run().ok(), "first=1\n");
}
