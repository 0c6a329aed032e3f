//! Proxies are used as curl would, and never bypassed.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::support::certificate::Certificate;
use crate::support::*;

/// Reads a client's greeting with `greet`, which returns what it asked for, then joins it to `to`.
fn tunnel(to: &Server, greet: fn(&mut TcpStream) -> io::Result<String>) -> (u16, Receiver<String>) {
    let (listener, to) = (TcpListener::bind("127.0.0.1:0").unwrap(), to.port);
    let (port, (asked, requests)) = (listener.local_addr().unwrap().port(), mpsc::channel());
    thread::spawn(move || -> io::Result<u64> {
        let (mut client, _) = listener.accept()?;
        asked.send(greet(&mut client)?).unwrap();
        let mut server = TcpStream::connect(("127.0.0.1", to))?;
        let (mut up_from, mut up_to) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut up_from, &mut up_to));
        io::copy(&mut server, &mut client)
    });
    (port, requests)
}

fn read(client: &mut TcpStream, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    client.read_exact(&mut bytes).map(|()| bytes)
}

#[test]
fn plain_http_is_forwarded_with_the_proxys_credentials() {
    let (proxy, direct) = (Server::plain(), Server::plain());
    let user = User::of(&direct);
    let through = proxy.url_on("me:pw@127.0.0.1", "");
    assert_eq!(
        user.fetch(&[&direct.url("/a")]).env("http_proxy", &through).run().ok(),
        direct.url("/a")
    );
    assert_eq!(proxy.last().header("proxy-authorization"), Some("Basic bWU6cHc="));

    user.fetch(&[&direct.url("/b")]).env("https_proxy", &through).run().ok();
    user.fetch(&[&direct.url("/c")])
        .env("ALL_PROXY", &through)
        .env("no_proxy", "example.com")
        .run()
        .ok();
    assert_eq!(direct.paths(), ["/b", "/c"]);
}

#[test]
fn https_is_tunnelled() {
    let server = Server::tls(&Certificate::for_host("example.com"), |_| Reply::ok("secure"));
    let (port, asked) = tunnel(&server, |client| {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(read(client, 1)?);
        }
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        Ok(String::from_utf8(head).unwrap())
    });
    let ran = User::of(&server)
        .fetch(&[&server.url("/"), "-k", "--proxy", &format!("127.0.0.1:{port}")])
        .run();
    assert_eq!(ran.ok(), "secure");
    assert!(
        asked.try_recv().unwrap().starts_with(&format!("CONNECT example.com:{} ", server.port))
    );
}

#[test]
fn socks_carries_the_request() {
    let server = Server::plain();
    let (port, asked) = tunnel(&server, |client| {
        let methods = read(client, 2)?[1];
        read(client, methods.into())?;
        client.write_all(&[5, 0])?;
        let length = read(client, 5)?[4].into();
        let host = read(client, length + 2)?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        Ok(String::from_utf8_lossy(&host[..length]).into())
    });
    let ran = User::of(&server)
        .fetch(&[&server.url("/a")])
        .env("ALL_PROXY", format!("socks5h://127.0.0.1:{port}"))
        .run();
    assert_eq!((ran.ok(), asked.try_recv().unwrap()), ("/a".into(), "example.com".into()));
}

#[test]
fn a_dead_or_unreadable_proxy_is_never_bypassed() {
    let server = Server::plain();
    let user = User::of(&server);
    for scheme in ["http", "socks5", "socks5h", "socks4", "socks"] {
        let dead = format!("{scheme}://me:hunter2@127.0.0.1:{}", free_port());
        let ran = user.fetch(&[&server.url("/"), "--proxy", &dead]).run().exits(1).says("proxy");
        assert!(!ran.stderr.contains("hunter2"));
    }
    user.fetch(&[&server.url("/")]).env("http_proxy", "http://[").run().exits(2).says("http_proxy");
    assert!(server.arrivals().is_empty());
}

#[test]
fn webrtc_does_not_go_round_the_browsers_proxy() {
    let stun = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let page = format!(
        "<script>const peer = new RTCPeerConnection({{ iceServers: [{{ urls: 'stun:{}' }}] }});
        peer.createDataChannel('');
        peer.setLocalDescription()</script>",
        stun.local_addr().unwrap()
    );
    let server = Server::new(move |_| Reply::page(&page));
    let user = User::of(&server);
    let visit = |flags: &[&str]| {
        user.browse(&[&server.url("/"), "--batch", "wait --time 2s"]).args(flags).run().ok()
    };
    stun.set_nonblocking(true).unwrap();
    visit(&["--proxy", &format!("127.0.0.1:{}", server.port)]);
    assert!(stun.recv(&mut [0]).is_err());
    eventually("it is sent without a proxy", || (visit(&[]), stun.recv(&mut [0])).1.is_ok());
}
