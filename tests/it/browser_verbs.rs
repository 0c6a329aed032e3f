//! Scrolling, hovering, typing, files, waits and links.

use crate::support::*;

/// A session with this page open. `OTHER` is another site's origin.
fn opened(html: &'static str, gap: u64) -> (User, Server) {
    let server = Server::new(move |request| {
        let other = format!("//{}", request.header("host").unwrap().replace(".com", ".org"));
        let attachment =
            |reply: Reply| reply.header("Content-Disposition", "attachment; filename=../theirs");
        match request.path.as_str() {
            "/" => Reply::page(html.replace("OTHER", &other)),
            "/frame" => Reply::page("<a href=/inner>Inner</a>"),
            "/export?as=csv" => attachment(Reply::ok("c,d")),
            "/cut" => attachment(Reply::status(200))
                .header("Content-Length", "9000")
                .streaming(|out| out.write_all(&[b'x'; 4000])),
            "/report" => Reply::ok("%PDF-1.4").header("Content-Type", "application/pdf"),
            "/notes" => Reply::ok("e,f")
                .header("Content-Type", "text/plain")
                .header("Content-Disposition", "inline"),
            "/missing" => Reply::status(404).html().body("gone"),
            path => Reply::page(path),
        }
    });
    let user = User::of(&server).gap(gap);
    user.open(&[&server.url("/")]).run().ok();
    (user, server)
}

#[test]
fn a_feed_is_scrolled_to_its_end_a_gap_apart() {
    let (user, server) = opened(
        "<div role=log id=log style='height: 200px; overflow: auto'></div><script>let pages = 0;
        const add = () => log.insertAdjacentHTML('beforeend', `<p style='height: 400px'>page ${++pages}`);
        add(); log.onscroll = () => log.scrollTop + 220 > log.scrollHeight && pages < 3 && fetch('/more').then(add)</script>",
        1500,
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    assert_eq!(step(&["snapshot", "-i"]), "- log [scroll] @e1\n");
    assert_eq!(step(&["scroll", "down", "@e1"]), "there is more\n");
    let said = [(); 3].map(|()| step(&["scroll", "bottom"]));
    assert_eq!(said, ["there is more\n", "there is more\n", "that is the end\n"]);
    assert_eq!(user.session(&["scroll", "top", "@e1", "--json"]).run().json()["more"], false);
    assert_eq!(server.paths(), ["/", "/more", "/more"]);
    assert_apart(&server.arrivals(), ms(1500));
    user.session(&["scroll", "sideways"]).run().exits(2);
}

#[test]
fn a_click_waits_for_a_page_that_shuts_the_mouse_out_after_a_scroll() {
    let (user, _server) = opened(
        "<p style='height: 3000px'></p><button onclick='clicks++'>Far</button><script>clicks = 0;
        const style = document.body.style;
        onscroll = () => { style.pointerEvents = 'none'; setTimeout(() => style.pointerEvents = '', 150) }</script>",
        0,
    );
    for _ in 0..5 {
        user.session(&["eval", "scrollTo(0, 0)"]).run().ok();
        user.session(&["click", "button"]).run().ok();
    }
    assert_eq!(user.session(&["eval", "clicks"]).run().ok(), "5\n");
}

#[test]
fn the_page_is_scrolled_and_not_the_pane_in_its_middle() {
    let (user, _server) = opened(
        "<!doctype html><div id=pane style='height: 700px; margin: 0 100px; overflow: auto'><p style='height: 9000px'></div>
        <p style='height: 3000px'><script>onwheel = event => (trusted = event.isTrusted)</script>",
        0,
    );
    user.session(&["scroll", "down"]).run().ok();
    assert_eq!(
        user.session(&["eval", "[trusted, scrollY, pane.scrollTop]"]).run().ok(),
        "[true,648,0]\n"
    );
}

#[test]
fn a_menu_opens_under_the_mouse() {
    let (user, server) = opened(
        "<style>li ul { display: none } li:hover > ul { display: block }</style>
        <ul><li><span>Account</span><ul><li><a href=/out>Log out</a></ul></ul>",
        0,
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    assert_eq!(step(&["snapshot", "-i"]), "- listitem \"Account\" [hover] @e1\n");
    step(&["hover", "@e1"]);
    assert_eq!(step(&["snapshot", "-i"]), "- link \"Log out\" @e2\n");
    step(&["click", "@e2"]);
    assert_eq!(server.last().path, "/out");
}

#[test]
fn a_field_gets_its_whole_value_or_the_advice_to_type() {
    let (user, _server) = opened(
        "<p id=code><input><input><input></p><input id=keyed onkeydown='if (event.key.length == 1) heard += event.key'>
        <input id=masked oninput=\"value = value.replace(/(\\d{3})(?=\\d)/, '($1) ')\"><input id=more type=email value=a@>
        <input id=deaf oninput=\"value = ''\">
        <script>heard = ''; code.oninput = ({target}) => { target.value = target.value.slice(-1); target.nextSibling?.focus() }</script>",
        0,
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    user.session(&["fill", "#code :first-child", "123"]).run().exits(1).says("use type");
    user.session(&["fill", "#deaf", "lost"]).run().exits(1).says("use type");
    step(&["type", "#code :first-child", "456"]);
    step(&["fill", "#keyed", "Hi é"]);
    step(&["fill", "#masked", "5551234"]);
    step(&["type", "#more", "b.c"]);
    let values = step(&[
        "eval",
        "[heard, ...[...document.querySelectorAll('input')].map(it => it.value)].join()",
    ]);
    assert_eq!(values, "Hi é,4,5,6,Hi é,(555) 1234,a@b.c,\n");
}

#[test]
fn each_key_waits_for_a_page_that_moves_the_focus_a_moment_later() {
    let (user, _server) = opened(
        "<p id=code><input><input><input><input></p><script>const later = [setTimeout, requestAnimationFrame, run => setTimeout(run, 30)];
        code.oninput = ({ target }) => later.shift()?.(() => target.nextSibling.focus())</script>",
        0,
    );
    user.session(&["type", "#code :first-child", "1234"]).run().ok();
    let values = "[...code.children].map(it => it.value).join()";
    assert_eq!(user.session(&["eval", values]).run().ok(), "1,2,3,4\n");
}

#[test]
fn an_editor_and_a_custom_element_are_filled_through_their_own_fields() {
    let (user, _server) = opened(
        "<p id=host></p><textarea id=keys style='position: absolute; z-index: -1'></textarea><pre id=code style='height: 99px'>old</pre>
        <script>const inner = host.attachShadow({ mode: 'open' }).appendChild(document.createElement('input'));
        let range = [0, 0];
        keys.onkeydown = ({ key, ctrlKey, metaKey }) => { if (ctrlKey || metaKey) range = [key == 'a' ? 0 : 99, 99] };
        keys.oninput = ({ data }) => {
          code.textContent = code.textContent.slice(0, range[0]) + data + code.textContent.slice(range[1]);
          range = [99, 99];
        }</script>",
        0,
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    step(&["type", "#keys", "er"]);
    assert_eq!(step(&["text", "#code"]), "older\n");
    step(&["fill", "#keys", "new"]);
    step(&["fill", "#host", "inside"]);
    assert_eq!(step(&["eval", "[code.textContent, inner.value].join()"]), "new,inside\n");
}

#[test]
fn check_and_uncheck_can_be_repeated() {
    let (user, _server) = opened(
        "<label><input id=box type=checkbox hidden>Agree</label><input id=stuck type=checkbox onclick='return false'>
        <div role=switch aria-checked=false onclick=\"ariaChecked = ariaChecked == 'false'\">Dark</div><p>text",
        0,
    );
    for (verb, state) in [("check", "true,true\n"), ("uncheck", "false,false\n")] {
        for target in ["#box", "div"].repeat(2) {
            user.session(&[verb, target]).run().ok();
        }
        assert_eq!(
            user.session(&[
                "eval",
                "[box.checked, document.querySelector('div').ariaChecked].join()"
            ])
            .run()
            .ok(),
            state
        );
    }
    user.session(&["check", "#stuck"]).run().exits(1).says("did not change");
    user.session(&["check", "p"]).run().exits(1).says("not a checkbox");
}

#[test]
fn files_go_to_an_input_or_through_its_button() {
    let (user, server) = opened(
        "<input id=one type=file hidden onchange=send(this)><p>text</p>
        <button onclick=\"Object.assign(document.createElement('input'), {type: 'file', multiple: true, onchange() { send(this) }}).click()\">Add</button>
        <script>send = input => fetch('/' + [...input.files].map(file => file.name), {method: 'POST', body: new Blob(input.files)})</script>",
        0,
    );
    user.write("a", "first ");
    user.write("b", "second");
    let sent = |args: &[&str]| {
        user.session(args).run().ok();
        (server.last().path, String::from_utf8(server.last().body).unwrap())
    };
    assert_eq!(sent(&["upload", "#one", "a"]), ("/a".into(), "first ".into()));
    assert_eq!(sent(&["upload", "button", "a", "b"]), ("/a,b".into(), "first second".into()));
    user.session(&["upload", "#one", "a", "b"]).run().exits(1).says("only one");
    user.session(&["upload", "#one", "absent"]).run().exits(1).says("cannot read absent");
    user.session(&["upload", "p", "a"]).run().exits(1).says("no chooser");
}

#[test]
fn a_download_is_saved_whole_from_its_one_request_or_not_at_all() {
    let (user, server) = opened(
        "<a id=link href='/export?as=csv'>Export</a><a id=cut href=/cut>Cut</a><a id=missing href=/missing download>Missing</a>
        <a id=tab href='/export?as=csv' target=_blank>In a tab</a><a id=page href=/page>Page</a>
        <a id=pdf href=/report>PDF</a><a id=inline href=OTHER/notes target=_blank>Notes</a>
        <button onclick=\"Object.assign(document.createElement('a'), {href: self.URL.createObjectURL(new Blob(['a,b'])), download: 'x.csv'}).click()\">Blob</button>",
        0,
    );
    for (target, contents) in [
        ("#link", "c,d"),
        ("button", "a,b"),
        ("#pdf", "%PDF-1.4"),
        ("#inline", "e,f"),
        ("#tab", "c,d"),
    ] {
        assert_eq!(
            user.session(&["download", target, "out", "--json"]).run().exits(0).json()["file"],
            "out"
        );
        assert_eq!(user.read("out"), contents);
    }
    assert_eq!(server.arrivals().len(), 5);
    user.session(&["click", "button"]).run().exits(1).says("download TARGET FILE");
    user.session(&["download", "#link", "no/such/folder"]).run().exits(1).says("cannot write");
    user.session(&["download", "#cut", "out"]).run().exits(1).says("broke off");
    user.session(&["download", "#missing", "out"]).run().exits(22);
    user.session(&["download", "#page", "out"]).run().exits(1).says("no download");
    assert_eq!(user.read("out"), "c,d");
    assert!(!files_under(user.folder()).iter().any(|file| file.ends_with("theirs")));
    user.session(&["goto", &server.url("/report"), "--text"]).run().exits(1).says("download");
}

#[test]
fn wait_takes_text_a_url_an_absence_or_a_time() {
    let (user, _server) = opened(
        "<button>Spinner</button><script>setTimeout(() => document.body.append('All  done'), 2000);
        setTimeout(() => document.querySelector('button').remove(), 3000); setTimeout(() => (location = '/next'), 4500)</script>",
        0,
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    step(&["wait", "--text", "All done"]);
    step(&["wait", "--gone", "button"]);
    assert!(!step(&["text"]).contains("Spinner"));
    step(&["wait", "--url", "/next"]);
    assert_eq!(step(&["text"]), "/next\n");
    let start = std::time::Instant::now();
    step(&["wait", "--time", "300ms"]);
    assert!(start.elapsed() >= ms(300));
    user.session(&["wait", "--text", "never", "--timeout", "1"])
        .run()
        .exits(1)
        .says("did not appear");
    user.session(&["wait"]).run().exits(2);
    user.session(&["wait", "p", "--time", "1"]).run().exits(2);
}

#[test]
fn links_and_parts_of_a_snapshot() {
    let (user, server) = opened(
        "<nav aria-label=Main><ul><li><a href=a>First\n one</a><li><a href=/b><img alt=Second src='data:,'></a></ul></nav>
        <a href=/c hidden>no</a><a href=javascript:0>Script</a><iframe src=OTHER/frame></iframe>",
        0,
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    let own = format!("First one\t{}\nSecond\t{}\n", server.url("/a"), server.url("/b"));
    assert_eq!(
        step(&["links"]),
        format!("{own}Inner\t{}\n", server.url_on("example.org", "/inner"))
    );
    assert_eq!(step(&["links", "nav"]), own);
    user.session(&["snapshot", "--find", "absent"]).run().exits(0).says("no line");
    assert_eq!(user.session(&["links", "--json"]).run().json()["links"][1]["text"], "Second");
    assert_eq!(step(&["snapshot", "li:first-child"]), "- listitem\n  - link \"First one\" @e1\n");
    assert_eq!(
        step(&["snapshot", "--find", "first"]),
        "- navigation \"Main\"\n  - list\n    - listitem\n      - link \"First one\" @e1\n"
    );
}

#[test]
fn a_snapshot_keeps_code_and_scripted_controls_and_says_why_it_is_empty() {
    let (user, _server) = opened(
        "<div role=combobox tabindex=0>Milestone</div><pre>if a:\n    b(\"x  y\")</pre><ul id=m><li><div>orchard</div></ul>
        <script>m.addEventListener('click', () => (document.body.ariaHidden = true))</script>",
        0,
    );
    let step = |args: &[&str]| user.session(args).run();
    assert_eq!(
        step(&["snapshot", "-i"]).ok(),
        "- combobox \"Milestone\" @e1\n- clickable \"orchard\" @e2\n"
    );
    assert!(step(&["snapshot"]).ok().contains(r#"- code: "if a:\n    b(\"x  y\")""#));
    step(&["click", "@e2"]).ok();
    assert_eq!(step(&["snapshot"]).says("aria-hidden").ok(), "");
}

#[test]
fn a_selects_own_text_is_no_cover_and_a_real_cover_is_named() {
    let (user, _server) = opened(
        "<div style='position: relative; width: 200px' onclick='opened = true'><span><input id=size role=combobox></span>
        <span style='position: absolute; inset: 0'>Medium</span></div>
        <input id=under style='margin-top: 200px'><div role=dialog style='position: fixed; inset: 100px 0 0'><p>We use cookies</div>",
        0,
    );
    user.session(&["click", "#size"]).run().ok();
    assert_eq!(user.session(&["eval", "opened"]).run().ok(), "true\n");
    user.session(&["click", "#under"]).run().exits(1).says("covered by dialog \"We use cookies\"");
}

#[test]
fn markdown_is_of_the_live_page_with_its_shadow_roots_and_frames() {
    let (user, server) = opened(
        "<style>.gone { display: none } .was { text-decoration: line-through }</style><h1>Shop</h1><p class=gone>unseen
        <p><span class=was>5</span> 7 *now*</p><pre>if a:\n    b()</pre><ol start=3><li><input type=checkbox id=box> third</ol>
        <input type=password value=hunter2><div id=host>slotted</div><iframe src=OTHER/frame></iframe>
        <script>box.checked = true; host.attachShadow({mode: 'closed'}).innerHTML = '<h2>In <slot></slot></h2>'</script>",
        0,
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    let whole = step(&["markdown"]);
    let link = format!("[Inner]({})", server.url_on("example.org", "/inner"));
    for part in [
        "# Shop\n",
        "~~5~~ 7 \\*now\\*",
        "if a:\n    b()\n```",
        "3. [x] third",
        "## In slotted",
        &link,
    ] {
        assert!(whole.contains(part), "no {part} in {whole}");
    }
    assert!(!whole.contains("hunter2") && !whole.contains("unseen"), "{whole}");
    assert_eq!(step(&["markdown", "h1"]), "# Shop\n");
    assert_eq!(user.browse(&[&server.url("/"), "--markdown"]).run().ok(), whole);

    let first = user.session(&["markdown", "--max-chars", "10", "--json"]).run().json();
    let rest = step(&["markdown", "--offset", &first["next_offset"].to_string()]);
    assert_eq!(format!("{}{rest}", first["markdown"].as_str().unwrap()), whole);
}
