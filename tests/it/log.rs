//! `pace log`.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

#[test]
fn it_lists_what_was_sent_without_its_secrets() {
    let server = Server::new(|request| match request.path.as_str() {
        "/old" => Reply::redirect(302, "/new;jsessionid=hunter2/\u{9b}?hunter2"),
        "/busy" => Reply::blocked("600"),
        _ => Reply::page("<img src=/image>"),
    });
    let user = User::of(&server);
    user.fetch(&[&server.url_on("me:hunter2@example.com", "/a?key=hunter2#hunter2"), "-X", "PUT"])
        .run()
        .ok();
    user.browse(&[&server.url("/old")]).run().ok();
    user.harnery(&["pace", "wait", "example.org"]).run().ok();
    user.fetch(&[&server.url("/busy"), &server.url("/unsent")]).run().exits(75);

    let lines = user.harnery(&["pace", "log", "--json"]).run().json_lines();
    let summary = lines
        .iter()
        .map(|line| json!([line["command"], line["method"], line["url"], line["status"]]));
    let expected = [
        json!(["fetch", "PUT", server.url("/a"), 200]),
        json!(["browse", "GET", server.url("/old"), 302]),
        json!(["browse", "GET", server.url("/new/%C2%9B"), 200]),
        json!(["pace", "GET", "https://example.org/", null]),
        json!(["fetch", "GET", server.url("/busy"), 429]),
    ];
    assert_eq!(summary.collect::<Vec<_>>(), expected);
    let plain = user.harnery(&["pace", "log", "www.example.com"]).run().ok();
    assert!(plain.ends_with("\nSITE         SENT  400 OR MORE\nexample.com  4     1\n"), "{plain}");
    for file in files_under(&user.path("state/log")) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(!std::fs::read_to_string(file).unwrap().contains("hunter2"));
    }
}

#[test]
fn it_keeps_a_week_within_its_size_and_can_be_turned_off() {
    let user = User::of_ports(&[]);
    let write_day = |days_ago: u64, copies| {
        let at = format!("{:.3}", jiff::Timestamp::now() - ms(days_ago * 86_400_000));
        let line = json!({"at": at, "site": "a.com", "method": "GET", "url": "u".repeat(1000), "status": 200, "waited_ms": 0, "command": "fetch"});
        user.write(
            &format!("state/log/{at:.10}.jsonl"),
            format!("{line}\n").repeat(copies) + "{\"at\": \"cut sh\n",
        );
    };
    let send = || user.harnery(&["pace", "wait", "localhost"]).run().ok();
    let logged = |args: &[&str]| {
        user.harnery(&["pace", "log", "--json"]).args(args).run().json_lines().len()
    };
    [2, 6, 9].into_iter().for_each(|days_ago| write_day(days_ago, 1));
    send();
    assert_eq!([logged(&[]), logged(&["--since", "3d"]), logged(&["--since", "24h"])], [3, 2, 1]);
    assert_eq!(files_under(&user.path("state/log")).len(), 3);

    for _ in 0..3 {
        write_day(0, 8000);
        (0..2).for_each(|_| drop(send()));
        assert_eq!(logged(&["--since", "1h"]), 8002);
    }
    user.write("state/config.toml", "log = false");
    send();
    assert_eq!(logged(&["--since", "1h"]), 8002);
}
