//! Crowds, kills, and file systems that fail.

use std::fs;

use crate::support::*;

#[test]
fn five_hundred_waiters_leave_no_short_gap() {
    let server = Server::at_first(|| Reply::status(200).header("RateLimit", "\"a\";r=0;t=600"));
    let user = User::of(&server).gap(10);
    user.fetch(&[&server.url("/")]).run().ok();
    let crowd: Vec<_> =
        (0..500).map(|_| user.fetch(&[&server.url("/"), "--max-wait", "1h"]).start()).collect();
    eventually("all are queued", || {
        user.harnery(&["pace", "ls", "--json"]).run().json()["waiters"] == 500
    });
    user.harnery(&["pace", "forget", "--all"]).run().ok();

    crowd.into_iter().for_each(|process| drop(process.finish().ok()));
    assert_eq!(server.arrivals().len(), 501);
    assert_apart(&server.arrivals(), ms(10));
}

#[test]
fn kills_at_random_instants_damage_nothing() {
    let server =
        Server::new(|request| Reply::blocked("600").cookie(&format!("c={}", request.index)));
    let user = User::of(&server);
    user.fetch(&[&server.url("/")]).run().exits(75);
    let started = std::time::Instant::now();
    user.fetch(&[&server.url_on("timed.com", "/")]).run().exits(75);
    let lifetime = started.elapsed();

    let mut random = fastrand::Rng::with_seed(1);
    for n in 0..300 {
        let victim = user.fetch(&[&server.url_on(&format!("site{n}.com"), "/")]).start();
        std::thread::sleep(lifetime.mul_f64(random.f64()));
        drop(victim);
    }
    assert_eq!(user.harnery(&["pace", "ls"]).run().exits(0).stderr, "");
    assert!(user.harnery(&["cookies", "ls", "example.com"]).run().ok().contains("example.com"));
    user.fetch(&[&server.url("/")]).run().exits(75).says("not sent");
    let files = files_under(&user.path("state"));
    let is_draft = |file: &&std::path::PathBuf| file.to_string_lossy().contains("cookies.json.");
    assert!(files.iter().filter(is_draft).count() <= 2, "a lock and one draft at most: {files:?}");
}

#[test]
fn a_disk_that_takes_no_write_loses_nothing_that_was_stored() {
    let server = Server::new(|request| match request.index {
        0 => Reply::blocked("600").cookie("old=1"),
        1 => Reply::blocked("1"),
        _ => Reply::ok("body").cookie("new=1"),
    });
    let user = User::of(&server);
    user.fetch(&[&server.url_on("example.org", "/")]).run().exits(75);
    user.write("out", "old");
    let stored = || {
        ["state/rules/example.org.json", "state/cookies.json", "out"].map(|name| user.read(name))
    };
    let before = stored();

    // A file size limit of zero fails every write to a file.
    let without_space = |args: &[&str]| {
        let script =
            "set -o pipefail; (trap '' XFSZ; ulimit -f 0; exec harnery fetch \"$@\" 2>&1) | cat";
        user.program("bash")
            .args(["-c", script, "-", &server.url("/")])
            .args(user.pins())
            .args(args)
            .run()
    };
    let said = without_space(&["--retry", "1"]).exits(1).stdout();
    assert!(
        ["without the other processes", "body", "cookies.json"]
            .iter()
            .all(|words| said.contains(words)),
        "{said}"
    );
    assert_apart(&server.arrivals()[1..], ms(1250));
    assert!(without_space(&["-o", "out"]).exits(1).stdout().contains("cannot write"));
    assert_eq!(stored(), before);
}

#[test]
fn a_home_that_cannot_be_written_still_keeps_a_gap() {
    let server = Server::plain();
    let user = User::of(&server).gap(400);
    // Unlike a mode, a file in the way stops root too.
    user.write("state", "not a folder");
    for _ in 0..2 {
        user.fetch(&[&server.url("/")]).run().exits(0).says("warning");
    }
    assert_apart(&server.arrivals(), ms(400));
}

#[test]
fn a_very_long_home_works_without_home() {
    let server = Server::new(|_| Reply::blocked("600"));
    let user = User::of(&server);
    let home = user.path(&format!("{}/", "long".repeat(50)).repeat(4));
    for _ in 0..2 {
        user.fetch(&[&server.url("/")])
            .env_remove("HOME")
            .env("HARNERY_HOME", &home)
            .run()
            .exits(75);
    }
    assert_eq!(server.arrivals().len(), 1);
}

#[test]
fn waiters_outlive_their_folder_and_keep_the_gap() {
    let server = Server::plain();
    let user = User::of(&server).gap(1500);
    let waiters = [(); 4].map(|()| user.fetch(&[&server.url("/")]).start().until_waiting());
    fs::rename(user.path("state"), user.path("gone")).unwrap();
    assert_eq!(waiters.map(|waiter| waiter.finish().code), [0; 4]);
    assert_apart(&server.arrivals(), ms(1500));
}
