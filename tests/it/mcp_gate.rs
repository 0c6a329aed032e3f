//! Tool calls at the gate.

use serde_json::{Value, json};

use crate::support::*;

/// Each way in which a call loads a page.
fn loads(url: &str) -> [(&'static str, Value); 3] {
    [
        ("read", json!({"url": url})),
        ("read", json!({"url": url, "browser": true})),
        ("browser", json!({"steps": format!("goto {url}")})),
    ]
}

#[test]
fn two_servers_and_a_shell_loop_share_one_gate() {
    let server = Server::new(|_| Reply::page("Here").header("Cache-Control", "no-store"));
    let (user, url) = (User::of(&server).gap(400), server.url("/"));
    let mut agents = [(); 2].map(|()| Agent::of(&user, &[]));
    let script = "for n in 1 2 3 4; do harnery fetch \"$@\" || exit; done";
    let shell = user.program("sh").args(["-c", script, "-", &url]).args(user.pins()).start();
    let calls = agents.each_mut().map(|it| loads(&url).map(|(tool, asked)| it.begin(tool, asked)));
    for (agent, ids) in agents.iter().zip(calls) {
        ids.into_iter().for_each(|id| drop(agent.answer(id).ok()));
    }
    shell.finish().ok();
    assert_eq!(server.arrivals().len(), 10);
    assert_apart(&server.arrivals(), ms(400));
}

#[test]
fn a_wait_is_progress_and_a_cancelled_call_never_fires() {
    let server = Server::new(|_| Reply::page("<button onclick=\"fetch('/star')\">Star</button>"));
    let user = User::of(&server).gap(40_000);
    let mut agent = Agent::of(&user, &[]);
    agent.steps(&format!("goto {}", server.url("/first"))).ok();
    let click = ("browser", json!({"steps": "click button; reload"}));
    let mut cancelled = Vec::new();
    for (tool, arguments) in loads(&server.url("/never")).into_iter().chain([click]) {
        let id = agent.begin(tool, arguments);
        let progress = agent.progress(id);
        assert!(progress["message"].as_str().unwrap().contains("for the gap between loads"));
        assert!(progress["progress"].as_f64() < progress["total"].as_f64());
        agent.cancel(id);
        cancelled.push(id);
        eventually("it leaves the queue", || {
            user.harnery(&["pace", "ls", "--json"]).run().json()["waiters"] == 0
        });
    }
    // Any that was still there would go first.
    user.harnery(&["pace", "forget", "--all"]).run().ok();
    agent.steps(&format!("goto {}", server.url("/last"))).ok();
    assert_eq!(server.paths(), ["/first", "/last"]);
    assert!(!agent.heard().iter().any(|it| cancelled.iter().any(|id| it["id"] == *id)));
}

#[test]
fn a_call_that_is_cancelled_in_flight_follows_no_redirect() {
    let (release, released) = std::sync::mpsc::channel::<()>();
    let released = std::sync::Mutex::new(released);
    let server = Server::new(move |arrival| match arrival.path.as_str() {
        "/slow" => {
            released.lock().unwrap().recv().map(|()| Reply::redirect(302, "/never")).unwrap()
        }
        _ => Reply::page("Here"),
    });
    let user = User::of(&server).gap(100);
    let mut agent = Agent::of(&user, &[]);
    let id = agent.begin("read", json!({"url": server.url("/slow")}));
    server.await_arrivals(1);
    agent.cancel(id);
    agent.call("pace", json!({})).ok();
    release.send(()).unwrap();
    agent.read(&server.url("/last")).ok();
    assert_eq!(server.paths(), ["/slow", "/last"]);
}

#[test]
fn a_long_pause_a_spent_budget_and_a_long_queue_give_retry_at_without_waiting() {
    let server = Server::new(|it| {
        if it.host() == "example.com" { Reply::blocked("600") } else { Reply::page("Here") }
    });
    let user = User::of(&server).gap(20_000);
    let mut agent = Agent::of(&user, &["--max-wait", "20m"]);
    // The server is running already, and must notice.
    agent.call("pace", json!({})).ok();
    user.write("state/config.toml", "[site.\"example.org\"]\nbudget = [\"1/1d\"]");
    let [paused, spent, crowded] =
        ["example.com", "example.org", "example.net"].map(|host| server.url_on(host, "/"));
    agent.read(&paused).fails("\nretry_at: 2");
    agent.read(&spent).ok();
    agent.read(&crowded).ok();
    let _crowd = [(); 8]
        .map(|()| user.fetch(&[&server.url_on("example.net", "/crowd")]).start().until_waiting());

    for (url, why) in [(paused, "a pause"), (spent, "budget"), (crowded, "ahead")] {
        for (tool, arguments) in loads(&url) {
            assert!(agent.call(tool, arguments).fails("\nretry_at: 2").contains(why));
        }
    }
    assert!(!agent.heard().iter().any(|message| message["method"] == "notifications/progress"));
    assert_eq!(server.paths().iter().filter(|path| *path == "/").count(), 3);
    let status = agent.call("pace", json!({})).ok();
    assert!(status.contains("paused for") && status.contains("1 used"), "{status}");
}

#[test]
fn a_call_is_answered_even_if_its_server_never_finishes() {
    let server = Server::new(|_| Reply::status(200).html().stalling("<p>Start"));
    let user = User::of(&server);
    let mut agent = Agent::of(&user, &["--timeout", "1h"]);
    let ids = loads(&server.url("/")).map(|(tool, arguments)| agent.begin(tool, arguments));
    ids.into_iter().for_each(|id| drop(agent.answer(id).fails("returns within 50s")));
}

#[test]
fn no_call_skips_the_gap_or_moves_a_rule() {
    let server = Server::at_first(|| Reply::blocked("600"));
    let (user, url) = (User::of(&server), server.url("/"));
    let mut agent = Agent::of(&user, &[]);
    agent.read(&url).fails("retry_at");
    for flag in ["--no-pace", "--max-wait 1h", "--name other", "--proxy localhost:1", "--profile p"]
    {
        agent.steps(&format!("open {url} {flag}")).fails(flag.split(' ').next().unwrap());
    }
    for steps in ["pace forget --all", "forget example.com", "close"] {
        agent.steps(steps).fails("unknown command");
    }
    agent.call("read", json!({"url": url, "no_pace": true})).fails("unknown field");
    agent.call("pace", json!({"forget": "example.com"})).fails("unknown field");
    agent.read(&url).fails("retry_at");
    assert_eq!(server.arrivals().len(), 1);
}

#[test]
fn a_script_keeps_the_gap_however_it_disguises_its_requests() {
    let server = Server::new(|_| Reply::page("<body>"));
    let user = User::of(&server).gap(300);
    let mut agent = Agent::of(&user, &[]);
    agent.steps(&format!("goto {}", server.url("/"))).ok();
    let ways = [
        "new Audio(url)",
        "add(`<p style=background:url(${url})>x</p>`)",
        "add(`<img loading=lazy src=${url}>`)",
        "add(`<iframe srcdoc='<iframe src=${url}></iframe>'></iframe>`)",
        "(0, eval)(`setTimeout(() => fetch('${url}'), 1500)\\n//# sourceURL=${origin}/app.js`)",
    ];
    for (number, way) in ways.iter().enumerate() {
        let before = server.arrivals().len();
        let add = "const add = html => document.body.insertAdjacentHTML('afterbegin', html)";
        let urls = format!("for (const url of [1, 2, 3].map(n => '/way{number}-' + n))");
        agent.steps(&format!("eval (() => {{ {add}; {urls} {way} }})()")).ok();
        server.await_arrivals(before + 3);
    }
    // Nor from a later step, nor from a script that seems only to look.
    let burst = "[1, 2, 3].forEach(n => document.body.append(Object.assign(new Image(), {src: n, loading: 'lazy'})))";
    for steps in [
        format!("reload; eval void (onkeydown = () => {burst}); press a"),
        format!("reload; eval await 0, {}", burst.replace("src: n", "src: 10 * n")),
        format!(
            "reload; eval void (async () => {{ await 0; {} }})()",
            burst.replace("src: n", "src: 100 * n")
        ),
        format!("reload; eval ({{ get a() {{ {} }} }})", burst.replace("src: n", "src: -n")),
    ] {
        let before = server.arrivals().len();
        assert!(agent.steps(&steps).ok().contains("until `reload`"));
        server.await_arrivals(before + 4);
    }
    assert_apart(&server.arrivals(), ms(300));
    agent.steps("reload; wait --time 500ms").ok();
    let looks =
        "eval typeof SharedWorker; eval [...document.querySelectorAll('body')]; eval ({a: 1})";
    assert_eq!(agent.steps(looks).ok(), "undefined\n[\"<body></body>\"]\n{\"a\":1}");

    let before = server.arrivals().len();
    let styles = "[1, 2, 3].map(n => `<p style=background:url(/in-popup${n})>x`)";
    let popup = format!(
        "const tab = open('/popup'); tab.onload = () => (tab.document.body.innerHTML = {styles})"
    );
    agent.steps(&format!("eval (() => {{ {popup} }})()")).ok();
    server.await_arrivals(before + 4);
    assert_apart(&server.arrivals(), ms(300));
}

#[test]
fn a_script_opens_no_socket_and_a_reload_gives_the_page_its_own() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => {
            Reply::page("<body><script>fetch('/ready').then(() => new WebSocket('/own'))</script>")
        }
        _ => Reply::status(400),
    });
    let user = User::of(&server).gap(50);
    let mut agent = Agent::of(&user, &[]);
    agent.steps(&format!("goto {}", server.url("/"))).ok();
    let script = "(() => {
        const url = `ws://${location.host}/script`, opens = `new WebSocket('${url}').onclose = () => postMessage(0)`;
        const closed = socket => new Promise(end => (socket.onclose = end));
        const worker = () => new Worker(URL.createObjectURL(new Blob([opens])));
        return Promise.all([
            closed(new WebSocket(url)),
            closed(new (document.body.appendChild(document.createElement('iframe')).contentWindow.WebSocket)(url)),
            new Promise(end => (worker().onmessage = end)),
        ]).then(() => 'all closed');
    })()";
    for round in 1..=2 {
        server.await_arrivals(3 * round);
        assert!(agent.steps(&format!("eval {script}")).ok().contains("all closed"));
        agent.steps("reload").ok();
    }
    server.await_arrivals(9);
    assert_eq!(server.paths().concat(), "//ready/own".repeat(3));
}

#[test]
fn a_cancelled_script_sends_nothing_more() {
    let server = Server::new(|_| Reply::page("<p>Here"));
    let user = User::of(&server).gap(50);
    let mut agent = Agent::of(&user, &[]);
    agent.steps(&format!("goto {}", server.url("/"))).ok();
    let script = "(async () => {
        const gate = new Promise(go => (onclick = () => setTimeout(go, 1500)));
        await fetch('/first');
        await gate;
        await fetch('/never').finally(() => document.body.append('Ended'));
    })()";
    let id = agent.begin("browser", json!({"steps": format!("eval {script}")}));
    server.await_arrivals(2);
    eventually("it is answered", || user.harnery(&["pace", "log"]).run().ok().contains("/first"));
    agent.cancel(id);
    assert!(agent.steps("eval 1; click p; wait --text Ended").ok().contains("was cancelled"));
    assert_eq!(server.paths(), ["/", "/first"]);
}

#[test]
fn calls_that_queue_for_a_browser_say_so_and_hold_up_no_other_site() {
    let server = Server::new(|_| Reply::page("Here"));
    let user = User::of(&server).gap(40_000);
    let mut agent = Agent::of(&user, &[]);
    let (url, other) = (server.url("/"), server.url_on("example.org", "/"));
    agent.read(&url).ok();
    let mut render = |url: &str| agent.begin("read", json!({"url": url, "browser": true}));
    let (crowd, free) = ([(); 6].map(|()| render(&url)), render(&other));
    agent.answer(free).ok();
    let is_postponed = |it: &Value| {
        crowd.iter().any(|id| it["id"] == *id) && it.to_string().contains("earlier calls")
    };
    assert!(agent.hear(is_postponed).to_string().contains("retry_at"));

    agent.begin("browser", json!({"steps": format!("goto {other}")}));
    let behind = agent.begin("browser", json!({"steps": "text"}));
    assert_eq!(agent.progress(behind)["message"], "waiting for 1 earlier call");
}
