//! Redirects at the gate.

use crate::support::*;

/// `/to/HOST/REST` redirects to `/REST` on that host, and `/block` asks for an hour.
fn redirecting() -> Server {
    Server::new(|request| {
        match request.path.strip_prefix("/to/").and_then(|to| to.split_once('/')) {
            Some((host, rest)) => Reply::redirect(302, &request.url_on(host, &format!("/{rest}"))),
            None if request.path == "/block" => Reply::blocked("3600"),
            None => Reply::page("there"),
        }
    })
}

#[test]
fn redirects_from_many_sites_reach_their_target_a_gap_apart() {
    let server = redirecting();
    let user = User::of(&server).gap(300);
    let from = |site: usize| server.url_on(&format!("site{site}.com"), "/to/example.org/");
    let list = user.fetch(&[]).args((0..12).map(from)).start();
    let singles: Vec<_> = (12..18).map(|site| user.fetch(&[&from(site)]).start()).collect();
    user.browse(&[&from(18)]).run().ok();
    user.open(&[&from(19)]).run().ok();
    singles.into_iter().chain([list]).for_each(|process| drop(process.finish().ok()));
    assert_eq!(server.arrivals_at("example.org").len(), 20);
    assert_apart(&server.arrivals_at("example.org"), ms(300));
}

#[test]
fn hops_within_a_site_and_back_to_it_take_no_second_turn() {
    let server = redirecting();
    let round_trip =
        server.url("/to/www.example.com/to/id.example.org/to/example.com/to/example.org/");
    assert_eq!(User::of(&server).gap(ENDLESS).fetch(&[&round_trip]).run().ok(), "there");
    assert_eq!(User::of(&server).gap(ENDLESS).browse(&[&round_trip]).run().ok(), "there\n");
}

#[test]
fn an_exempt_host_lends_no_turn_to_a_paced_one() {
    let server = redirecting();
    let user = User::of(&server).gap(400);
    let url = server.url_on("mine.example.com", "/to/example.com/");
    user.fetch(&[&url, &url, &url]).env("HARNERY_PACE_EXEMPT", "mine.example.com").run().ok();
    assert_apart(&server.arrivals_at("example.com"), ms(400));
}

#[test]
fn a_hop_keeps_its_own_hosts_longer_gap() {
    let server = redirecting();
    let url = server.url("/to/www.example.com/");
    User::of(&server)
        .fetch(&[&url, &url, &url])
        .env("HARNERY_PACE_SITES", "www.example.com=500ms")
        .run()
        .ok();
    assert_apart(&server.arrivals_at("www.example.com"), ms(500));
}

#[test]
fn an_origin_that_leads_to_a_paused_one_is_paused_with_it() {
    for is_known_already in [false, true] {
        let server = redirecting();
        let user = User::of(&server);
        if is_known_already {
            user.fetch(&[&server.url_on("www.example.com", "/block")]).run().exits(75);
        }
        let through = server.url_on("example.org", "/to/example.com/to/www.example.com/block");
        user.fetch(&[&through]).run().exits(75);
        user.fetch(&[]).args(vec![server.url("/to/www.example.com/block"); 5]).run().exits(75);
        assert_eq!(
            ["example.com", "www.example.com"].map(|host| server.arrivals_at(host).len()),
            [1, 1]
        );
        user.fetch(&[&server.url_on("example.org", "/")]).run().ok();
    }
}

#[test]
fn a_redirect_that_is_not_followed_is_not_counted_as_fetched() {
    let server = redirecting();
    let user = User::of(&server);
    let urls = ["/to/example.com/", "/"].map(|path| server.url(path));
    user.fetch(&["--no-follow", "--output-dir", "out"])
        .args(urls)
        .run()
        .says("1 fetched")
        .says("1 redirected");
    assert_eq!(files_under(&user.path("out")).len(), 1);
}
