//! One gate for several machines, each with a folder of its own.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use rustix::process::Signal;

use crate::support::certificate::Certificate;
use crate::support::*;

fn machines<const N: usize>(server: &Server, store: &str, gap_ms: u64) -> [User; N] {
    [(); N].map(|()| User::of(server).store(store).gap(gap_ms))
}

/// `/block` asks for ten minutes.
fn site() -> Server {
    Server::new(|request| {
        if request.path == "/block" { Reply::blocked("600") } else { Reply::ok(&request.path) }
    })
}

/// The URL of a way to the server that takes 50 ms there and back.
fn far_from(redis: &Redis) -> String {
    fn relay(mut from: TcpStream, mut to: TcpStream) -> std::io::Result<()> {
        let mut piece = [0; 1 << 16];
        while let length @ 1.. = from.read(&mut piece)? {
            thread::sleep(ms(25));
            to.write_all(&piece[..length])?;
        }
        to.shutdown(std::net::Shutdown::Both)
    }
    let (listener, port) = (TcpListener::bind("127.0.0.1:0").unwrap(), redis.port);
    let url = format!("redis://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            for (from, to) in
                [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
            {
                thread::spawn(|| relay(from, to));
            }
        }
    });
    url
}

#[cfg(target_os = "linux")]
#[test]
fn four_machines_go_in_order_a_gap_apart_whatever_their_clocks_or_distance() {
    for is_far in [false, true] {
        let (server, redis) = (site(), Redis::new());
        let all: [_; 4] =
            machines(&server, &if is_far { far_from(&redis) } else { redis.url() }, 100);
        all[0].fetch(&[&server.url("/block")]).run().exits(75);
        let join = |n: usize| {
            let (machine, url) = (&all[n % 4], server.url(&format!("/{n}")));
            let mut fetch = machine.program("faketime");
            fetch.args([
                "-f",
                ["+0", "+2h", "-2h", "+0"][n % 4],
                "harnery",
                "fetch",
                "--max-wait",
                "11m",
                &url,
            ]);
            fetch.args(machine.pins()).start().until_waiting()
        };
        let crowd: Vec<_> = (0..64).map(join).collect();
        all[3].harnery(&["pace", "forget", "example.com"]).run().ok();
        assert_eq!(
            crowd.into_iter().map(|it| it.finish().ok()).collect::<Vec<_>>(),
            server.paths()[1..]
        );
        assert_apart(&server.arrivals()[1..], ms(100));
    }
}

#[test]
fn a_pause_and_a_budget_hold_every_machine() {
    let (server, redis) = (site(), Redis::new());
    let all: [_; 4] = machines(&server, &redis.url(), 0);
    all[0].fetch(&[&server.url_on("example.org", "/block")]).run().exits(75);
    for machine in &all {
        machine.fetch(&[&server.url_on("example.org", "/")]).run().exits(75).says("not sent");
        machine.write("state/config.toml", "[site.\"example.com\"]\nbudget = \"25/1d\"");
    }
    let crowd: Vec<_> =
        (0..40).map(|n| all[n % 4].fetch(&[&server.url("/"), "--no-pace"]).start()).collect();
    assert_eq!(crowd.into_iter().map(|it| it.finish().code).filter(|code| *code == 0).count(), 25);
    assert_eq!(server.arrivals().len(), 26);
    assert!(all[1].harnery(&["pace", "ls"]).run().ok().contains("25 used"));

    redis.ask::<()>("FLUSHALL");
    let teach = |machine: &User| drop(machine.harnery(&["pace", "ls"]).run().ok());
    all.iter().for_each(teach);
    all[0].fetch(&[&server.url("/")]).run().exits(75).says("budget");
}

#[test]
fn loads_from_before_and_after_a_restart_add_up() {
    let (server, redis) = (site(), Redis::new());
    let both: [_; 2] = machines(&server, &redis.url(), 0);
    let three = |machine: &User| {
        machine.write("state/config.toml", "[site.\"example.com\"]\nbudget = \"7/1h\"");
        machine.fetch(&[]).args(vec![server.url("/"); 3]).run().code
    };
    three(&both[0]);
    redis.ask::<()>("FLUSHALL");
    assert_eq!([three(&both[1]), three(&both[0]), three(&both[1])], [0, 75, 75]);
    assert_eq!(server.arrivals().len(), 7);
}

#[test]
fn a_far_machines_block_gets_past_a_near_ones_stream_of_changes() {
    let (server, redis) = (site(), Redis::new());
    let ([near], [far]) =
        (machines(&server, &redis.url(), 0), machines(&server, &far_from(&redis), 0));
    near.write("list", server.url("/\n").repeat(200_000));
    let list = near.fetch(&["--urls", "list", "--no-pace"]).start();
    server.await_arrivals(10);
    far.fetch(&[&server.url("/block"), "--no-pace"]).run().exits(75);
    let sent = server.arrivals().len();
    eventually("the list is refused", || list.stderr().contains("not sent"));
    assert!(server.arrivals().len() <= sent + 1);
}

#[test]
fn a_process_without_the_store_keeps_its_pause_until_that_is_forgotten() {
    let (server, redis) = (site(), Redis::new());
    let [machine, other] = machines(&server, &redis.url(), 0);
    let alone = |path| machine.fetch(&[&server.url(path)]).env_remove("HARNERY_STORE").run().code;
    assert_eq!(alone("/block"), 75);
    machine.harnery(&["pace", "ls"]).run().ok();
    other.fetch(&[&server.url("/")]).run().exits(75);
    assert_eq!(alone("/"), 75);
    other.harnery(&["pace", "forget", "example.com"]).run().ok();
    machine.fetch(&[&server.url("/")]).run().ok();
    assert_eq!(alone("/"), 0);
}

#[test]
fn localhost_is_each_machines_own() {
    let (server, redis) = (site(), Redis::new());
    let [one, other] = machines(&server, &redis.url(), 0);
    one.fetch(&[&server.url_on("localhost", "/block")]).run().exits(75);
    one.fetch(&[&server.url_on("localhost", "/")]).run().exits(75);
    other.fetch(&[&server.url_on("localhost", "/")]).run().ok();
}

#[test]
fn an_empty_server_learns_the_live_deadlines_and_not_the_forgotten_ones() {
    let (server, redis) = (site(), Redis::new());
    let [first, forgetful, newcomer] = machines(&server, &redis.url(), 0);
    let [live, forgotten] = ["live.com", "forgotten.com"].map(|host| server.url_on(host, "/block"));
    first.fetch(&[&live, &forgotten]).run().exits(75);
    forgetful.harnery(&["pace", "forget", "forgotten.com"]).run().ok();
    let port = redis.port;
    drop(redis);
    let _restarted = Redis::on(port, &[]).unwrap();

    for machine in [&first, &forgetful] {
        machine.harnery(&["pace", "ls"]).run().ok();
    }
    for machine in [&newcomer, &first, &forgetful] {
        machine.fetch(&[&server.url_on("live.com", "/")]).run().exits(75).says("not sent");
        machine.fetch(&[&server.url_on("forgotten.com", "/")]).run().ok();
    }
}

#[test]
fn without_its_server_a_machine_reads_on_and_keeps_what_it_has_seen() {
    // While it dies it resets connections, which is another fault with a warning of its own.
    fn kill(redis: &Redis) {
        redis.process.signal(Signal::KILL);
        eventually("it is dead", || {
            std::net::TcpStream::connect(("127.0.0.1", redis.port)).is_err()
        });
    }
    type Fault = (fn(&Redis), fn(&Redis));
    let faults: [Fault; 4] = [
        (|redis| redis.process.signal(Signal::STOP), |redis| redis.process.signal(Signal::CONT)),
        (|redis| redis.ask("CONFIG SET maxmemory 1"), |redis| redis.ask("CONFIG SET maxmemory 0")),
        (
            |redis| redis.ask("ACL SETUSER gate resetpass >other"),
            |redis| redis.ask("ACL SETUSER gate >hunter2"),
        ),
        (kill, |_| ()),
    ];
    for (number, (inflict, mend)) in faults.into_iter().enumerate() {
        let (server, redis) = (site(), Redis::new());
        redis.ask::<()>(&format!("ACL SETUSER gate on >hunter2 {RIGHTS}"));
        let [machine, other] =
            machines(&server, &redis.url().replace("//", "//gate:hunter2@"), 100);
        let on = |host, path| server.url_on(host, path);
        machine.write("state/config.toml", "[site.\"budget.com\"]\nbudget = \"9/1d\"");
        other.fetch(&[&on("seen.com", "/block")]).run().exits(75);
        machine.harnery(&["pace", "ls"]).run().ok();
        machine.fetch(&[&server.url("/")]).run().ok();
        inflict(&redis);

        let list = machine.fetch(&[]).args(vec![server.url("/"); 20]).run().exits(0);
        assert_eq!(list.stderr.matches("cannot use the store").count(), 1, "{}", list.stderr);
        assert_apart(&server.arrivals_at("example.com"), ms(100));
        let write = machine.fetch(&[&server.url("/"), "-d", "x"]).run().exits(1).says("refused");
        assert!(!write.stderr.contains("hunter2"));
        machine.fetch(&[&on("budget.com", "/")]).run().exits(1).says("refused");
        machine.fetch(&[&on("seen.com", "/")]).run().exits(75).says("not sent");
        machine.harnery(&["pace", "forget", "seen.com"]).run().exits(1);
        machine.fetch(&[&on("meanwhile.com", "/block")]).run().exits(75);
        machine.fetch(&[&on("meanwhile.com", "/")]).run().exits(75).says("not sent");
        if number == 3 {
            continue;
        }
        mend(&redis);
        other.harnery(&["pace", "forget", "seen.com"]).run().ok();
        machine
            .fetch(&[&on("seen.com", "/"), &on("meanwhile.com", "/")])
            .run()
            .exits(75)
            .says("1 fetched");
        other.fetch(&[&on("meanwhile.com", "/")]).run().exits(75).says("not sent");
    }
}

/// glibc reads that file before any lookup, and nobody writes to the pipe.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_lookup_that_never_ends_counts_as_a_failed_server() {
    let (server, redis) = (site(), Redis::new());
    let [machine] = machines(&server, &redis.url().replace("127.0.0.1", "localhost"), 0);
    machine.program("mkfifo").arg("host.conf").run().ok();
    let mut fetch = machine.fetch(&[&server.url("/")]);
    fetch.env("RESOLV_HOST_CONF", "host.conf").run().exits(0).says("it doesn't answer");
}

/// As the manual gives them.
const RIGHTS: &str = "~harnery:* +watch +unwatch +multi +exec +time +select +scan +get +set +setex +del +hgetall +hset +hdel +expire";

#[test]
fn the_server_gets_no_secret_and_every_key_expires() {
    assert!(
        include_str!("../../docs/machines.md")
            .split_whitespace()
            .filter(|it| *it != "\\")
            .collect::<Vec<_>>()
            .join(" ")
            .replace('\'', "")
            .contains(RIGHTS)
    );
    let (server, redis) =
        (Server::new(|_| Reply::blocked("1").cookie("sid=hunter2")), Redis::new());
    let [machine] = machines(&server, &redis.url(), ENDLESS);
    machine.fetch(&[&server.url_on("me:hunter2@example.com", "/hunter2?hunter2")]).run().exits(75);
    drop(machine.fetch(&[&server.url("/hunter2")]).start().until_waiting());
    machine
        .harnery(&["pace", "wait", "example.org"])
        .env("HARNERY_PACE_MIN_MS", "0")
        .env("HARNERY_PACE_MAX_MS", "0")
        .run()
        .ok();

    let keys: Vec<String> = redis.ask("KEYS *");
    assert_eq!(keys.len(), 4);
    for key in keys {
        let contents: Vec<String> =
            redis.ask(&format!("{} {key}", if key.contains(":line:") { "HVALS" } else { "MGET" }));
        assert!(!contents.concat().contains("hunter2"));
        let longest = if key.ends_with(".org") { 64 } else { 4 * 3600 * 2 };
        assert!((1..=longest).contains(&redis.ask::<i64>(&format!("TTL {key}"))), "{key}");
    }
}

#[test]
fn it_works_over_tls_with_a_password_that_stays_secret() {
    let (server, (chain, root), port) =
        (site(), Certificate::with_intermediate("127.0.0.1"), free_port());
    let [one, other] = machines(&server, &format!("rediss://:hunter2@127.0.0.1:{port}/1"), 0);
    one.write("cert.pem", chain.pem);
    one.write("key.pem", chain.key_pem);
    one.write("root.pem", root);
    let [cert, key, root] =
        ["cert.pem", "key.pem", "root.pem"].map(|name| one.path(name).display().to_string());
    let tls = ["--tls-port", &port.to_string(), "--tls-cert-file", &cert, "--tls-key-file", &key];
    let _redis = Redis::on(
        0,
        &[&tls[..], &["--tls-auth-clients", "no", "--requirepass", "hunter2"]].concat(),
    )
    .unwrap();

    one.open(&[&server.url("/block")]).env("SSL_CERT_FILE", &root).run().exits(75);
    assert!(one.processes().iter().all(|(_, arguments)| !arguments.contains("hunter2")));
    other.fetch(&[&server.url("/")]).env("SSL_CERT_FILE", &root).run().exits(75).says("not sent");
    let untrusting =
        other.fetch(&[&server.url_on("example.org", "/")]).run().exits(0).says("certificate");
    let mistyped = other
        .fetch(&[&server.url("/")])
        .env("HARNERY_STORE", "redis://:hunter2/@a")
        .run()
        .exits(2)
        .says("HARNERY_STORE");
    let files = [&one, &other].into_iter().flat_map(|machine| files_under(&machine.path("state")));
    let written: String = files.filter_map(|file| std::fs::read_to_string(file).ok()).collect();
    assert!(!(untrusting.stderr + &mistyped.stderr + &written).contains("hunter2"));
}
