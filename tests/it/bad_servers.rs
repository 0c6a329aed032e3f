//! Servers that misbehave get a clear error and the right exit code.

use crate::support::*;

#[test]
fn each_misbehaviour_is_named() {
    let bomb = gzip(gzip(vec![0; 1 << 20]).repeat(20_000));
    let server = Server::new(move |request| {
        let ok = Reply::status(200);
        match &request.path[1..] {
            "cut" => ok.header("Content-Length", "100").streaming(|out| out.write_all(b"half")),
            "cut-chunk" => ok
                .header("Transfer-Encoding", "chunked")
                .streaming(|out| out.write_all(b"4\r\nhalf\r\n")),
            "cut-gzip" => ok.header("Content-Encoding", "gzip").body(&gzip(b"some text")[..15]),
            "wrong-sum" => {
                let mut bytes = gzip("text");
                *bytes.iter_mut().nth_back(7).unwrap() ^= 1;
                ok.header("Content-Encoding", "gzip").body(bytes)
            }
            "stall" => ok.stalling("half"),
            "silent" => ok.after(PATIENCE),
            "loop" => Reply::redirect(302, "/loop"),
            "file" => Reply::redirect(302, "file:///etc/passwd"),
            "nowhere" => Reply::redirect(302, "http://[/"),
            "huge" => ok.header("X-Huge", "x".repeat(1 << 20)),
            "not-http" => Reply::raw(b"SSH-2.0-OpenSSH\r\n"),
            _ => ok.header("Content-Encoding", "gzip, gzip").body(&bomb),
        }
    });
    let user = User::of(&server);
    for (path, cause) in [
        ("/cut", "cut short"),
        ("/cut-chunk", "cut short"),
        ("/cut-gzip", "cut short"),
        ("/wrong-sum", "checksum"),
        ("/stall", "silent for 2s"),
        ("/silent", "silent for 2s"),
        ("/loop", "too many redirects"),
        ("/file", "only http and https"),
        ("/nowhere", "bad URL"),
        ("/huge", "headers are larger"),
        ("/not-http", "not HTTP"),
        ("/bomb", "compression bomb"),
    ] {
        let ran = user
            .fetch(&[&server.url(path), "--timeout", "2", "-o", "/dev/null"])
            .run()
            .exits(1)
            .says(cause);
        assert!(ran.stderr.lines().count() == 1 && !ran.stderr.contains('\x1b'), "{}", ran.stderr);
    }
    user.fetch(&[&server.url("/bomb"), "--json"]).run().exits(1).says("64 MiB");
}

#[test]
fn headers_that_are_not_text_cost_nothing() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::status(302).header("Location", b"/caf\xe9").header("Retry-After", b"\xff"),
        path => Reply::ok(path).header("X-Odd", b"\xff\xc2\x9b31m"),
    });
    let shown = User::of(&server).fetch(&[&server.url("/"), "-i"]).run().ok();
    assert!(shown.ends_with("/caf%E9") && !shown.contains('\u{9b}'), "{shown}");
}

#[test]
fn no_secret_reaches_a_message_the_queue_or_the_rules() {
    let server = Server::new(|request| match request.index {
        0 => Reply::status(404),
        1 => Reply::redirect(302, "ftp://u:hunter2@a.com/?hunter2"),
        _ => Reply::blocked("600, hunter2").cookie("sid=hunter2"),
    });
    let user = User::of(&server);
    let url = server.url_on("me:hunter2@example.com", "/?token=hunter2");
    let mut said = String::new();
    for code in [22, 1, 75, 75] {
        said += &user.fetch(&[&url, "-H", "X-Key: hunter2"]).run().exits(code).stderr;
    }
    said += &user.fetch(&[&url, "-H", "Authorization hunter2"]).run().exits(2).stderr;
    said += &user.harnery(&["cookies", "ls"]).run().ok();
    said += &user.harnery(&["cookies", "ls", "--json"]).run().ok();
    said +=
        &(user.read("state/queues/example.com.json") + &user.read("state/rules/example.com.json"));
    assert!(!said.contains("hunter2"), "{said}");
}
