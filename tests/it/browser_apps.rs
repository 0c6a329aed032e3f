//! Single-page apps: their actions keep the gap, and a verb returns when they have their content.

use crate::support::certificate::Certificate;
use crate::support::*;

/// This page at `/`, a module at `/chunk.js`, and at any other path a slow call that names itself.
fn answer(html: &str, request: &Arrival) -> Reply {
    match request.path.as_str() {
        "/" => Reply::page(html),
        "/chunk.js" => Reply::ok("export default () => fetch('/lazy').then(r => r.text())")
            .header("Content-Type", "text/javascript")
            .after(ms(100)),
        "/slow-body" => Reply::status(200).html().streaming(|out| {
            out.write_all(b"first ")?;
            std::thread::sleep(ms(300));
            out.write_all(b"last")
        }),
        "/slow" => Reply::page("at last").after(ms(4000)),
        "/echo" => Reply::page(
            "<script>onmessage = () => setTimeout(() => parent.postMessage(0, '*'), 100)</script>",
        ),
        "/refused" => Reply::status(405),
        path => Reply::page(format!("got {path}")).after(ms(30)),
    }
}

fn app(html: &'static str) -> Server {
    Server::new(move |request| answer(html, request))
}

fn opened(server: &Server, gap: u64) -> User {
    let user = User::of(server).gap(gap);
    user.open(&[&server.url("/")]).run().ok();
    user
}

#[test]
fn calls_routes_and_searches_keep_the_gap() {
    let server = app("<button id=like onclick=\"fetch('/like', {method: 'POST'})\">Like</button>
        <a id=next href=/2 onclick=\"history.pushState(0, '', href); fetch('/route'); return false\">Next</a>
        <input id=soon oninput=\"setTimeout(() => fetch('/search'), 300)\">
        <input id=late oninput=\"setTimeout(() => fetch('/late'), 1500)\">
        <script>onpopstate = () => fetch('/moved')</script>");
    let user = opened(&server, 2000);
    let hash = server.url("/2#inbox");
    let steps: [&[&str]; 8] = [
        &["click", "#like"],
        &["click", "#like"],
        &["click", "#next"],
        &["fill", "#soon", "tea"],
        &["back"],
        &["forward"],
        &["goto", &hash],
        &["fill", "#late", "tea"],
    ];
    for step in steps {
        user.session(step).run().ok();
    }
    user.fetch(&[&server.url("/fetch")]).run().ok();
    server.await_arrivals(10);
    assert_eq!(server.paths()[1..8].concat(), "/like/like/route/search/moved/moved/moved");
    assert_apart(&server.arrivals(), ms(2000));
}

#[test]
fn a_message_on_a_socket_starts_a_gap() {
    let server = Server::new(|request| {
        match request.header("sec-websocket-key") {
        Some(key) => {
            let proof = format!("{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
            let proof = ring::digest::digest(&ring::digest::SHA1_FOR_LEGACY_USE_ONLY, proof.as_bytes());
            let proof = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, proof);
            let switched = Reply::status(101).header("Upgrade", "websocket").header("Connection", "Upgrade");
            switched.header("Sec-WebSocket-Accept", proof).streaming(|_| {
                std::thread::sleep(PATIENCE);
                Ok(())
            })
        }
        None => Reply::page(
            "<button hidden onclick=socket.send(1)>Send</button><script>socket = new WebSocket('/socket');
            socket.onopen = () => (document.querySelector('button').hidden = false)</script>",
        ),
    }
    });
    let user = opened(&server, ENDLESS);
    user.session(&["wait", "button"]).run().ok();
    user.harnery(&["pace", "forget", "--all"]).run().ok();
    user.session(&["click", "button"]).run().ok();
    let second = user.session(&["click", "button"]).start().until_waiting();
    assert!(second.stderr().contains("the gap"));
}

#[test]
fn a_form_costs_one_gap_and_looking_costs_none() {
    let server = app("<title>Form</title><form action=/sent><input name=a><input name=b><input name=c type=checkbox>
        <select name=d><option>S<option>M</select><button>Send</button></form>");
    let user = opened(&server, ENDLESS);
    assert_eq!(user.session(&["eval", "document.title"]).run().ok(), "Form\n");
    user.harnery(&["pace", "forget", "--all"]).run().ok();
    let steps: [&[&str]; 6] = [
        &["fill", "[name=a]", "1"],
        &["press", "Tab"],
        &["fill", "[name=b]", "2"],
        &["click", "[name=c]"],
        &["select", "select", "M"],
        &["click", "button"],
    ];
    for step in steps {
        user.session(step).run().ok();
    }
    assert_eq!(server.paths(), ["/", "/sent?a=1&b=2&c=on&d=M"]);
}

#[test]
fn an_action_returns_when_the_page_has_its_content() {
    let server = app("<p id=out></p><script>
        const show = text => (out.textContent = text), get = path => fetch(path).then(r => r.text());
        const sleep = time => new Promise(done => setTimeout(done, time));
        const ways = {
          route: async () => { history.pushState(0, '', '?detail'); await sleep(300); show(await get('/route')) },
          chunk: async () => show(await (await import('/chunk.js')).default()),
          chain: async () => { await get('/first'); await sleep(200); show(await get('/second')) },
          body: async () => show(await get('/slow-body')),
          xhr() { const x = new XMLHttpRequest; x.open('GET', '/slow-body'); x.onload = () => show('x ' + x.response); x.send() },
          parse: async () => { await sleep(300); await new Response('{}').json(); await sleep(300); show('parsed') },
          frames: () => requestAnimationFrame(() => requestAnimationFrame(() => show('drawn'))),
          slices() {
            let left = 20;
            const { port1, port2 } = new MessageChannel;
            port1.onmessage = () => { for (const end = Date.now() + 5; Date.now() < end; ); left-- ? port2.postMessage(0) : show('rendered') };
            port2.postMessage(0);
          },
          worker() {
            const worker = new Worker(URL.createObjectURL(new Blob(['onmessage = () => postMessage(`worked`)'])));
            worker.onmessage = ({ data }) => show(data);
            worker.postMessage(0);
          },
          slow: async () => show(await get('/slow')),
        };
        for (const id in ways) out.before(Object.assign(document.createElement('button'), { id, onclick: ways[id], textContent: id }));
        </script><input oninput=\"clearTimeout(this.timer); this.timer = setTimeout(() => get('/' + value).then(show), 1000)\">");
    let user = opened(&server, 0);
    let shown = |action: &[&str]| {
        user.session(action).run().ok();
        user.session(&["text", "#out"]).run().ok()
    };
    for (button, text) in [
        ("#route", "got /route"),
        ("#chunk", "got /lazy"),
        ("#chain", "got /second"),
        ("#body", "first last"),
        ("#xhr", "x first last"),
        ("#parse", "parsed"),
        ("#frames", "drawn"),
        ("#slices", "rendered"),
        ("#worker", "worked"),
        ("#slow", "at last"),
    ] {
        assert_eq!(shown(&["click", button]).trim(), text);
    }
    assert_eq!(shown(&["fill", "input", "tea"]), "got /tea\n");
}

/// A page with a button for each of the script's `ways`, whose end leads to a call that is then shown.
fn assert_awaited_and_paced(html: &str, ways: &str) {
    const BUTTONS: &str = "<p id=out></p><script>for (const id in ways) {
        const onclick = () => ways[id](() => fetch('/' + id).then(r => r.text()).then(text => (out.textContent = text)));
        out.before(Object.assign(document.createElement('button'), { id, onclick, textContent: id }));
        }</script>";
    // Only a secure page has caches, locks and keys.
    let (certificate, page) = (Certificate::for_host("example.com"), format!("{html}{BUTTONS}"));
    let server = Server::tls(&certificate, move |request| answer(&page, request));
    let (user, ways) = (User::of(&server).gap(700), || ways.split(' '));
    user.open(&["-k", &server.url("/")]).run().ok();
    for way in ways() {
        user.session(&["click", &format!("#{way}")]).run().ok();
        assert_eq!(user.session(&["text", "#out"]).run().ok(), format!("got /{way}\n"));
    }
    let mut calls = server.arrivals();
    calls.retain(|call| ways().any(|way| call.path[1..] == *way));
    assert_eq!(calls.len(), ways().count());
    assert_apart(&calls, ms(700));
}

#[test]
fn an_action_waits_for_storage_files_and_messages() {
    assert_awaited_and_paced(
        "<iframe name=echo></iframe><script>document.querySelector('iframe').src = `//app.${location.host}/echo`;
        const ways = {
          database(done) {
            const opening = indexedDB.open('app');
            opening.onupgradeneeded = () => opening.result.createObjectStore('keys');
            opening.onsuccess = () => (opening.result.transaction('keys').objectStore('keys').get(1).onsuccess = done);
          },
          cache: done => caches.open('app').then(cache => cache.match('/token')).then(done),
          lock: done => navigator.locks.request('token', done),
          key: done => crypto.subtle.generateKey({ name: 'RSA-OAEP', modulusLength: 2048, publicExponent: Uint8Array.of(1, 0, 1), hash: 'SHA-256' }, true, ['decrypt']).then(done),
          file: done => Object.assign(new FileReader, { onload: done }).readAsText(new Blob(['x'.repeat(1e7)])),
          picture: done => Object.assign(new Image, { onerror: done, src: '/photo' }),
          canvas: done => document.createElement('canvas').toBlob(done),
          port(done, { port1, port2 } = new MessageChannel) {
            const script = 'onmessage = ({ ports: [port] }) => { port.onmessage = () => setTimeout(() => port.postMessage(0), 100); postMessage(0) }';
            const worker = new Worker(URL.createObjectURL(new Blob([script])));
            worker.onmessage = () => { port1.onmessage = done; port1.postMessage(0) };
            worker.postMessage(0, [port2]);
          },
          hops(done, left = 50) { onmessage = () => left-- ? postMessage(0) : done(); postMessage(0) },
          frame(done) { onmessage = ({ data }) => data === 0 ? done() : out.remove(); frames[0].postMessage(0, '*') },
        }</script>",
        "database cache lock key file picture canvas port hops frame",
    );
}

#[test]
fn an_action_waits_for_short_animations_and_for_observers() {
    assert_awaited_and_paced(
        "<style>@keyframes fade { to { opacity: 0 } }</style><div id=box style='transition: width .2s; width: 9px'>Box</div><script>
        class Event {}
        const inner = document.body.appendChild(document.createElement('p')).attachShadow({ mode: 'closed' }).appendChild(box.cloneNode(true));
        let tween;
        const ticker = () => { tween?.(); requestAnimationFrame(ticker) };
        const ways = {
          shadow(done) { inner.ontransitionend = done; inner.style.width = '99px' },
          transition(done) { box.addEventListener('transitionend', done); box.style.width = '99px' },
          keyframes(done) { box.onanimationend = done; box.style.animation = 'fade .2s' },
          scripted: done => box.animate({ opacity: 0 }, 200).finished.then(done),
          frames(done, end = Date.now() + 200) { (function draw() { Date.now() < end ? requestAnimationFrame(draw) : done() })() },
          ticks(done, left = 4) { const id = setInterval(() => --left || (clearInterval(id), done()), 50) },
          seen: done => new IntersectionObserver((_, observer) => (observer.disconnect(), done())).observe(box),
          view: done => document.startViewTransition(done),
          dialog(done, box = document.body.appendChild(document.createElement('dialog'))) { box.onclose = done; box.show(); box.close() },
          ticker(done) { ticker(); done() },
          tween(done, end = Date.now() + 200) { tween = () => { box.style.top = Date.now() + 'px'; if (Date.now() > end) tween = void done() } },
        }</script>",
        "shadow transition keyframes scripted frames ticks seen view dialog ticker tween",
    );
}

#[test]
fn a_load_returns_when_the_app_has_started() {
    let server = app("<div id=out></div><script>onload = async () => {
        await fetch('/settings');
        setTimeout(async () => (out.textContent = await (await fetch('/data')).text()), 300);
        }</script>");
    assert_eq!(User::of(&server).browse(&[&server.url("/")]).run().ok(), "got /data\n");
}

#[test]
fn a_page_that_never_goes_quiet_is_read_with_a_warning_but_a_clock_is_quiet() {
    let server = Server::new(|request| {
        match request.path.as_str() {
        "/polls" => Reply::page("shown<script>(async () => { for (;;) await fetch('/poll') })()</script>"),
        _ => Reply::page(
            "shown<script>setInterval(() => {}, 50); (function draw() { requestAnimationFrame(draw) })();
            (async () => { for (;;) await new Promise(tick => setTimeout(tick, 100)) })();
            (function poll() { indexedDB.open('app').onsuccess = () => setTimeout(poll, 100) })();
            (function blink() { document.body.animate({ opacity: 0 }, 100).onfinish = blink })();
            (async () => { for (;;) await document.body.animate({ opacity: 0 }, 100).finished })();
            (async function read() { await new Blob().text(); setTimeout(read, 100) })();
            new ResizeObserver(() => {}).observe(document.body)</script>",
        ),
    }
    });
    let user = User::of(&server);
    assert_eq!(
        user.open(&[&server.url("/polls"), "--text"]).run().says("still at work").ok(),
        "shown\n"
    );
    assert_eq!(user.session(&["goto", &server.url("/clock")]).run().exits(0).stderr, "");
}

#[test]
fn a_timer_from_a_frame_that_has_gone_still_fires() {
    let server = app("<p id=out>lost</p><iframe></iframe><script>const borrowed = frames[0].setTimeout.bind(window);
        document.querySelector('iframe').remove(); borrowed(() => (out.textContent = 'fired'), 10)</script>");
    opened(&server, 0).session(&["wait", "--text", "fired"]).run().ok();
}

#[test]
fn a_loop_that_goes_through_a_render_holds_up_no_later_verb() {
    let server = app("<button>Go</button><script>const { port1, port2 } = new MessageChannel;
        port1.onmessage = () => setTimeout(() => port2.postMessage(0), 150); port2.postMessage(0)</script>");
    assert_eq!(opened(&server, 0).session(&["click", "button"]).run().exits(0).stderr, "");
}

#[test]
fn a_click_that_goes_wrong_says_why() {
    let server = app("<form action=/sent><label>Email <input type=email required></label>
        <label>Age <input aria-invalid=true></label><button id=v>Send</button></form>
        <button id=t onclick=nope()>Throws</button><button id=f onclick=\"fetch('/refused', {method: 'POST'})\">Fails</button>
        <button id=m onclick=\"nick.ariaInvalid = true\">Marks</button><input id=nick aria-describedby=why><p id=why>Taken</p>
        <button id=fine>Fine</button>");
    let user = opened(&server, 0);
    user.session(&["click", "#v"])
        .run()
        .says("\"Email\" is invalid: Please")
        .says("\"Age\" is invalid")
        .ok();
    user.session(&["click", "#t"]).run().says("threw ReferenceError: nope is not defined").ok();
    user.session(&["click", "#m"]).run().says("\"nick\" is invalid: Taken").ok();
    let notes =
        |button| user.session(&["click", button, "--json"]).run().exits(0).json()["notes"].take();
    assert_eq!(
        notes("#f")[0],
        format!("the page's call POST {} got HTTP 405", server.url("/refused"))
    );
    assert!(notes("#fine").is_null());
}

#[test]
fn the_results_of_browse_are_of_one_page() {
    let server = Server::new(|request| {
        Reply::page(format!("<title>{0}</title><a href=/two>{0}</a>", request.path))
    });
    let user = User::of(&server);
    for way in [["--eval", "location = '/two'"], ["--batch", "click a"]] {
        let ran = user.browse(&[&server.url("/one"), "--text", "--json"]).args(way).run().exits(0);
        let page = ran.json_lines().pop().unwrap();
        assert_eq!(
            [&page["final_url"], &page["title"], &page["text"]],
            [&*server.url("/two"), "/two", "/two"]
        );
    }
}

#[test]
fn a_closed_shadow_root_that_comes_later_is_read() {
    let server = app("<div id=host></div>plain");
    let user = opened(&server, 0);
    assert_eq!(user.session(&["text"]).run().ok(), "plain\n");
    user.session(&["eval", "host.attachShadow({mode: 'closed'}).innerHTML = 'closed'"]).run().ok();
    assert_eq!(user.session(&["text"]).run().ok(), "closed\nplain\n");
}

#[test]
fn a_page_that_keeps_reloading_itself_is_read_every_time() {
    let server = app("again<script>setInterval(() => location.reload(), 5)</script>");
    let user = opened(&server, 0);
    for verb in ["text", "snapshot"].repeat(10) {
        assert!(user.session(&[verb]).run().ok().contains("again"));
    }
}

#[test]
fn a_verb_that_waits_in_one_tab_does_not_hold_up_another() {
    let server = Server::new(|request| Reply::page(request.host()));
    let user = opened(&server, ENDLESS);
    user.open(&[&server.url_on("example.org", "/")]).run().ok();
    let mut waiting = user.session(&["goto", &server.url("/never")]).start().until_waiting();
    user.session(&["tab", "1"]).run().ok();
    assert_eq!(user.session(&["text"]).run().ok(), "example.com\n");
    assert_eq!(
        user.session(&["goto", &server.url_on("example.net", "/"), "--text"]).run().ok(),
        "example.net\n"
    );
    assert!(!waiting.has_ended());
    user.session(&["close-tab", "2"]).run().ok();
    waiting.finish().exits(1);
    assert_eq!(server.paths(), ["/"; 3]);
}
