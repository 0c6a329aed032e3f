//! Processes that die or hang, and browsers that start in odd places.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

fn members_site() -> Server {
    Server::new(|request| match request.path.as_str() {
        "/in" => Reply::page("<script>localStorage.token = 'kept'</script>")
            .cookie("sid=1")
            .cookie("long=1; Max-Age=9999"),
        _ => Reply::page(request.header("cookie").unwrap_or("nobody")),
    })
}

/// Signals the user's processes whose command lines have these words, and says how many there were.
fn signal(user: &User, words: &str, signal: Signal) -> usize {
    let victims = user.processes().into_iter().filter(|(_, line)| line.contains(words));
    victims.filter(|(id, _)| kill_process(Pid::from_raw(*id).unwrap(), signal).is_ok()).count()
}

#[test]
fn whichever_process_dies_nothing_is_lost_and_close_answers() {
    let server = members_site();
    for victim in [
        "NetworkService",
        "StorageService",
        "--type=renderer",
        "--type=gpu-process",
        "--type=zygote",
    ] {
        let user = User::of(&server);
        user.open(&[&server.url("/in")]).run().ok();
        let before = user.harnery(&["cookies", "export"]).run().ok();
        assert!(before.contains("sid") && before.contains("kept"));
        assert!(signal(&user, victim, Signal::KILL) > 0, "{victim}");
        // These may fail, but must end. A browser doesn't always outlive its zygote.
        user.session(&["text", "--timeout", "5"]).run();
        user.session(&["reload", "--timeout", "5"]).run();
        if victim != "--type=zygote" {
            let again = user.session(&["goto", &server.url("/"), "--text"]).run().ok();
            assert!(again.contains("sid=1") && again.contains("long=1"), "{victim}: {again}");
        }
        user.session(&["close"]).run();
        eventually("every process has gone", || user.processes().is_empty());
        let after = user.harnery(&["cookies", "export"]).run().json();
        assert_eq!(
            (
                after["cookies"].as_array().unwrap().len(),
                after["origins"].as_array().unwrap().len()
            ),
            (2, 1),
            "{victim}"
        );
    }
}

#[test]
fn a_load_straight_after_a_crash_of_the_network_process_is_not_signed_out() {
    let server = members_site();
    let user = User::of(&server);
    user.open(&[&server.url("/in")]).run().ok();
    for _ in 0..2 {
        signal(&user, "NetworkService", Signal::KILL);
        eventually("a load works", || user.session(&["goto", &server.url("/")]).run().code == 0);
    }
    assert!(
        server.arrivals()[1..].iter().all(|load| load.header("cookie").unwrap().contains("sid=1"))
    );
}

#[test]
fn whichever_process_hangs_verbs_time_out_and_close_answers() {
    let server = members_site();
    for victim in ["NetworkService", "--type=renderer", "--remote-debugging-pipe"] {
        let user = User::of(&server);
        user.open(&[&server.url("/in")]).run().ok();
        assert!(signal(&user, victim, Signal::STOP) > 0, "{victim}");
        for verb in [&["reload"][..], &["click", "body"]] {
            user.session(verb).args(["--timeout", "1"]).run().exits(1).says("timed out");
        }
        user.session(&["close"]).run();
        eventually("every process has gone", || user.processes().is_empty());
        assert_eq!(user.browse(&[&server.url("/")]).run().ok().matches("=1").count(), 2);
    }
}

#[test]
fn a_later_run_clears_the_profile_of_a_killed_process_tree_and_no_other() {
    let server = Server::plain();
    let user = User::of(&server);
    let profiles = || fs::read_dir(user.path("tmp")).unwrap().count();
    user.open(&[&server.url("/")]).run().ok();
    signal(&user, "watchdog", Signal::KILL);
    eventually("every process has gone", || signal(&user, "", Signal::KILL) == 0);
    assert_eq!(profiles(), 1);

    user.open(&[&server.url("/alive")]).run().ok();
    user.browse(&[&server.url("/")]).run().ok();
    assert_eq!(
        (profiles(), user.session(&["reload", "--text"]).run().ok()),
        (1, "/alive\n".into())
    );
    user.session(&["close"]).run().ok();
    assert_eq!(profiles(), 0);
}

#[test]
fn a_long_tmpdir_is_no_obstacle() {
    let server = Server::plain();
    let user = User::of(&server);
    for length in [48, 200] {
        let folder = user.path(&"t".repeat(length - user.path("").as_os_str().len()));
        fs::create_dir(&folder).unwrap();
        assert_eq!(user.browse(&[&server.url("/")]).env("TMPDIR", &folder).run().ok(), "/\n");
        assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
    }
}

#[test]
fn a_browser_that_cannot_see_its_profile_gets_one_that_it_can_or_is_refused() {
    let server = Server::plain();
    let user = User::of(&server);
    // Like a snap, it has a temporary folder of its own, and shares only one folder in the home.
    let chromium = headless_chrome::browser::default_executable().unwrap();
    let script = format!(
        "#!/bin/bash\nexec '{}' \"${{@/#--user-data-dir=$HOME\\/tmp/--user-data-dir=$HOME/private}}\"\n",
        chromium.display()
    );
    user.write("confined", script);
    fs::set_permissions(user.path("confined"), PermissionsExt::from_mode(0o755)).unwrap();
    let browse = || user.browse(&[&server.url("/")]).env("CHROME", user.path("confined")).run();

    browse().exits(1).says("cannot see its profile");
    assert!(server.arrivals().is_empty());
    fs::create_dir_all(user.path("snap/chromium/common")).unwrap();
    assert_eq!(browse().ok(), "/\n");
    assert_eq!(files_under(&user.path("snap")).len(), 0);
}

#[test]
fn the_environments_proxy_is_neither_bypassed_nor_forced() {
    let (server, proxy) = (Server::plain(), Server::plain());
    let user = User::of(&server);
    let (url, address) = (server.url("/"), proxy.url_on("127.0.0.1", ""));
    assert_eq!(user.browse(&[&url, "--proxy", ""]).env("http_proxy", &address).run().ok(), "/\n");
    user.open(&[&url]).run().ok();
    user.open(&[&url]).env("http_proxy", &address).run().exits(1).says("without the proxy");
    assert_eq!((server.arrivals().len(), proxy.arrivals().len()), (2, 0));
}
