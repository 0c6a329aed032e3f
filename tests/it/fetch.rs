//! One URL: curl's flags, redirects, bodies and output.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use crate::support::certificate::Certificate;
use crate::support::*;

#[test]
fn it_says_who_it_is_and_sends_what_the_flags_ask() {
    let server = Server::plain();
    let user = User::of(&server);
    user.write("data", "b=2\r\n&c=3\n");
    let send = |args: &[&str]| {
        user.fetch(&[&server.url("/")]).args(args).input("from\nstdin").run().ok();
        server.last()
    };

    assert_eq!(
        send(&["-fsSL", "--compressed"]).header("user-agent"),
        Some(concat!("harnery/", env!("CARGO_PKG_VERSION")))
    );
    let form = send(&["-d", "a=1", "-d", "@data", "--data-raw", "@raw"]);
    assert_eq!((form.method.as_str(), &form.body[..]), ("POST", &b"a=1&b=2&c=3&@raw"[..]));
    assert_eq!(form.header("content-type"), Some("application/x-www-form-urlencoded"));
    for method in ["PUT", "DELETE", "GET", "PROPFIND"] {
        let request = send(&["-X", method, "--data-binary", "@-"]);
        assert_eq!((request.method.as_str(), &request.body[..]), (method, &b"from\nstdin"[..]));
    }
    let long = format!("a={}", "x".repeat(100_000));
    assert_eq!(send(&["-b", &long]).header("cookie"), Some(&*long));
    assert_eq!(send(&["-XPOST"]).header("content-length"), Some("0"));

    let request = send(&[
        "-A",
        "me",
        "-e",
        "http://a/",
        "-u",
        "ada:pw",
        "-b",
        "a=1",
        "-H",
        "Accept:",
        "-H",
        "X-Empty;",
        "-H",
        "Host: b.com",
    ]);
    let sent = ["user-agent", "referer", "authorization", "cookie", "accept", "x-empty", "host"]
        .map(|name| request.header(name));
    assert_eq!(
        sent,
        [
            Some("me"),
            Some("http://a/"),
            Some("Basic YWRhOnB3"),
            Some("a=1"),
            None,
            Some(""),
            Some("b.com")
        ]
    );
}

#[test]
fn copy_as_curl_works_with_its_first_word_replaced() {
    let server = Server::plain();
    let user = User::of(&server);
    let (url, pins) = (server.url("/api?a[]=1"), user.pins().join("' '"));
    let chrome = format!(
        "harnery fetch '{url}' \\\n -H 'accept: */*' \\\n -H 'content-type: application/json' \\\n -b 'sid=1; t=2' \\\n \
         -H 'sec-ch-ua: \"Chromium\";v=\"156\"' \\\n --data-raw $'{{\"a\":\"it\\'s\"}}' '{pins}' \\\n --insecure"
    );
    let firefox = format!(
        "harnery fetch '{url}' --globoff --compressed -X POST -H 'Accept-Encoding: gzip, deflate, br, zstd' \
         -H 'Connection: keep-alive' -H 'Cookie: sid=1; t=2' -H 'Content-Length: 99' -H 'TE: trailers' \
         --data-raw $'{{\"a\":\"it\\'s\"}}' '{pins}'"
    );
    for line in [chrome, firefox] {
        assert_eq!(user.program("bash").args(["-c", &line]).run().ok(), "/api?a[]=1");
        let request = server.last();
        assert_eq!(
            (&request.body[..], request.header("cookie")),
            (&b"{\"a\":\"it's\"}"[..], Some("sid=1; t=2"))
        );
        assert!(!request.header("accept-encoding").unwrap().contains("zstd"));
    }
}

#[test]
fn urls_are_fetched_as_people_type_them() {
    let server = Server::plain();
    let user = User::of(&server);
    for (host, path, sent_host, sent_path) in [
        ("EXAMPLE.com.", "/A b?c d#e", "example.com", "/A%20b?c%20d"),
        ("bücher.de", "/ü?q=`{|}^", "xn--bcher-kva.de", "/%C3%BC?q=%60{|}%5E"),
        ("me:p%40ss@example.com", "", "example.com", "/"),
    ] {
        assert_eq!(user.fetch(&[&server.url_on(host, path)]).run().ok(), sent_path);
        assert_eq!(server.last().host(), sent_host);
    }
    assert_eq!(server.last().header("authorization"), Some("Basic bWU6cEBzcw=="));
    assert_eq!(user.fetch(&[&format!("localhost:{}/bare", server.port)]).run().ok(), "/bare");
    assert_eq!(
        user.harnery(&["pace", "ls", "--sites"]).run().ok(),
        "example.com\nxn--bcher-kva.de\n"
    );
}

#[test]
fn bodies_come_out_byte_for_byte_and_decoded() {
    let bytes: Vec<u8> = (0..3_000_000u32).map(|n| (n % 251 + n / 9973) as u8).collect();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&bytes).unwrap();
    let mut br = Vec::new();
    brotli::CompressorReader::new(&bytes[..], 4096, 1, 22).read_to_end(&mut br).unwrap();
    for (coding, wire) in
        [("identity", bytes.clone()), ("GZIP", gzip.finish().unwrap()), ("br", br)]
    {
        let server = Server::new(move |_| {
            Reply::ok(&wire)
                .header("Content-Encoding", coding)
                .header("Content-Type", "text/html; charset=latin1")
        });
        let user = User::of(&server);
        assert!(user.fetch(&[&server.url("/")]).run().exits(0).bytes == bytes, "{coding}");
        assert!(
            user.fetch(&[&server.url("/"), "-I"]).run().ok().starts_with("HTTP/1.1 200 Status\r\n")
        );
    }
}

#[test]
fn redirects_change_the_method_as_browsers_do() {
    let server = Server::new(|request| match request.path[1..].parse() {
        Ok(status) => Reply::redirect(status, "end"),
        Err(_) => Reply::ok(format!("{} {}", request.method, request.body.len())),
    });
    let user = User::of(&server);
    let post = |status| user.fetch(&[&server.url(&format!("/{status}")), "-d", "abc"]).run().ok();
    assert_eq!(
        [301, 302, 303, 307, 308].map(post),
        ["GET 0", "GET 0", "GET 0", "POST 3", "POST 3"]
    );
    assert_eq!(
        user.fetch(&[&server.url("/302"), "--no-follow", "--json"]).run().json()["status"],
        302
    );
    assert_eq!(user.fetch(&[&server.url("/302"), "-i"]).run().ok().matches("HTTP/1.1 ").count(), 2);
}

#[test]
fn secrets_do_not_follow_to_another_origin() {
    let other = Server::plain();
    let away = other.url("/");
    let server = Server::new(move |request| {
        Reply::redirect(307, if request.path == "/" { "/same" } else { &away })
    });
    let user = User::of_ports(&[server.port, other.port]);
    user.fetch(&[
        &server.url("/"),
        "-u",
        "a:secret",
        "-H",
        "X-Key: secret",
        "-b",
        "id=secret",
        "-A",
        "me",
    ])
    .run()
    .ok();

    let secrets = |server: &Server| {
        ["authorization", "x-key", "cookie"].map(|name| server.last().header(name).is_some())
    };
    assert_eq!((secrets(&server), secrets(&other)), ([true; 3], [false; 3]));
    assert_eq!(other.last().header("user-agent"), Some("me"));
}

#[test]
fn json_describes_successes_and_failures() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::redirect(301, "/text"),
        "/text" => Reply::ok("héllo").header("X-A", "1").header("X-A", "2"),
        "/binary" => Reply::ok(b"\xff\x00"),
        _ => Reply::status(404).body("gone"),
    });
    let user = User::of(&server);
    let line =
        |path, more: &[&str]| user.fetch(&[&server.url(path), "--json"]).args(more).run().json();
    let expected = json!({
        "url": server.url("/"), "final_url": server.url("/text"), "status": 200, "waited_ms": 0,
        "headers": {"content-length": "6", "x-a": "1, 2"}, "body": "héllo",
    });
    assert_eq!(line("/", &[]), expected);
    assert_eq!(line("/binary", &[])["body_base64"], "/wA=");
    assert_eq!(line("/text", &["-o", "saved"])["file"], "saved");
    let missing = line("/missing", &[]);
    assert!(missing["status"] == 404 && missing["body"] == "gone" && missing["error"].is_string());
    assert!(line("/", &["--nonsense"])["error"].is_string());
}

#[test]
fn an_error_body_is_printed_unless_f() {
    let server = Server::new(|_| Reply::status(500).body("oops"));
    let user = User::of(&server);
    assert_eq!(user.fetch(&[&server.url("/")]).run().exits(22).says("HTTP 500").stdout(), "oops");
    assert_eq!(
        user.fetch(&[&server.url("/"), "-fs"]).run().exits(22).says("HTTP 500").stdout(),
        ""
    );
}

#[test]
fn an_output_file_gets_only_a_whole_successful_body() {
    let server = Server::new(|request| match request.path.as_str() {
        "/stall" => Reply::status(200).stalling("half"),
        "/missing" => Reply::status(404).body("gone"),
        "/unchanged" => Reply::status(304),
        _ => Reply::ok("new"),
    });
    let user = User::of(&server);
    user.write("out/file", "old");
    std::fs::set_permissions(user.path("out/file"), PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("out/file", user.path("link")).unwrap();
    let save = |path| user.fetch(&[&server.url(path), "-o", "link"]);

    let interrupted = save("/stall").start();
    server.await_arrivals(1);
    interrupted.signal(Signal::INT);
    interrupted.finish().exits(130);
    save("/stall").args(["--timeout", "300ms"]).run().exits(1);
    save("/missing").run().exits(22);
    save("/unchanged").run().ok();
    assert_eq!((user.read("out/file"), files_under(&user.path("out")).len()), ("old".into(), 1));

    save("/").run().ok();
    assert_eq!(user.read("out/file"), "new");
    assert_eq!(user.path("out/file").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(user.fetch(&[&server.url("/"), "-o", "/dev/null"]).run().ok(), "");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let server = Server::new(|_| Reply::ok(vec![b'x'; 5_000_000]));
    let user = User::of(&server);
    for urls in [1, 3] {
        let mut shell = user.program("bash");
        shell
            .args(["-o", "pipefail", "-c", "harnery fetch \"$@\" | head -c1", "-"])
            .args(user.pins());
        let ran = shell.args(vec![server.url("/"); urls]).run().exits(0);
        assert_eq!((ran.stdout(), ran.stderr), ("x".into(), String::new()));
    }
}

#[test]
fn certificates_are_verified() {
    let authority = Certificate::marked_as_authority;
    for (certificate, is_current) in [
        (Certificate::for_host("example.com"), true),
        (authority("example.com", 2999), true),
        (authority("example.com", 2001), false),
    ] {
        let server = Server::tls(&certificate, |_| Reply::ok("secure"));
        let user = User::of(&server);
        user.write("ca.pem", &certificate.pem);
        user.write("other.pem", authority("example.com", 2999).pem);
        let (url, trusted) = (server.url("/"), if is_current { 0 } else { 1 });

        user.fetch(&[&url]).run().exits(1).says("certificate");
        user.fetch(&[&url]).env("CURL_CA_BUNDLE", "absent").run().exits(1).says("CURL_CA_BUNDLE");
        user.fetch(&[&url, "--cacert", "other.pem"]).run().exits(1).says("certificate");
        user.fetch(&[&server.url_on("example.org", "/"), "--cacert", "ca.pem"])
            .run()
            .exits(1)
            .says("certificate");
        assert!(server.arrivals().is_empty());
        user.fetch(&[&url, "--cacert", "ca.pem"]).run().exits(trusted);
        user.write("cr.pem", user.read("ca.pem").replace('\n', "\r"));
        user.fetch(&[&url, "--cacert", "cr.pem"]).run().exits(trusted);
        user.fetch(&[&url]).env("CURL_CA_BUNDLE", "ca.pem").run().exits(trusted);
        user.fetch(&[&url]).env("SSL_CERT_FILE", "ca.pem").run().exits(trusted);
        assert_eq!(user.fetch(&[&url, "-k"]).run().ok(), "secure");
    }
}

#[test]
fn a_chain_is_verified_through_its_intermediate_to_a_root_in_a_file_or_a_folder() {
    let (chain, root) = Certificate::with_intermediate("example.com");
    let leaf_end = chain.pem.rfind("-----BEGIN").unwrap();
    let alone = Certificate { pem: chain.pem[..leaf_end].into(), key_pem: chain.key_pem.clone() };
    for (certificate, code) in [(chain, 0), (alone, 1)] {
        let server = Server::tls(&certificate, |_| Reply::ok("secure"));
        let (user, url) = (User::of(&server), server.url("/"));
        user.write("roots/0a1b2c3d.0", &root);
        user.write("untidy.pem", format!("\u{feff}# Ours\n{root}").replace('\n', " \r\n  "));
        user.fetch(&[&url]).run().exits(1).says("certificate");
        user.fetch(&[&url]).env("SSL_CERT_DIR", "roots").run().exits(code);
        user.fetch(&[&url, "--cacert", "untidy.pem"]).run().exits(code);
    }
}

#[test]
fn files_are_private_and_in_the_xdg_folders() {
    let server = Server::new(|_| Reply::blocked("1").cookie("a=1"));
    let user = User::of(&server);
    user.fetch(&[&server.url("/")])
        .env_remove("HARNERY_HOME")
        .env("XDG_STATE_HOME", user.path("c"))
        .run()
        .exits(75);
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    for file in [
        "c/harnery/queues/example.com.json",
        "c/harnery/rules/example.com.json",
        "c/harnery/cookies.json",
        "c/harnery/cookies.json.lock",
    ] {
        assert_eq!(
            (mode(&user.path(file)), mode(user.path(file).parent().unwrap())),
            (0o600, 0o700),
            "{file}"
        );
    }
}
