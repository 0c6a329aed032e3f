//! The settings file, and the budgets in it.

use std::fs;

use crate::support::*;

fn with_budget(server: &Server, budget: &str) -> User {
    let user = User::of(server);
    user.write("state/config.toml", format!("[site.\"example.com\"]\nbudget = [{budget}]"));
    user
}

#[test]
fn sixty_four_processes_never_overdraw_a_budget() {
    for args in [&[][..], &["--no-pace"]] {
        let server = Server::plain();
        let user = with_budget(&server, r#""10/2s", "40/1h""#);
        let all = [(); 64]
            .map(|()| user.fetch(&[&server.url_on("www.example.com", "/")]).args(args).start());
        let codes = all.map(|process| process.finish().code);
        assert_eq!([0, 75].map(|code| codes.iter().filter(|it| **it == code).count()), [40, 24]);
        let arrivals = server.arrivals();
        assert_eq!(arrivals.len(), 40);
        assert!(arrivals.windows(11).all(|run| run[10].at - run[0].at >= ms(2000)));
    }
}

#[test]
fn every_command_counts_and_nothing_lifts_a_budget() {
    let server = Server::new(|request| match request.host() {
        "example.org" => Reply::redirect(302, &request.url_on("example.com", "/")),
        _ => Reply::page("<img src=/image>"),
    });
    let user = with_budget(&server, r#""5/1d""#);
    let url = server.url("/");
    user.fetch(&[&server.url_on("example.org", "/")]).run().ok();
    user.browse(&[&url]).run().ok();
    user.open(&[&url]).run().ok();
    user.harnery(&["pace", "wait", &url]).run().ok();
    assert!(
        user.harnery(&["pace", "ls"]).run().ok().contains("budget 5/1d of example.com: 4 used\n")
    );
    user.fetch(&[&url]).run().ok();

    user.harnery(&["pace", "forget", "--all"]).run().ok();
    let _ = fs::remove_dir_all(user.path("state/queues"));
    let sent = server.arrivals().len();
    let refusal =
        user.fetch(&[&url, "--no-pace", "--json"]).run().exits(75).says("budget 5/1d").json();
    let budget = &user.harnery(&["pace", "ls", "--json"]).run().json()["budgets"][0];
    assert!(
        budget["used"] == 5
            && budget["retry_at"].is_string()
            && budget["retry_at"] == refusal["retry_at"],
        "{budget}"
    );
    for (name, value) in [("HARNERY_PACE", "off"), ("HARNERY_PACE_EXEMPT", "example.com")] {
        user.fetch(&[&url]).env(name, value).run().exits(75);
    }
    user.browse(&[&url]).run().exits(75).says("budget");
    user.session(&["reload"]).run().exits(75).says("budget");
    user.harnery(&["pace", "wait", &url]).run().exits(75);
    assert_eq!(server.arrivals().len(), sent);
}

#[test]
fn kills_a_cleared_cache_and_an_empty_environment_overdraw_nothing() {
    let server = Server::plain();
    let user = User::of(&server).on_files();
    user.write(
        ".config/harnery/config.toml",
        "gap = 0\n[site.\"example.com\"]\nbudget = \"60/1d\"",
    );
    let as_cron = || {
        let mut fetch = user.fetch(&[&server.url("/"), "--no-pace"]);
        fetch.env_clear().env("HOME", user.folder());
        fetch
    };
    let started = std::time::Instant::now();
    as_cron().run().ok();
    let (lifetime, mut random) = (started.elapsed(), fastrand::Rng::with_seed(1));
    for _ in 0..100 {
        let victims = [(); 3].map(|()| as_cron().env("XDG_CACHE_HOME", user.path("cache")).start());
        std::thread::sleep(lifetime.mul_f64(random.f64()));
        drop(victims);
        let _ = [".cache", "cache"].map(|cache| fs::remove_dir_all(user.path(cache)));
    }
    eventually("the budget is spent", || as_cron().run().code == 75);
    assert!((2..=60).contains(&server.arrivals().len()), "{}", server.arrivals().len());
}

#[test]
fn a_load_that_cannot_be_counted_is_not_sent() {
    let server = Server::plain();
    let user = with_budget(&server, r#""5/1d""#).on_files();
    user.write("state/rules/example.com.json", "{");
    user.fetch(&[&server.url("/")]).run().exits(1).says("damaged");
    fs::remove_dir_all(user.path("state/rules")).unwrap();
    fs::remove_dir_all(user.path("state/queues")).unwrap();
    user.write("state/queues", "not a folder");
    user.fetch(&[&server.url("/")]).run().exits(1).says("not sent");
    assert!(server.arrivals().is_empty());
}

#[test]
fn the_file_sets_the_gap_for_a_process_with_no_variables() {
    let server = Server::plain();
    let user = User::of(&server).on_files();
    user.write("config/harnery/config.toml", "\u{feff}gap = \"400ms\"\r\n");
    for _ in 0..3 {
        let mut fetch = user.fetch(&[&server.url("/")]);
        fetch.env_clear().env("HOME", user.folder()).env("XDG_CONFIG_HOME", user.path("config"));
        fetch.run().ok();
    }
    let longest_left = user
        .harnery(&["pace", "ls", "--json"])
        .env_remove("HARNERY_HOME")
        .run()
        .json()["next_turn_ms"]
        .as_u64();
    assert!(longest_left <= Some(400), "the default gap was drawn");
    assert_apart(&server.arrivals(), ms(400));
}

#[test]
fn a_bad_settings_file_is_named_by_its_line_and_nothing_is_sent() {
    let server = Server::plain();
    let user = User::of(&server);
    user.write("state/config.toml", "gap = 0\n\n[site.\"example.org\"]\nbugdet = [\"1/1d\"]\n");
    let url = server.url("/");
    for mut command in [
        user.fetch(&[&url]),
        user.browse(&[&url]),
        user.open(&[&url]),
        user.harnery(&["pace", "wait", &url]),
    ] {
        command.arg("--no-pace").run().exits(2).says("config.toml: line 4: bugdet: unknown key");
    }
    fs::remove_file(user.path("state/config.toml")).unwrap();
    std::os::unix::fs::symlink("moved", user.path("state/config.toml")).unwrap();
    user.fetch(&[&url]).run().exits(2).says("broken link");
    assert!(server.arrivals().is_empty());
}
