//! Responses that browsers forgive are read, and none is believed about where its body ends.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::*;

fn serving(bytes: Vec<u8>) -> Server {
    Server::new(move |_| Reply::raw(&bytes))
}

fn untidy_headers() -> Vec<String> {
    let many = (0..130).map(|n| format!("X-{n}: 1\r\n")).collect();
    let large = format!("X-Large: {}\r\n", "x".repeat(200_000));
    let odd =
        ["A b: 1\r\n", "A : 1\r\n", "A: 1\r\n\tfolded\r\n", "no colon\r\n", ": 1\r\n", "A: \x01\n"];
    odd.map(String::from).into_iter().chain([many, large]).collect()
}

#[test]
fn what_browsers_read_is_read() {
    let packed = |coding: &str, bytes: &[u8]| {
        let length = bytes.len();
        let head =
            format!("HTTP/1.1 200 OK\r\nContent-Encoding: {coding}\r\nContent-Length: {length}");
        [head.as_bytes(), b"\r\n\r\n", bytes].concat()
    };
    let (mut raw_deflate, mut zlib, mut br) = (Vec::new(), Vec::new(), Vec::new());
    let (body, level) = (&b"body"[..], flate2::Compression::fast());
    flate2::read::DeflateEncoder::new(body, level).read_to_end(&mut raw_deflate).unwrap();
    flate2::read::ZlibEncoder::new(body, level).read_to_end(&mut zlib).unwrap();
    brotli::CompressorReader::new(body, 4096, 1, 22).read_to_end(&mut br).unwrap();
    let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked";
    let texts = [
        "HTTP/1.1 200\nContent-Length: 4\n\nbody and more".into(),
        "\r\nhttp/1.1  200  Fine\r\n\r\nbody".into(),
        "HTTP/2.0 200 OK\r\nContent-Length: 4, 4\r\nContent-Length: 4\r\n\r\nbody".into(),
        "HTTP/1.0 200 OK\r\nContent-Length: none\r\n\r\nbody".into(),
        "HTTP/1.1 103 Hints\r\nA b\r\n\r\nHTTP/1.1 200 OK\r\n\r\nbody".into(),
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: identity\r\n\r\nbody".into(),
        "HTTP/1.1 302 Found\r\nLocation:\r\n\r\nbody".into(),
        "HTTP/1.1 206 Part\r\nContent-Range: bytes 0-3/4\r\n\r\nbody".into(),
        format!("{chunked}\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n"),
        format!("{chunked}\r\nContent-Length: 2\r\n\r\n4\r\nbody\r\n0\r\n\r\n"),
        format!("{chunked}\r\n\r\n2 ;chunk-signature=0123456789abcdef\nbo\n2\ndy\n0\nA: 1\n\n"),
    ];
    let with_headers = |lines| format!("HTTP/1.1 200 OK\r\n{lines}Content-Length: 4\r\n\r\nbody");
    let texts = texts.into_iter().chain(untidy_headers().into_iter().map(with_headers));
    for response in texts.map(String::into_bytes).chain([
        packed("gzip", &[gzip("body"), b"\n<!-- cached -->".into()].concat()),
        packed("gzip", &[gzip("bo"), gzip("dy"), vec![0; 9]].concat()),
        packed("gzip", &gzip("body")[..gzip("body").len() - 8]),
        packed("gzip, none", body),
        packed("deflate", &raw_deflate),
        packed("deflate", &zlib),
        packed("br", &[&br[..], b"\n"].concat()),
    ]) {
        let shown = response[..response.len().min(150)].escape_ascii().to_string();
        let server = serving(response);
        let ran = User::of(&server).fetch(&[&server.url("/")]).run();
        assert_eq!((ran.code, &*ran.stdout()), (0, "body"), "{shown}: {}", ran.stderr);
    }
}

#[test]
fn a_block_is_recorded_whatever_follows_its_status_line() {
    let endings = untidy_headers().into_iter().map(|lines| lines + "\r\n").chain([
        "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab".into(),
        "X-Cut: sho".into(),
        format!("X-Huge: {}\r\n\r\n", "x".repeat(300_000)),
    ]);
    for ending in endings {
        let server = serving(format!("HTTP/1.1 429 No\r\nRetry-After: 600\r\n{ending}").into());
        let user = User::of(&server);
        user.fetch(&[&server.url("/")]).run().exits(75);
        user.fetch(&[&server.url("/")]).run().exits(75);
        assert_eq!(server.arrivals().len(), 1);
    }
}

#[test]
fn a_body_whose_end_is_in_doubt_never_replaces_a_file() {
    let chunked = "200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
    for (response, cause) in [
        ("200 OK\r\nContent-Length: 2\r\nContent-Length : 4\r\n\r\nbody", "conflicting"),
        ("200 OK\r\nContent-Length: 2, 4\r\n\r\nbody", "conflicting"),
        ("200 OK\r\nContent-Type: text/ht", "cut short"),
        ("206 Part\r\nContent-Range: bytes 0-3/9\r\nContent-Length: 4\r\n\r\nbody", "only a part"),
        (&format!("{chunked}2\r\nbody\r\n0\r\n\r\n"), "longer than its stated size"),
        (&format!("{chunked}0x4\r\nbody\r\n0\r\n\r\n"), "not a number"),
        (&format!("{chunked}4\r\nbody\r\n0"), "cut short"),
    ] {
        let server = serving(format!("HTTP/1.1 {response}").into());
        let user = User::of(&server);
        user.write("file", "good");
        user.fetch(&[&server.url("/"), "-o", "file"]).run().exits(1).says(cause);
        assert_eq!(user.read("file"), "good");
    }
}

#[test]
fn a_reset_is_not_the_end_of_a_body() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let user = User::of_ports(&[]);
    user.write("file", "good");
    let fetch = user.fetch(&[&url, "-o", "file"]).start();
    let (mut socket, _) = listener.accept().unwrap();
    socket.peek(&mut [0]).unwrap();
    socket.write_all(b"HTTP/1.1 200 OK\r\n\r\nhalf").unwrap();
    // Closing with the request unread sends a reset.
    drop(socket);
    fetch.finish().exits(1).says("reset");
    assert_eq!(user.read("file"), "good");
}

#[test]
fn a_redirect_may_have_too_many_slashes() {
    let server = Server::new(|request| match request.index {
        0 => Reply::redirect(302, &format!("/{}", request.url_on("example.org", "/b"))),
        _ => Reply::ok(request.host()),
    });
    assert_eq!(User::of(&server).fetch(&[&server.url("/")]).run().ok(), "example.org");
}

#[test]
fn an_archive_stays_packed_once() {
    let server = Server::new(|request| {
        let reply = Reply::ok(gzip("tar")).header("Content-Encoding", "gzip");
        match &request.path[1..] {
            "twice.tgz" => reply.body(gzip(gzip("tar"))),
            "typed" => reply.header("Content-Type", "application/x-gzip"),
            "about.tar.gz" => reply.html(),
            _ => reply,
        }
    });
    let body = |path| User::of(&server).fetch(&[&server.url(path)]).run().exits(0).bytes;
    assert_eq!(["/kit.tar.gz", "/twice.tgz", "/typed"].map(body), [(); 3].map(|()| gzip("tar")));
    assert_eq!(body("/about.tar.gz"), b"tar");
}

#[cfg(target_os = "linux")]
#[test]
fn a_silent_address_does_not_hold_up_a_live_one() {
    let server = Server::plain();
    let silent = TcpListener::bind(("127.0.0.2", server.port)).unwrap();
    // With its queue full, it answers nobody.
    while TcpStream::connect_timeout(&silent.local_addr().unwrap(), ms(500)).is_ok() {}
    let pin = format!("example.com:{}:127.0.0.2,127.0.0.1", server.port);
    let args = [&server.url("/live"), "--resolve", &pin, "--timeout", "1h"];
    assert_eq!(User::of(&server).fetch(&args).run().ok(), "/live");
}
