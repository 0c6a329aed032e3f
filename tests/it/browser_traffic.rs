//! What a page sends by itself, around a block.

use crate::support::*;

#[test]
fn a_block_stops_a_burst_at_the_calls_that_are_on_the_wire() {
    let server = Server::new(|request| match request.index {
        0 => Reply::page("<script>for (let n = 0; n < 100; n++) fetch('/call?' + n)</script>"),
        1 => Reply::blocked("120"),
        _ => Reply::ok("").after(ms(1500)),
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().exits(75);
    std::thread::sleep(ms(2500));
    assert!(server.arrivals().len() <= 1 + 6, "{:?}", server.paths());
}

#[test]
fn held_calls_leave_in_order_and_no_faster_than_they_were_made() {
    let server = Server::new(|request| {
        match request.index {
        0 => Reply::page(
            "<script>let n = 0; const post = () => { fetch('/' + n++, {method: 'POST'}); setTimeout(post, 600) };
            setTimeout(post, 600)</script>",
        ),
        1 => Reply::blocked("4"),
        _ => Reply::ok(""),
    }
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run();
    server.await_arrivals(11);
    let posts = &server.arrivals()[1..11];
    assert_eq!(posts.iter().map(|post| &post.path[1..]).collect::<String>(), "0123456789");
    // A busy machine can delay one, and so bring two together. It can't shorten the whole run.
    assert!(posts[9].at - posts[0].at >= ms(4250 + 6 * 600));
}

#[test]
fn a_block_on_any_request_to_the_pages_site_makes_a_rule() {
    let server = Server::new(|request| match (request.path.as_str(), request.host()) {
        ("/", "image.com") => Reply::page("<img src=/blocked>"),
        ("/", "script.com") => Reply::page("<script src=/blocked></script>"),
        ("/", "beacon.com") => Reply::page("<script>navigator.sendBeacon('/blocked')</script>"),
        ("/", "worker.com") => Reply::page("<script>new Worker('/worker.js')</script>"),
        ("/", "shared.com") => Reply::page("<script>new SharedWorker('/worker.js')</script>"),
        ("/", _) => {
            Reply::page(format!("<img src=//cdn.{}/blocked>", request.header("host").unwrap()))
        }
        ("/worker.js", _) => {
            Reply::ok("fetch('/blocked')").header("Content-Type", "text/javascript")
        }
        _ => Reply::blocked("600").html(),
    });
    let user = User::of(&server);
    for host in ["image.com", "script.com", "beacon.com", "worker.com", "shared.com", "sibling.com"]
    {
        user.open(&[&server.url_on(host, "/")]).run();
        eventually(host, || {
            let rules = user.harnery(&["pace", "ls", "--json"]).run().json_lines();
            rules.iter().any(|rule| rule["site"] == host && rule["status"] == 429)
        });
    }
}

#[test]
fn a_worker_runs_and_its_calls_meet_the_deadline() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::page(
            "<script>new Worker('/worker.js').onmessage = () => (document.body.id = 'done')</script>text",
        ),
        "/worker.js" => {
            Reply::ok("fetch('/blocked').then(() => fetch('/after')).then(() => postMessage(0))")
                .header("Content-Type", "text/javascript")
        }
        "/blocked" => Reply::blocked("2"),
        _ => Reply::ok(""),
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run();
    server.await_arrivals(4);
    user.session(&["wait", "#done"]).run().ok();
    assert_apart(&server.arrivals()[2..], ms(2250));
}

#[test]
fn an_api_on_another_site_makes_a_rule_but_a_counter_there_does_not() {
    let server = Server::new(|request| {
        match (request.host(), request.method.as_str()) {
        ("example.com", _) => Reply::page(
            "<script>fetch(`//counter.net:${location.port}/`)</script>
            <button onclick=\"fetch(`//api.org:${location.port}/`, {headers: {Authorization: 'Bearer 1'}})\">Go</button>",
        ),
        (_, method) => if method == "OPTIONS" { Reply::ok("") } else { Reply::blocked("600") }
            .header("Access-Control-Allow-Origin", "*")
            .header("Access-Control-Allow-Headers", "Authorization"),
    }
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().ok();
    user.session(&["click", "button"]).run().exits(75);
    let rules = user.harnery(&["pace", "ls", "--json"]).run().json_lines();
    let blocked: Vec<_> = rules.iter().filter(|rule| rule["status"] == 429).collect();
    assert!(blocked.len() == 1 && blocked[0]["site"] == "api.org", "{rules:?}");
}

#[test]
fn a_page_from_the_cache_does_not_repeat_its_spent_quota() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::ok("kept")
            .header("Date", httpdate::fmt_http_date(std::time::SystemTime::now()))
            .header("Cache-Control", "max-age=3600")
            .header("RateLimit-Remaining", "0")
            .header("RateLimit-Reset", "600"),
        _ => Reply::page("other"),
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().ok();
    user.session(&["goto", &server.url("/other")]).run().exits(75);
    user.harnery(&["pace", "forget", "--all"]).run().ok();
    for path in ["/other", "/", "/other"] {
        user.session(&["goto", &server.url(path)]).run().ok();
    }
    assert_eq!(server.paths(), ["/", "/other", "/other"]);
}
