//! Several URLs in one `fetch`.

use std::collections::HashSet;
use std::io::Write;
use std::sync::{Arc, Barrier};

use rustix::process::Signal;

use crate::support::*;

#[test]
fn sites_run_side_by_side_and_a_second_run_sends_nothing() {
    let server =
        Server::new(|request| Reply::ok("page").cookie(&format!("from={}", request.host())));
    let user = User::of(&server).gap(1000);
    let hosts: Vec<_> = (0..40).map(|n| format!("site{n}.com")).collect();
    let urls =
        hosts.iter().flat_map(|host| (0..5).map(|page| server.url_on(host, &format!("/{page}\n"))));
    user.write("list", urls.collect::<String>());
    let run = || {
        user.fetch(&[
            "--urls",
            "list",
            "--output-dir",
            "out",
            "--skip-existing",
            "--json",
            "--jobs",
            "2",
        ])
        .run()
        .exits(0)
    };

    assert_eq!(run().json_lines().len(), 200);
    for host in &hosts {
        let arrivals = server.arrivals_at(host);
        assert_apart(&arrivals, ms(1000));
        assert!(arrivals.iter().all(|arrival| arrival.connection == arrivals[0].connection));
        assert_eq!(arrivals[4].header("cookie"), Some(&*format!("from={host}")));
    }
    assert!(
        server.arrivals()[..4].iter().all(|arrival| arrival.path == "/0"),
        "a waiting site holds no worker"
    );
    assert_eq!(user.harnery(&["cookies", "ls", "--json"]).run().json_lines().len(), 40);

    assert!(run().json_lines().iter().all(|line| line["skipped"] == true));
    assert_eq!((server.arrivals().len(), files_under(&user.path("out")).len()), (200, 200));
}

#[test]
fn bodies_come_out_whole_and_in_the_order_of_the_list() {
    // Enough of each size that they overflow both the memory and the files for early bodies.
    let body = |path: &str| path.repeat(if path.ends_with('0') { 270_000 } else { 120_000 });
    let server = Server::new(move |request| {
        Reply::ok(body(&request.path)).after(ms(if request.path == "/100" { 1500 } else { 0 }))
    });
    let paths: Vec<_> = (100..500).step_by(5).map(|number| format!("/{number}")).collect();
    let urls = paths.iter().map(|path| server.url_on("localhost", path));
    let printed = User::of(&server).fetch(&[]).args(urls).run().ok();
    assert!(printed == paths.iter().map(|path| body(path)).collect::<String>());
}

#[test]
fn a_paused_origin_delays_no_other() {
    for other in ["example.org", "www.example.com"] {
        let server = Server::at_first(|| Reply::blocked("2"));
        let user = User::of(&server);
        user.fetch(&[&server.url("/")]).run().exits(75);
        user.fetch(&[
            &server.url("/a1"),
            &server.url("/a2"),
            &server.url_on(other, "/b"),
            "--jobs",
            "1",
        ])
        .run()
        .ok();
        assert_eq!(server.paths(), ["/", "/b", "/a1", "/a2"]);
    }
}

#[test]
fn a_refused_site_is_reported_once_and_the_worst_code_wins() {
    let server = Server::new(|request| match request.host() {
        "example.com" => Reply::blocked("600"),
        "missing.com" => Reply::status(404),
        _ => Reply::ok(""),
    });
    let user = User::of(&server);
    let [paused, missing, fine] =
        ["example.com", "missing.com", "fine.com"].map(|host| server.url_on(host, "/"));
    let dead = format!("127.0.0.1:{}", free_port());

    user.fetch(&[&fine, &missing]).run().exits(22);
    user.fetch(&[&missing, &dead]).run().exits(1);
    let ran = user.fetch(&[&dead, &paused, &paused, &paused, &fine, "--json"]).run().exits(75);
    assert_eq!((ran.stderr.matches("not sent").count(), ran.json_lines().len()), (1, 5));
    assert_eq!(
        (server.arrivals_at("example.com").len(), server.arrivals_at("fine.com").len()),
        (1, 2)
    );
}

#[test]
fn a_bad_line_is_named_and_costs_no_other() {
    let server = Server::plain();
    let list = format!(
        "\u{feff}# mine\r\n {} \r\n\r\nhttp://bad host/\r\n{}",
        server.url("/a"),
        server.url("/b")
    );
    let ran = User::of(&server).fetch(&["--urls", "-"]).input(list).run().exits(1).says("line 4");
    assert_eq!(ran.stdout(), "/a/b");
}

#[test]
fn awkward_paths_get_one_file_each_inside_the_folder() {
    let server = Server::plain();
    let user = User::of(&server);
    let long = format!("/{}", "x".repeat(2000));
    let paths = [
        "/",
        "/a",
        "/a/",
        "/a/b",
        "/a_b",
        "/a?x=1",
        "/A",
        "/%2e%2e/x",
        "/..%2f..%2fy",
        "/.z",
        "/-rf",
        "/%00",
        &long,
    ];
    user.fetch(&["--output-dir", "deep/out"]).args(paths.map(|path| server.url(path))).run().ok();

    let files = files_under(&user.path("deep"));
    assert!(
        files.iter().all(|file| file.parent().unwrap().parent().unwrap() == user.path("deep/out"))
    );
    let names: HashSet<_> =
        files.iter().map(|file| file.display().to_string().to_lowercase()).collect();
    let bodies: HashSet<_> = files.iter().map(|file| std::fs::read(file).unwrap()).collect();
    assert_eq!((names.len(), bodies.len()), (paths.len(), paths.len()));
}

#[test]
fn ctrl_c_leaves_no_half_file_and_keeps_the_cookies() {
    let server = Server::new(|request| match request.path.as_str() {
        "/whole" => Reply::ok("whole"),
        _ => Reply::status(200).cookie("kept=1").stalling("half"),
    });
    let user = User::of(&server);
    let list =
        user.fetch(&[&server.url("/whole"), &server.url("/half"), "--output-dir", "out"]).start();
    eventually("a draft exists", || {
        server.arrivals().len() == 2 && files_under(&user.path("out")).len() == 2
    });
    list.signal(Signal::INT);
    list.finish().exits(130).says("1 fetched, 0 skipped, 0 failed, 1 left");
    let left = files_under(&user.path("out"));
    assert!(left.len() == 1 && left[0].ends_with("whole"), "{left:?}");
    assert!(user.read("state/cookies.json").contains("kept"));
}

#[test]
fn a_fatal_error_keeps_the_bodies_that_were_waiting_for_an_earlier_one() {
    let jar_is_damaged = Arc::new(Barrier::new(2));
    let go_on = Arc::clone(&jar_is_damaged);
    let server = Server::new(move |request| {
        if request.path == "/early" {
            go_on.wait();
        }
        Reply::ok(&request.path)
    });
    let user = User::of(&server).gap(ENDLESS);
    user.fetch(&[&server.url("/")]).run().ok();
    let [early, late] = ["/early", "/late"].map(|path| server.url_on("localhost", path));
    let list = user.fetch(&[&server.url("/held"), &early, &late, "--jobs", "1"]).start();
    server.await_arrivals(2);
    user.write("state/cookies.json", "damaged");
    jar_is_damaged.wait();
    assert_eq!(list.finish().exits(1).says("damaged").stdout(), "/early");
}

#[test]
fn a_list_does_not_starve_another_process() {
    let server = Server::plain();
    let user = User::of(&server).gap(300);
    let _list = user.fetch(&[]).args(vec![server.url("/list"); 1000]).start();
    server.await_arrivals(2);
    let single = user.fetch(&[&server.url("/single")]).start().until_waiting();
    let joined_after = server.arrivals().len();
    single.finish().ok();
    assert!(server.paths().iter().position(|path| path == "/single").unwrap() <= joined_after + 1);
    assert_apart(&server.arrivals(), ms(300));
}

#[test]
fn a_request_that_crosses_the_servers_goodbye_is_sent_again_a_gap_later() {
    let server =
        Server::new(
            |request| if request.index == 1 { Reply::hang_up() } else { Reply::ok(&request.path) },
        );
    let printed =
        User::of(&server).gap(200).fetch(&[&server.url("/a"), &server.url("/b")]).run().ok();
    assert_eq!((printed.as_str(), server.paths().concat().as_str()), ("/a/b", "/a/b/b"));
    assert_apart(&server.arrivals(), ms(200));
}

#[test]
fn nothing_is_requested_that_could_not_be_kept() {
    let server = Server::plain();
    let user = User::of(&server);
    let urls = ["/a", "/a#again"].map(|path| server.url(path));
    user.write(&format!("blocked/example.com+http+{}", server.port), "a file in the way");
    user.fetch(&["--output-dir", "blocked"]).args(&urls).run().exits(1).says("cannot write");
    user.fetch(&["--output-dir", "out", "--skip-existing"]).args(&urls).run().ok();
    user.write("state/cookies.json", "damaged");
    assert_eq!(user.fetch(&[]).args(&urls).run().exits(1).stderr.lines().count(), 1);
    assert_eq!(server.paths(), ["/a"]);
}

#[test]
fn forget_reaches_a_waiting_list() {
    let server = Server::plain();
    let user = User::of(&server).gap(ENDLESS);
    let list = user.fetch(&[&server.url("/a"), &server.url("/b")]).start().until_waiting();
    user.harnery(&["pace", "forget", "example.com"]).run().ok();
    assert_eq!(list.finish().ok(), "/a/b");
}

#[test]
fn a_spreadsheets_table_gives_its_urls() {
    let server = Server::plain();
    let user = User::of(&server);
    let [a, b] = ["/a", "/b"].map(|path| server.url(path));
    for delimiter in [",", ";", "\t"] {
        let table =
            format!("URL|title\r\n{a}|First\r\n{b}|\"Second| or so\"\r\n").replace('|', delimiter);
        let utf16 =
            "\u{feff}".encode_utf16().chain(table.encode_utf16()).flat_map(u16::to_le_bytes);
        for bytes in [table.clone().into_bytes(), utf16.collect()] {
            assert_eq!(user.fetch(&["--urls", "-"]).input(bytes).run().ok(), "/a/b");
        }
    }
    user.write("two.csv", format!("Page,Image\n{a},{b}\n"));
    user.fetch(&["--urls", "two.csv"]).run().exits(2).says("--column");
    assert_eq!(user.fetch(&["--urls", "two.csv", "--column", "image"]).run().ok(), "/b");
    assert_eq!(server.arrivals().len(), 13);
}

#[test]
fn a_pipe_is_begun_at_its_first_line() {
    let server = Server::plain();
    let user = User::of(&server).gap(200);
    let (reader, mut writer) = std::io::pipe().unwrap();
    let list = user.fetch(&["--urls", "-"]).stdin(reader).start();
    for count in 1..=3 {
        writeln!(writer, "{}", server.url(&format!("/{count}"))).unwrap();
        server.await_arrivals(count);
    }
    drop(writer);
    assert_eq!(list.finish().ok(), "/1/2/3");
    assert_apart(&server.arrivals(), ms(200));
}

#[test]
fn a_failure_names_its_line_or_its_place() {
    let server = Server::new(|it| Reply::status(if it.path.ends_with('2') { 404 } else { 200 }));
    let user = User::of(&server);
    let [good, bad] = ["/?key=hunter1", "/?key=hunter2"].map(|path| server.url(path));
    user.write("list", format!("{good}\n\n{bad}"));
    let ran = user.fetch(&[&good, &bad, "--urls", "list"]).run().exits(22);
    assert!(!ran.says("URL 2: ").says("list, line 3: ").stderr.contains("hunter"));
}

#[test]
fn a_low_limit_on_open_files_costs_no_url() {
    let server = Server::plain();
    let user = User::of(&server).gap(100);
    let url = |n: usize| server.url_on(&format!("site{}.com", n % 200), &format!("/{n}\n"));
    user.write("list", (0..400).map(url).collect::<String>());
    let line = "ulimit -n 64; harnery fetch --urls list --output-dir out --jobs 100 \"$@\"";
    user.program("bash").args(["-c", line, "-"]).args(user.pins()).run().ok();
    assert_eq!(files_under(&user.path("out")).len(), 400);
}

#[test]
fn a_killed_lists_drafts_are_cleared_but_not_a_running_ones() {
    let server = Server::new(|request| match request.path.as_str() {
        "/whole" => Reply::ok("whole"),
        _ => Reply::status(200).stalling("half"),
    });
    let user = User::of(&server);
    let list = |path| user.fetch(&[&server.url_on("localhost", path), "--output-dir", "out"]);
    let count = || files_under(&user.path("out")).len();
    let stalled = list("/half").start();
    eventually("a draft exists", || count() == 1);
    list("/whole").run().ok();
    assert_eq!(count(), 2);
    stalled.signal(Signal::KILL);
    stalled.finish();
    list("/whole").run().ok();
    assert_eq!(count(), 1);
}
