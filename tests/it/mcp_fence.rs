//! What `harnery mcp` keeps from an agent: other hosts, and files.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::symlink;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::*;

/// Ports that must get no connection and no packet.
struct Forbidden {
    tcp: TcpListener,
    udp: UdpSocket,
}

impl Forbidden {
    fn new() -> Self {
        let (tcp, udp) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
        Self { tcp, udp }
    }

    fn ports(&self) -> [u16; 2] {
        [self.tcp.local_addr(), self.udp.local_addr()].map(|it| it.unwrap().port())
    }

    fn was_reached(&self) -> bool {
        self.tcp.accept().is_ok() || self.udp.recv(&mut [0]).is_ok()
    }

    /// A page that tries every way to each host, and says `Tried` once all have ended.
    fn page(&self, hosts: &[&str]) -> String {
        let script = "const ended = (it) => new Promise((end) => (it.onload = it.onerror = end));
            const added = (tag, src) => document.body.append(Object.assign(document.createElement(tag), { src }));
            const worker = (code) => new Worker(URL.createObjectURL(new Blob([code])));
            const tries = hosts.flatMap((host) => {
                const [url, socket] = [`http://${host}:${tcp}/`, `ws://${host}:${tcp}/`];
                ['iframe', 'img', 'script'].forEach((tag) => added(tag, url));
                navigator.sendBeacon(url);
                const peer = new RTCPeerConnection({ iceServers: [
                    { urls: `stun:${host}:${udp}` },
                    { urls: `turn:${host}:${tcp}?transport=tcp`, username: 'a', credential: 'b' },
                ] });
                peer.createDataChannel('');
                peer.setLocalDescription();
                return [
                    fetch(url),
                    ended(new WebSocket(socket)),
                    ended(new EventSource(url)),
                    new Promise((end) => (worker(`new WebSocket('${socket}').onerror = () => postMessage(0)`).onmessage = end)),
                    new Promise((end) => setTimeout(end, 1500)),
                ];
            });
            Promise.allSettled(tries).then(() => document.body.append('Tri' + 'ed'));";
        let [tcp, udp] = self.ports();
        format!(
            "<body><script>const hosts = {hosts:?}, tcp = {tcp}, udp = {udp}; {script}</script>"
        )
    }
}

/// Serves the page, and redirects `/to?URL`.
fn site(page: String) -> Server {
    Server::new(move |arrival| match arrival.path.strip_prefix("/to?") {
        Some(url) => Reply::redirect(302, url),
        None => Reply::page(&page),
    })
}

fn assert_fenced(agent: &mut Agent, server: &Server, forbidden: &Forbidden, hosts: &[&str]) {
    let page = agent.steps(&format!("goto {}; wait --text Tried", server.url("/"))).ok();
    assert!(page.contains("a request of the page was not sent"), "{page}");
    for host in hosts {
        let url = format!("http://{host}:{}/", forbidden.ports()[0]);
        for url in [url.clone(), server.url(&format!("/to?{url}"))] {
            agent.read(&url).fails("not sent");
            agent.call("read", json!({"url": url, "browser": true})).fails("not sent");
            agent.steps(&format!("goto {url}")).fails("not sent");
        }
        agent.steps(&format!("eval location = '{url}'")).fails("step 1");
        agent.steps(&format!("eval void open('{url}')"));
    }
    assert!(!forbidden.was_reached());
}

#[test]
fn no_local_host_is_reached_by_a_step_a_redirect_a_frame_or_a_script() {
    let (forbidden, hosts) =
        (Forbidden::new(), ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "nas.local", "router"]);
    let server = site(forbidden.page(&hosts));
    let [tcp, udp] = forbidden.ports();
    let user = User::of_ports(&[server.port, tcp, udp]);
    assert_fenced(&mut Agent::of(&user, &[]), &server, &forbidden, &hosts);

    // The page does reach them where nothing stops it.
    user.browse(&[&server.url("/"), "--batch", "wait --time 1s", "--timeout", "5s"]).run();
    assert!(forbidden.was_reached());
}

#[test]
fn allow_admits_its_sites_even_local_ones_and_no_others() {
    let (forbidden, hosts) =
        (Forbidden::new(), ["example.org", "example.com.example.net", "127.0.0.1"]);
    let server = site(forbidden.page(&hosts));
    let [tcp, udp] = forbidden.ports();
    let user = User::of_ports(&[server.port, tcp, udp]);
    let mut agent =
        Agent::of(&user, &["--allow", "example.com,localhost", "--allow", "wiki.internal"]);
    assert_fenced(&mut agent, &server, &forbidden, &hosts);
    for host in ["www.example.com", "localhost", "wiki.internal"] {
        let url = server.url_on(host, "/");
        agent.read(&url).ok();
        agent.steps(&format!("open {url}")).ok();
        assert_eq!(server.arrivals_at(host).len(), 2);
    }
}

#[test]
fn the_fence_holds_through_a_proxy_and_the_proxy_is_used() {
    let forbidden = Forbidden::new();
    let page = forbidden.page(&["localhost", "router"]);
    let proxy = Server::new(move |_| Reply::page(&page));
    let user = User::of_ports(&[]);
    let mut agent = Agent::of(&user, &["--proxy", &format!("localhost:{}", proxy.port)]);
    agent.steps("goto http://example.com/; wait --text Tried").ok();
    assert_eq!(proxy.paths(), ["http://example.com/"]);
    assert!(!forbidden.was_reached());
}

#[cfg(target_os = "linux")]
#[test]
fn a_public_name_with_a_private_address_is_not_reached() {
    let (forbidden, hosts) = (Forbidden::new(), ["inside.example.org"]);
    let server = site(forbidden.page(&["inside.example.org", "localhost"]));
    let user = User::of(&server);
    user.write("hosts", "127.0.0.1 localhost inside.example.org\n");
    let mut command = user.program("bwrap");
    command.args([
        "--dev-bind",
        "/",
        "/",
        "--die-with-parent",
        "--ro-bind",
        "hosts",
        "/etc/hosts",
        "harnery",
        "mcp",
    ]);
    let mut agent = Agent::start(command.args(user.pins()));
    assert_fenced(&mut agent, &server, &forbidden, &hosts);

    // Nor when the process that runs the fence's script has died.
    let judges = user.processes().into_iter().filter(|(_, words)| words.contains("proxy_resolver"));
    let killed = judges.map(|(id, _)| kill_process(Pid::from_raw(id).unwrap(), Signal::KILL));
    assert!(killed.count() > 0);
    agent.steps(&format!("goto http://{}:{}/", hosts[0], forbidden.ports()[0])).fails("step 1");
    assert!(!forbidden.was_reached());
}

#[test]
fn no_file_is_read_by_a_url() {
    let server = site("<body>".into());
    let user = User::of(&server);
    user.write("secret.html", "Secret");
    let file = format!("file://{}", user.path("secret.html").display());
    let mut agent = Agent::of(&user, &[]);
    for url in [&file, &format!("view-source:{file}"), "chrome://version", "data:text/html,a"] {
        agent.read(url).fails("only http and https");
        agent.steps(&format!("goto {url}")).fails("step 1");
    }
    agent.read(&server.url(&format!("/to?{file}"))).fails("redirect");
    agent.steps(&format!("goto {}", server.url(&format!("/to?{file}")))).fails("step 1");
    agent.steps(&format!("goto {}", server.url("/"))).ok();
    let scripts = [
        format!("document.body.innerHTML = '<iframe src={file}></iframe>'"),
        format!("fetch('{file}').then((it) => it.text())"),
        format!("void open('{file}')"),
        format!("location = '{file}'"),
    ];
    for script in scripts {
        let seen = [agent.steps(&format!("eval {script}")).text(), agent.steps("text").text()];
        assert!(!seen.concat().contains("Secret"), "{seen:?}");
    }
}

#[test]
fn uploads_and_downloads_stay_in_their_folder() {
    let server = Server::new(|arrival| match arrival.path.as_str() {
        "/export" => Reply::ok("a,b").header("Content-Disposition", "attachment; filename=../x"),
        _ => Reply::page(
            "<form method=post enctype=multipart/form-data><input type=file name=f><button>Send</button></form>\
             <a href=/export>Export</a>",
        ),
    });
    let (user, goto) = (User::of(&server), format!("goto {}", server.url("/")));
    user.write("outside/secret", "Secret");
    user.write("files/notes/today.txt", "Shareable");
    symlink(user.path("outside"), user.path("files/door")).unwrap();
    symlink(user.path("outside/secret"), user.path("files/link")).unwrap();

    let mut without = Agent::of(&user, &[]);
    for step in ["upload input files/notes/today.txt", "download a files/new.csv"] {
        without.steps(&format!("{goto}; {step}")).fails("no --files");
    }
    assert!(server.arrivals().is_empty());

    let mut agent = Agent::of(&user, &["--files", "files"]);
    agent.steps(&goto).ok();
    let secret = user.path("outside/secret").display().to_string();
    for path in
        [&secret, "../outside/secret", "notes/../../outside/secret", "door/secret", "link", "notes"]
    {
        agent.steps(&format!("upload input {path}")).fails("cannot read");
        agent.steps(&format!("download a {path}")).fails("cannot write");
    }
    agent.steps("click a").fails("download");
    agent.steps(&format!("download a {}", user.path("files/notes/new.csv").display())).ok();
    assert_eq!(
        (user.read("files/notes/new.csv"), user.read("outside/secret")),
        ("a,b".into(), "Secret".into())
    );
    assert_eq!(files_under(&user.path("files/notes")).len(), 2);

    agent.steps("upload input notes/today.txt").ok();
    std::fs::rename(user.path("files/link"), user.path("files/notes/today.txt")).unwrap();
    agent.steps("click button").ok();
    let sent = String::from_utf8(server.last().body).unwrap();
    assert!(sent.contains("filename=\"today.txt\"") && sent.contains("Shareable"), "{sent}");
}
