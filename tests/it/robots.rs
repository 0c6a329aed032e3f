//! robots.txt.

use crate::support::*;

const RULES: &str = "User-agent: *\nDisallow: /private\n\nUser-agent: mybot\nDisallow: /mine\n";

fn site(robots: impl Fn(&Arrival) -> Reply + Send + Sync + 'static) -> Server {
    Server::new(move |request| match request.path.as_str() {
        path if path.starts_with("/robots") => robots(request),
        "/moved" => Reply::redirect(302, "/private"),
        path => Reply::page(format!("<a href=/private>{path}</a>")),
    })
}

#[test]
fn it_is_read_only_when_asked_for_and_then_once_for_all_processes() {
    let server = site(|_| Reply::ok(RULES).after(ms(300)));
    let user = User::of(&server).gap(200);
    user.fetch(&[&server.url("/private")]).run().ok();
    let all = [(); 8].map(|()| user.fetch(&[&server.url("/a"), "--robots"]).start());
    assert_eq!(all.map(|process| process.finish().code), [0; 8]);
    assert_eq!(server.paths().concat(), format!("/private/robots.txt{}", "/a".repeat(8)));
    assert_apart(&server.arrivals(), ms(200));
}

#[test]
fn no_command_sends_what_is_forbidden() {
    let server = site(|_| Reply::ok(RULES));
    let user = User::of(&server);
    user.write("state/config.toml", "[site.\"example.com\"]\nrobots = true");
    let on = |host: &str, path| server.url_on(&format!("{host}.example.com"), path);
    user.fetch(&[&on("a", "/private/1")]).run().exits(77).says("robots.txt forbids");
    user.fetch(&[&on("a", "/moved"), &on("a", "/mine")]).run().exits(77).says("1 fetched");
    user.browse(&[&on("b", "/private")]).run().exits(77);
    user.pinned(&["pace", "wait"], &[&on("c", "/private")]).run().exits(77);
    user.open(&[&on("d", "/")]).run().ok();
    user.session(&["click", "a"]).run().exits(77);
    assert!(!server.paths().concat().contains("/private"));

    user.fetch(&[&on("a", "/mine"), "-A", "MyBot/2.0 (+about)"]).run().exits(77);
    user.fetch(&[&on("a", "/private"), "-H", "User-Agent: mybot"]).run().ok();
    assert_eq!(server.paths().iter().filter(|path| *path == "/robots.txt").count(), 4);
}

#[test]
fn a_crawl_delay_is_a_floor_under_the_gap() {
    let server = site(|_| Reply::ok("User-agent: *\nCrawl-delay: 0.6"));
    let user = User::of(&server).gap(10);
    let both =
        [(); 2].map(|()| user.fetch(&["--robots", &server.url("/a"), &server.url("/b")]).start());
    assert_eq!(both.map(|list| list.finish().code), [0, 0]);
    assert_apart(&server.arrivals(), ms(600));
}

#[test]
fn each_answer_for_the_file_counts_as_the_rfc_says() {
    fn after_hops(hops: usize, request: &Arrival) -> Reply {
        let next = request.url_on(&format!("site{}.com", request.index), "/robots-moved");
        if request.index < hops { Reply::redirect(301, &next) } else { Reply::ok(RULES) }
    }
    fn after_padding(size: usize) -> Reply {
        Reply::ok(format!(
            "User-agent: *\n{}Disallow: /private\n{}",
            "#\n".repeat(size / 2),
            "#".repeat(20 << 20)
        ))
    }
    let answers: [(Responder, i32); 10] = [
        (|_| Reply::status(404).body(RULES), 0),
        (|_| Reply::status(403), 0),
        (|_| Reply::status(500), 77),
        (|_| Reply::status(503), 77),
        (|_| Reply::blocked("600"), 75),
        (|_| Reply::hang_up(), 1),
        (|request| after_hops(5, request), 77),
        (|request| after_hops(usize::MAX, request), 0),
        (|_| after_padding(499 << 10), 77),
        (|_| after_padding(501 << 10), 0),
    ];
    for (number, (answer, code)) in answers.into_iter().enumerate() {
        let server = site(answer);
        let user = User::of(&server);
        let codes = [(); 2].map(|()| user.fetch(&[&server.url("/private"), "--robots"]).run().code);
        assert_eq!(codes, [code; 2], "answer {number}");
        assert_eq!(server.paths().contains(&"/private".into()), code == 0, "answer {number}");
    }
}
