//! A script that is given to `eval` can't load pages without the gap.

use crate::support::*;

const GAP: u64 = 300;
const APP: &str = "<button id=like onclick=api('/liked')></button>
    <iframe id=pane name=target></iframe><form id=form target=target></form><script>
    const sleep = time => new Promise(done => setTimeout(done, time));
    const get = path => fetch(path);
    const api = path => sleep(0).then(() => get(path));
    const deep = (path, left = 40) => (left ? setTimeout(deep, 0, path, left - 1) : get(path));
    const gallery = () => { for (let n = 0; n < 20; n++) new Image().src = '/thumbnail?' + n };
    const show = path => document.body.append(Object.assign(document.createElement('iframe'), {src: path}));
    onmessage = new BroadcastChannel('paths').onmessage = ({ data }) => get(data);
    </script>";
const HELPERS: &str = "
    const add = (tag, fields) => document.body.appendChild(Object.assign(document.createElement(tag), fields));
    const addHtml = html => document.body.insertAdjacentHTML('beforeend', html);";

fn opened(gap: u64) -> (Server, User) {
    let server = Server::new(|request| Reply::page(if request.path == "/" { APP } else { "" }));
    let user = User::of(&server).gap(gap);
    user.open(&[&server.url("/")]).run().ok();
    (server, user)
}

/// Has each way load three URLs, as fast as it can.
fn assert_paced(ways: &[&str]) {
    let (server, user) = opened(GAP);
    for (number, way) in ways.iter().enumerate() {
        let before = server.arrivals().len();
        let script = format!(
            "{HELPERS} for (const n of 'abc') {{ const url = `${{origin}}/way{number}${{n}}`; {way} }} void 0"
        );
        user.session(&["eval", &script]).run().ok();
        server.await_arrivals(before + 3);
        assert_apart(&server.arrivals(), ms(GAP));
    }
}

#[test]
fn each_call_of_a_script_takes_a_turn() {
    let (server, user) = opened(GAP);
    for script in [
        "for (let n = 0; n < 4; n++) await fetch('/awaited')",
        "for (let n = 0; n < 4; n++) fetch('/at-once', {method: 'POST'})",
        "Promise.all([1, 2, 3, 4].map(() => api('/through-the-app')))",
    ] {
        let before = server.arrivals().len();
        user.session(&["eval", script]).run().ok();
        assert_eq!(server.arrivals().len(), before + 4, "{script}");
    }
    user.session(&["eval", "setInterval(() => like.click(), 50)"]).run().ok();
    server.await_arrivals(server.arrivals().len() + 4);
    assert_apart(&server.arrivals(), ms(GAP));
    user.session(&["goto", &server.url("/away")]).run().ok();
}

#[test]
fn each_frame_of_a_script_takes_a_turn() {
    assert_paced(&[
        "add('iframe', {src: url})",
        "add('object', {data: url})",
        "add('embed', {src: url})",
        "addHtml(`<iframe src=${url}></iframe>`)",
        "pane.src = url; await new Promise(done => (pane.onload = done))",
        "form.action = url; form.submit(); await new Promise(done => (pane.onload = done))",
        "show(url)",
        "open(url)",
    ]);
}

#[test]
fn each_asset_that_a_script_adds_takes_a_turn() {
    assert_paced(&[
        "new Image().src = url",
        "addHtml(`<img src=${url}>`)",
        "add('script', {src: url})",
        "add('link', {rel: 'stylesheet', href: url})",
        "add('link', {rel: 'preload', as: 'fetch', href: url})",
        "import(url).catch(() => {})",
        "const stream = new EventSource(url); stream.onerror = () => stream.close()",
    ]);
}

#[test]
fn a_call_takes_a_turn_wherever_a_script_has_it_made() {
    assert_paced(&[
        "get(url)",
        "deep(url)",
        "postMessage(url)",
        "new BroadcastChannel('paths').postMessage(url)",
        "add('script', {text: `setTimeout(() => fetch('${url}'), 1500)`})",
        "new Worker(URL.createObjectURL(new Blob([`fetch('${url}')`])))",
        "add('iframe', {}).contentWindow.fetch(url)",
        "add('iframe', {srcdoc: `<script>fetch('${url}')</script>`})",
        "add('iframe', {sandbox: 'allow-scripts', srcdoc: `<script>fetch('${url}')</script>`})",
        "open().fetch(url)",
    ]);
}

#[test]
fn the_pages_own_assets_and_polls_take_no_turn_during_a_script() {
    let page = format!("{APP}<script>setInterval(() => get('/poll'), 200)</script>");
    let server =
        Server::new(move |request| Reply::page(if request.path == "/" { &page } else { "" }));
    let user = User::of(&server).gap(ENDLESS);
    user.open(&[&server.url("/")]).run().ok();
    user.harnery(&["pace", "forget", "--all"]).run().ok();
    let _script = user.session(&["eval", "gallery(); await sleep(25000)"]).start();
    eventually("the thumbnails, and polls after them", || {
        let paths = server.paths();
        let last = paths.iter().enumerate().filter(|it| it.1.starts_with("/thumbnail")).nth(19);
        last.is_some_and(|(index, _)| paths.len() > index + 5)
    });
}
