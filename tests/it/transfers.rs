//! Downloads, uploads, retries and credentials, beyond what curl can be compared on.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::Signal;

use crate::support::certificate::Certificate;
use crate::support::*;

const SIZE: usize = 9_000_000;

fn contents(version: usize) -> String {
    format!("{version}bcdefghi").repeat(SIZE / 9)
}

/// Stalls half-way through its first answer, and answers any range whatever `If-Range` says.
fn download_server(version: Arc<AtomicUsize>, validator: &'static str) -> Server {
    Server::new(move |request| {
        let version = version.load(Ordering::SeqCst);
        let body = contents(version);
        let start = request.header("range").map(|it| it[6..it.len() - 1].parse().unwrap());
        let reply = match start {
            _ if request.index == 0 => Reply::status(200)
                .header("Content-Length", SIZE.to_string())
                .streaming(move |out| {
                    out.write_all(&body.as_bytes()[..SIZE / 2])?;
                    std::thread::sleep(PATIENCE);
                    Ok(())
                }),
            Some(start) => Reply::part(body, start..SIZE),
            None => Reply::ok(body),
        };
        match validator {
            "etag" => reply.header("ETag", format!("\"{version}\"")),
            "weak" => reply.header("ETag", "W/\"1\""),
            _ => reply.header("Last-Modified", format!("Wed, 01 Jan 2020 00:00:0{version} GMT")),
        }
    })
}

#[test]
fn a_download_resumes_only_within_one_version() {
    let rest = format!("bytes={}-", SIZE / 2);
    for (validator, signal, next_version, ranges) in [
        ("etag", Signal::INT, 1, &[None, Some(&*rest)][..]),
        ("date", Signal::KILL, 1, &[None, Some(&*rest)]),
        ("etag", Signal::KILL, 2, &[None, Some(&*rest), None]),
        ("date", Signal::INT, 2, &[None, Some(&*rest), None]),
        ("weak", Signal::KILL, 2, &[None, None]),
    ] {
        let version = Arc::new(AtomicUsize::new(1));
        let server = download_server(Arc::clone(&version), validator);
        let (user, url) = (User::of(&server), server.url("/"));
        user.write("out/file", "old");
        let first = user.fetch(&[&url, "-o", "out/file"]).start();
        let is_half = |file: &std::path::PathBuf| file.metadata().unwrap().len() == SIZE as u64 / 2;
        eventually("half has come", || files_under(&user.path("out")).iter().any(is_half));
        first.signal(signal);
        let said = first.finish().stderr;
        assert_eq!(
            (said.contains("-C -"), &*user.read("out/file")),
            (signal == Signal::INT, "old")
        );

        version.store(next_version, Ordering::SeqCst);
        user.fetch(&[&url, "-C", "-", "-o", "out/file"]).run().ok();
        assert!(user.read("out/file") == contents(next_version));
        assert_eq!(
            server.arrivals().iter().map(|it| it.header("range")).collect::<Vec<_>>(),
            ranges
        );
        assert_eq!(files_under(&user.path("out")).len(), 1);
    }
}

#[test]
fn a_retry_goes_on_where_the_body_stalled() {
    let server = download_server(Arc::new(AtomicUsize::new(1)), "etag");
    let user = User::of(&server);
    user.fetch(&[&server.url("/file"), "-OC-", "--retry", "3", "--timeout", "2"]).run().ok();
    assert!(user.read("file") == contents(1));
    assert_eq!(server.last().header("if-range"), Some("\"1\""));
}

#[test]
fn retries_keep_the_gap_and_spare_writes() {
    let server = Server::new(|request| match request.index {
        index @ 0..4 => Reply::status([408, 500, 502, 504][index]).body("error"),
        4 => Reply::ok("late").after(PATIENCE),
        _ if request.method == "POST" => Reply::status(500),
        _ => Reply::ok("good"),
    });
    let (user, url) = (User::of(&server).gap(200), server.url("/"));
    let retry = ["--retry", "9", "--retry-delay", "1ms", "-m", "2"];
    assert_eq!(user.fetch(&["--urls", "-"]).input(&url).args(retry).run().ok(), "good");
    user.fetch(&[&url, "-d", "once"]).args(retry).run().exits(22);
    assert_eq!(server.arrivals().len(), 7);
    assert_apart(&server.arrivals(), ms(200));
}

#[test]
fn max_time_covers_the_body_but_not_the_gate() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::redirect(302, &request.url_on("example.org", "/end")),
        "/drip" => Reply::status(200).streaming(|out| {
            loop {
                out.write_all(b".")?;
                std::thread::sleep(ms(50));
            }
        }),
        _ => Reply::ok("end"),
    });
    let user = User::of(&server).gap(4000);
    user.fetch(&[&server.url_on("example.org", "/first")]).run().ok();
    assert_eq!(user.fetch(&[&server.url("/"), "-m", "3"]).run().ok(), "end");
    user.fetch(&[&server.url_on("localhost", "/drip"), "-m", "0.3"])
        .run()
        .exits(1)
        .says("--max-time");
}

#[cfg(target_os = "linux")]
#[test]
fn uploads_are_streamed() {
    let server = Server::new(|request| Reply::ok(request.body.len().to_string()));
    let user = User::of(&server);
    std::fs::File::create(user.path("big")).unwrap().set_len(40_000_000).unwrap();
    for upload in ["-T big", "-F file=@big", "-T - < big"] {
        let line =
            format!("ulimit -d 10000; harnery fetch {upload} {}", server.url_on("127.0.0.1", "/"));
        let sent: u64 = user.program("bash").args(["-c", &line]).run().ok().parse().unwrap();
        assert!((40_000_000..40_000_500).contains(&sent));
    }
}

#[test]
fn an_offered_name_stays_in_the_folder_and_replaces_nothing() {
    let server = Server::new(|request| {
        let name = percent_encoding::percent_decode_str(&request.path[1..]).decode_utf8_lossy();
        Reply::ok("new").header("Content-Disposition", format!("attachment; filename=\"{name}\""))
    });
    let user = User::of(&server);
    user.write("in/kept", "old");
    std::os::unix::fs::symlink("../outside", user.path("in/link")).unwrap();
    let save = |name: &str| user.fetch(&["-OJ", "--output-dir", "in", &server.url(name)]).run();
    save("/kept").exits(1).says("never replaces");
    save("/link").exits(1).says("never replaces");
    save("/..%2Fup").ok();
    save("/.profile").ok();
    let names = ["kept", "link", "profile", "up"].map(|name| user.path("in").join(name));
    assert_eq!((files_under(&user.path("in")), &*user.read("in/kept")), (names.into(), "old"));
    assert!(!user.path("outside").exists() && !user.path("up").exists());
}

#[test]
fn a_netrc_password_goes_only_to_its_own_host() {
    let clear = Server::plain();
    let to_clear = clear.url("/");
    let server = Server::new(|request| match request.path[1..].split_once('/') {
        Some((host, rest)) => Reply::redirect(302, &request.url_on(host, &format!("/{rest}"))),
        None => Reply::ok(""),
    });
    let secure = Server::tls(&Certificate::for_host("example.com"), move |_| {
        Reply::redirect(302, &to_clear)
    });
    let user = User::of_ports(&[clear.port, server.port, secure.port]);
    user.write(".netrc", "machine example.com login a password 1\nmachine b.com login b password 2\ndefault login c password 3");
    user.fetch(&["-n", &server.url("/www.example.com/b.com/evil.com/")]).run().ok();
    user.fetch(&[&server.url("/")]).run().ok();
    let arrivals = server.arrivals();
    let sent: Vec<_> = arrivals.iter().map(|it| it.header("authorization")).collect();
    assert_eq!(sent, [Some("Basic YTox"), None, Some("Basic Yjoy"), None, None]);
    user.fetch(&["-nk", &secure.url("/")]).run().ok();
    assert_eq!(
        [&secure, &clear].map(|it| it.last().header("authorization").is_some()),
        [true, false]
    );
}

#[test]
fn verbose_hides_secrets() {
    let server = Server::new(|request| match request.index {
        0 => Reply::redirect(302, "/next?to=a@b.com&code=hunter2").cookie("sid=hunter2"),
        _ => Reply::ok("").header("X-Auth-Token", "hunter2").header("X-Plain", "shown"),
    });
    let url = server.url_on("me:hunter2@example.com", "/?key=hunter2");
    let args = ["-sv", &url, "-H", "X-Mine: hunter2", "-e", "http://a/?hunter2", "-d", "hunter2"];
    let ran = User::of(&server).fetch(&args).run().exits(0);
    let said = ran.says("> POST /?... HTTP/1.1").says("< x-plain: shown").says("> x-mine: ").stderr;
    assert!(!said.contains("hunter2") && !said.contains("Basic"), "{said}");
}

#[test]
fn saved_cookies_are_private_and_only_this_commands() {
    use std::os::unix::fs::PermissionsExt;
    let server = Server::new(|request| Reply::ok("").cookie(&format!("from={}", request.host())));
    let user = User::of(&server);
    user.fetch(&[&server.url_on("other.com", "/")]).run().ok();
    for more in [&[][..], &["--no-cookies"]] {
        user.fetch(&[&server.url("/"), "-c", "jar"]).args(more).run().ok();
        assert!(
            user.read("jar")
                .ends_with("File\nexample.com\tFALSE\t/\tFALSE\t0\tfrom\texample.com\n")
        );
    }
    assert_eq!(user.path("jar").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn json_is_a_body_only_before_what_is_no_url() {
    let server = Server::plain();
    let user = User::of(&server);
    assert_eq!(
        user.fetch(&["--json", "--json", " [1]", &server.url("/")]).run().json()["status"],
        200
    );
    assert_eq!(server.last().body, b" [1]");
    let url = format!("[::1]:{}/", free_port());
    assert_eq!(user.fetch(&["--json", &url]).run().exits(1).json()["url"], format!("http://{url}"));
}

#[test]
fn parallel_processes_keep_their_lines_whole() {
    let server = Server::new(|request| Reply::ok(request.path.repeat(500_000)));
    let urls: String = (0..8).map(|n| server.url_on("localhost", &format!("/{n}\n"))).collect();
    let line = "xargs -n1 -P8 harnery fetch --json | (sleep 1; cat)";
    let ran = User::of(&server).program("bash").args(["-c", line]).input(urls).run().exits(0);
    assert_eq!(ran.json_lines().len(), 8);
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_a_prompt_and_progress_but_no_binary() {
    let server = Server::new(|request| match request.path.as_str() {
        "/slow" => Reply::status(200).header("Content-Length", "8000").streaming(|out| {
            out.write_all(&[0; 4000])?;
            std::thread::sleep(ms(1500));
            out.write_all(&[0; 4000])
        }),
        _ => Reply::ok("bin\0ary"),
    });
    let user = User::of(&server);
    let on_terminal = |typist: &str, flags: &str, path: &str| {
        let fetch = format!("harnery fetch {flags} {}", server.url_on("127.0.0.1", path));
        let line = format!("rm -f screen; ({typist}) | script -qefc '{fetch}' screen");
        user.program("bash").args(["-c", &line]).run()
    };
    let refused = on_terminal("true", "", "/").exits(1).stdout();
    assert!(refused.contains("-o FILE") && !refused.contains("bin\0"), "{refused}");
    assert!(on_terminal("true", "-o -", "/").ok().contains("bin\0ary"));
    assert!(on_terminal("true", "-O", "/slow").ok().contains("kB of 8.0 kB"));

    let typist = "until grep -qs Password screen; do sleep 0.05; done; echo hunter2";
    assert!(!on_terminal(typist, "-u ada -o out", "/").ok().contains("hunter2"));
    assert_eq!(server.last().header("authorization"), Some("Basic YWRhOmh1bnRlcjI="));
}
