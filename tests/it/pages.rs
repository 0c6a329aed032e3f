//! `--paginate` and `--next-at`.

use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

/// Names the next page both ways. `last` gives the third page's.
fn api(last: impl Fn(&Arrival) -> Option<String> + Send + Sync + 'static) -> Server {
    Server::new(move |request| {
        let page: u32 = request.path.split("page=").nth(1).map_or(1, |it| it.parse().unwrap());
        let next =
            if page < 3 { Some(format!("?key=hunter2&page={}", page + 1)) } else { last(request) };
        let links = next.iter().map(|next| format!(", <{next}>; rel=\"next\"")).collect::<String>();
        Reply::ok(json!({"page": page, "links": {"next": next}}).to_string() + "\n")
            .header("Link", format!("</>; rel=\"first\"{links}"))
    })
}

const WAYS: [&[&str]; 2] = [&["--paginate"], &["--next-at", "/links/next"]];

#[test]
fn every_page_is_read_through_the_gate() {
    for way in WAYS {
        let server = api(|_| None);
        let user = User::of(&server).gap(200);
        let url = server.url_on("me:pw@example.com", "/");
        let pages = user.fetch(&[&url, "-H", "X-Key: 1"]).args(way).run().exits(0).json_lines();
        assert_eq!(pages.iter().map(|it| &it["page"]).collect::<Vec<_>>(), [1, 2, 3]);
        assert_apart(&server.arrivals(), ms(200));
        assert!(["x-key", "authorization"].iter().all(|name| server.last().header(name).is_some()));

        let lines =
            user.fetch(&[&url, "--json", "--output-dir", "out"]).args(way).run().json_lines();
        assert_eq!(
            (&lines[0]["next_url"], files_under(&user.path("out")).len()),
            (&lines[1]["url"], 3)
        );
    }
}

#[test]
fn it_stops_at_a_repeat_or_another_origin() {
    for way in WAYS {
        let server = api(|_| Some("/".into()));
        User::of(&server).fetch(&[&server.url("/")]).args(way).run().exits(0).says("read already");
        assert_eq!(server.arrivals().len(), 3);

        let server = api(|request| Some(request.url_on("example.org", "/?page=4")));
        let advice = format!("to resume, fetch {}", server.url_on("example.org", "/?page=4"));
        User::of(&server).fetch(&[&server.url("/")]).args(way).run().exits(1).says(&advice);
        assert_eq!(server.arrivals().len(), 3);
    }
}

#[test]
fn a_stop_says_where_to_resume_without_the_key() {
    let server = api(|_| None);
    let (user, url) = (User::of(&server).gap(ENDLESS), server.url("/?key=hunter2"));
    let advice = format!("to resume, fetch {}", server.url("/?key=...&page=2"));
    let waiting = user.fetch(&[&url, "--paginate"]).start().until_waiting();
    waiting.signal(Signal::INT);
    assert!(!waiting.finish().exits(130).says(&advice).stderr.contains("hunter2"));

    let server = Server::new(|request| match request.index {
        0 => Reply::ok("one").header("Link", "<?page=2>; rel=next"),
        _ => Reply::blocked("600"),
    });
    let ran = User::of(&server).fetch(&[&server.url("/"), "--paginate", "-f"]).run().exits(75);
    assert_eq!(ran.says(&format!("fetch {}", server.url("/?page=2"))).stdout(), "one");
}

#[test]
fn a_pointer_that_finds_no_url_is_named() {
    let server = Server::new(|_| Reply::ok(r#"{"cursor": "abc"}"#));
    let fetch = |pointer| User::of(&server).fetch(&[&server.url("/"), "--next-at", pointer]).run();
    fetch("/cursor").exits(1).says("holds no URL");
    fetch("/nxt").exits(0).says("has no /nxt");
    fetch("cursor").exits(2).says("JSON pointer");
    assert_eq!(server.arrivals().len(), 2);
}
