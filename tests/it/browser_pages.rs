//! Reading pages and acting on them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

/// A session with this page open. `/frame` is a small page, and `OTHER` is another site's origin.
fn opened(html: &'static str) -> (User, Server) {
    let server = Server::new(move |request| match request.path.as_str() {
        "/" => Reply::page(html.replace(
            "OTHER",
            &format!("//{}", request.header("host").unwrap().replace(".com", ".org")),
        )),
        "/frame" => Reply::page(
            "<p>in a frame</p><button onclick=\"this.textContent = event.isTrusted\">Framed</button><input aria-label=Inner>",
        ),
        "/download" => Reply::ok("data").header("Content-Disposition", "attachment"),
        "/stalled" => Reply::status(200).html().stalling("<p>half"),
        "/silent" => Reply::ok("").after(PATIENCE),
        "/endless" => Reply::page("shown<img src=/silent>"),
        "/missing" => Reply::status(404).html().body("gone"),
        path => Reply::page(format!("<title>Page</title>{path}")),
    });
    let user = User::of(&server);
    user.open(&[&server.url("/")]).run().ok();
    (user, server)
}

#[test]
fn a_snapshot_is_compact_and_hides_what_is_hidden() {
    let (user, _server) = opened(
        "<nav aria-label=Main><ul><li><a href=/a>Home</a></ul></nav>
        <h2>Title <b>here</b></h2><div><div><p>Some <i>plain</i> text</p><p>More</p></div></div>
        <div role=group><div role=group></div></div><p hidden>no</p><p aria-hidden=true>no</p><p style='visibility: hidden'>no</p>
        <img alt=Logo src='data:,'><label><input type=checkbox checked> Agree</label>
        <select aria-label=Size><option>S<option selected>M</select>
        <details><summary>More</summary>no</details><button disabled>Off</button>
        <div onclick=0>Card</div><div role=button><input autocomplete=current-password value=hunter2></div>",
    );
    let expected = r#"- navigation "Main"
  - list
    - listitem
      - link "Home" @e1
- heading "Title here" [level=2]
- text: Some plain text
- text: More
- image "Logo"
- checkbox "Agree" [checked] @e2
- text: Agree
- combobox "Size" @e3: "M"
  - option "S"
  - option "M" [selected]
- group
  - button "More" @e4
- button "Off" [disabled] @e5
- clickable @e6: Card
- button "(hidden)" @e7
  - textbox @e8: "(hidden)"
"#;
    assert_eq!(user.session(&["snapshot"]).run().ok(), expected);
}

#[test]
fn shadow_roots_and_frames_are_read_and_acted_on() {
    let (user, _server) = opened(
        "<div id=open><b>slotted</b></div><x-closed></x-closed>
        <iframe src=/frame style='border: 30px solid'></iframe><div style='height: 2000px'></div><iframe src=OTHER/frame></iframe>
        <script>
          const button = '<button onclick=\"this.textContent = event.isTrusted\">Shadowed</button>';
          document.getElementById('open').attachShadow({mode: 'open'}).innerHTML = '<p>is <slot></slot></p>' + button;
          customElements.define('x-closed', class extends HTMLElement {
            connectedCallback() { this.attachShadow({mode: 'closed'}).innerHTML = '<p>closed</p>' + button }
          });
        </script>",
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    let lines = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        lines(step(&["text"])),
        "is slotted Shadowed closed Shadowed in a frame Framed in a frame Framed"
    );
    let frame = |first: u32| {
        format!("- iframe - button \"Framed\" @e{first} - textbox \"Inner\" @e{}", first + 1)
    };
    let expected =
        format!("- button \"Shadowed\" @e1 - button \"Shadowed\" @e2 {} {}", frame(3), frame(5));
    assert_eq!(lines(step(&["snapshot", "-i"])), expected);

    for button in ["@e5", "@e1", "@e2", "@e3"] {
        step(&["click", button]);
        assert_eq!(step(&["text", button]), "true\n", "{button}");
    }
    for field in ["@e4", "@e6"] {
        step(&["fill", field, "typed"]);
        assert_eq!(step(&["text", field]), "typed\n", "{field}");
    }
}

#[test]
fn refs_last_until_their_element_goes_and_bad_targets_are_errors() {
    let (user, server) = opened(
        "<button onclick=\"this.before(document.createElement('button'))\">Add</button><button onclick=this.remove()>Go</button>
        <a id=under href=/a style='position: absolute; top: 99px'>x</a><p style='position: absolute; top: 50px; left: 0; padding: 60px'>
        <input id=unseen hidden>",
    );
    let session = |args: &[&str]| user.session(args).run();
    session(&["click", "@e1"]).exits(1).says("no snapshot");
    session(&["snapshot"]).ok();
    session(&["click", "@e1"]).ok();
    assert!(session(&["snapshot", "-i"]).ok().starts_with("- button @e4\n- button \"Add\" @e1\n"));
    session(&["click", "@e2"]).ok();
    for (target, cause) in [
        ("@e2", "stale"),
        ("button", "ambiguous"),
        ("#absent", "nothing matches"),
        ("#under", "covered by <p>"),
        ("#unseen", "not visible"),
        ("'); fetch('/injected'); ('", "not a valid CSS selector"),
    ] {
        session(&["click", target]).exits(1).says(cause);
    }
    session(&["reload", "--snapshot"]).ok();
    session(&["click", "@e1"]).exits(1).says("stale");
    assert_eq!(server.paths(), ["/", "/"]);
}

#[test]
fn a_form_gets_real_input() {
    let (user, server) = opened(
        "<form action=/sent><input name=q value=old oninput='trusted = event.isTrusted'><input name=gone value=old>
        <input name=day type=date><select name=size><option>S<option value=m>Medium</select><input name=ok type=checkbox><button>Send</button></form>",
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    step(&["fill", "[name=q]", "-'\"</é"]);
    step(&["press", "Shift+a"]);
    assert_eq!(step(&["eval", "trusted"]), "true\n");
    step(&["fill", "[name=gone]", ""]);
    user.session(&["fill", "[name=day]", "soon"]).run().exits(1).says("not a valid date");
    step(&["fill", "[name=day]", "2030-01-02"]);
    step(&["select", "select", "Medium"]);
    step(&["click", "[name=ok]"]);
    let sent = "/sent?q=-%27%22%3C%2F%C3%A9A&gone=&day=2030-01-02&size=m&ok=on";
    assert_eq!(step(&["press", "Enter"]), format!("200 {} Page\n", server.url(sent)));
}

#[test]
fn eval_prints_values_and_survives_bad_scripts() {
    let (user, _server) = opened("<h1>Hi</h1>");
    let eval = |script: &str| user.session(&["eval", script, "--timeout", "6"]).run();
    for (script, printed) in [
        ("'text'", "text\n"),
        ("-1", "-1\n"),
        ("null", "null\n"),
        ("undefined", ""),
        ("let a = {b: [1]}; a", "{\"b\":[1]}\n"),
        ("let a = await Promise.resolve(2); Promise.resolve(a)", "2\n"),
        ("document.querySelector('h1')", "<h1>Hi</h1>\n"),
        ("'\\ud83d'", "\u{fffd}\n"),
    ] {
        assert_eq!(eval(script).ok(), printed, "{script}");
    }
    eval("throw new Error('\\x1b[2Jboom')").exits(1).says("\\u001b[2Jboom");
    eval("let deep = 0; for (let n = 0; n < 500; n++) deep = [deep]; deep").exits(1).says("nested");
    eval("for (;;);").exits(1).says("timed out");
    assert_eq!(user.session(&["html", "h1"]).run().ok(), "<h1>Hi</h1>\n");
}

#[test]
fn dialogs_downloads_and_endless_pages_do_not_hang() {
    let (user, server) = opened(
        "<button onclick=\"alert('hello'); this.textContent = confirm('sure?')\">Ask</button><a id=a href=/download>Get</a>
        <a id=b href=/b download>Get</a><a id=c href=/download target=_blank>Get</a>
        <script>onbeforeunload = event => event.preventDefault()</script>",
    );
    let session = |args: &[&str]| user.session(args).run();
    session(&["click", "button"]).says("\"hello\"").says("Cancel").ok();
    assert_eq!(session(&["text", "button"]).ok(), "false\n");
    session(&["click", "button", "--confirm"]).ok();
    assert_eq!(session(&["text", "button"]).ok(), "true\n");

    for link in ["#a", "#b", "#c"] {
        session(&["click", link]).exits(1).says("is a download");
    }
    session(&["goto", &server.url("/download")]).exits(1).says("is a download");
    session(&["goto", &server.url("/stalled"), "--timeout", "2"]).exits(1).says("timed out");
    assert_eq!(session(&["goto", &server.url("/missing"), "--text"]).exits(22).stdout(), "gone\n");
    session(&["goto", &format!("127.0.0.1:{}", free_port())])
        .exits(1)
        .says("ERR_CONNECTION_REFUSED");
    session(&["goto", "javascript:fetch('/')"]).exits(2);

    let page = server.url("/endless");
    assert_eq!(
        session(&["goto", &page, "--text", "--timeout", "6"]).says("still loading").ok(),
        "shown\n"
    );
}

#[test]
fn tabs_open_switch_and_close() {
    let (user, server) = opened("<title>First\u{1b}[2J</title>first");
    let step = |args: &[&str]| user.session(args).run().ok();
    user.session(&["back"]).run().exits(1).says("history ends");
    user.open(&[&server.url("/b")]).run().ok();
    let listed = user.session(&["tabs", "--json"]).run().json();
    assert_eq!(
        (&listed["tabs"][1]["current"], &listed["tabs"][1]["url"]),
        (&true.into(), &server.url("/b").into())
    );
    assert!(!step(&["tabs"]).contains('\u{1b}'));
    step(&["tab", "1"]);
    assert_eq!(step(&["text"]), "first\n");
    step(&["close-tab"]);
    assert_eq!(step(&["text"]), "/b\n");
    step(&["eval", "document.cookie = 'kept=1'"]);
    step(&["close-tab", "2"]);
    user.session(&["text"]).run().exits(1).says("no tab");
    assert_eq!(step(&["goto", &server.url("/c"), "--text"]), "/c\n");
    assert_eq!(server.last().header("cookie"), Some("kept=1"));
    assert_eq!(server.paths(), ["/", "/b", "/c"]);
}

#[test]
fn browse_gives_each_kind_of_result() {
    let server = Server::new(|request| match request.path.as_str() {
        "/" => Reply::page(
            "<title>T</title><a href=/next>Next</a><script>setTimeout(() => document.body.innerHTML += '<p id=late>late', 300)</script>",
        ),
        _ => Reply::page("second"),
    });
    let user = User::of(&server);
    let browse = |args: &[&str]| user.browse(&[&server.url("/")]).args(args).run();

    let line = browse(&[
        "--json",
        "--wait-for",
        "#late",
        "--text",
        "--html",
        "--eval",
        "innerWidth",
        "--viewport",
        "400x300",
        "--screenshot",
        "s.png",
    ])
    .exits(0)
    .json();
    assert!(
        line["status"] == 200
            && line["title"] == "T"
            && line["value"] == 400
            && line["text"] == "Next\n\nlate",
        "{line}"
    );
    assert!(line["html"].as_str().unwrap().contains("<p id=\"late\">"));
    let png = std::fs::read(user.path("s.png")).unwrap();
    assert_eq!((&png[1..4], &png[16..24]), (&b"PNG"[..], &[0, 0, 1, 144, 0, 0, 1, 44][..]));

    assert_eq!(
        browse(&["--batch", "click @e1; text"]).ok(),
        format!("200 {}\nsecond\n", server.url("/next"))
    );
    browse(&["--wait-for", "#never", "--timeout", "15"]).exits(1).says("did not appear");
    let sent = server.arrivals().len();
    browse(&["--batch", "text; clik a"])
        .exits(2)
        .says("step 2: unknown command 'clik'; did you mean 'click'?");
    assert_eq!(server.arrivals().len(), sent);
}

#[test]
fn modern_pages_hide_nothing_but_their_passwords() {
    let (user, _server) = opened(
        "<input id=a type=password><button onclick=\"a.replaceWith(Object.assign(document.createElement('input'), {value: a.value}))\">Show</button>
        <input name=user_password value=hunter2><label><input type=checkbox checked hidden> Styled</label>
        <div id=host></div><script>host.attachShadow({mode: 'closed'}).innerHTML = '<table><tr><td>in<td><slot>shadow</slot></table>'</script>
        <div style='height: 9000px'></div><section style='content-visibility: auto'><h2>Far below</h2></section>",
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    let text = step(&["text"]);
    assert!(text.contains("in\tshadow") && text.contains("Far below"), "{text}");
    step(&["fill", "#a", "hunter3"]);
    step(&["click", "button"]);
    let snapshot = step(&["snapshot"]);
    assert!(!snapshot.contains("hunter"), "{snapshot}");
    assert!(
        snapshot.contains("checkbox \"Styled\" [checked]")
            && snapshot.contains("heading \"Far below\""),
        "{snapshot}"
    );
}

#[test]
fn a_click_means_its_target_and_not_a_button_inside_or_an_advert() {
    let (user, server) = opened(
        "<div id=card onclick='clicked = event.target.id' style='height: 99px; display: grid; place-content: center'>
        <button id=delete>Delete</button><span style='position: absolute'>Card</span></div>
        <a href=/story onclick=\"window.open('/advert')\">Story</a>",
    );
    user.session(&["click", "#card"]).run().ok();
    assert_ne!(user.session(&["eval", "clicked"]).run().ok(), "delete\n");
    assert_eq!(
        user.session(&["click", "a"]).run().ok(),
        format!("200 {} Page\n", server.url("/story"))
    );
}

#[test]
fn a_load_waits_for_the_calls_that_its_scripts_start() {
    let answers = Arc::new(AtomicUsize::new(0));
    let answered = Arc::clone(&answers);
    let server = Server::new(move |request| match request.path.as_str() {
        "/at-once" => Reply::page("<script>fetch('/call')</script>"),
        "/on-load" => Reply::page("<body onload=\"fetch('/call')\">"),
        "/after" => Reply::page("<body onload=\"setTimeout(() => fetch('/call'))\">"),
        _ => {
            std::thread::sleep(ms(100));
            answered.fetch_add(1, Ordering::SeqCst);
            Reply::page("")
        }
    });
    let user = User::of(&server);
    user.open(&["about:blank", "--no-cookies"]).run().ok();
    // A call's news races with the load's, so one try would prove little.
    for (loads, path) in (1..).zip(["/at-once", "/on-load", "/after"].repeat(10)) {
        user.session(&["goto", &server.url(path)]).run().ok();
        assert_eq!(answers.load(Ordering::SeqCst), loads, "{path}");
    }
}

#[test]
fn a_load_includes_the_tasks_that_its_page_has_queued() {
    let later = |script: &str| {
        let busy = "for (const end = Date.now() + 30; Date.now() < end; );";
        Reply::page(format!("<body onload=\"setTimeout(() => {{ {busy} {script} }})\">"))
    };
    let server = Server::new(move |request| match request.path.as_str() {
        "/" => later("location = '/second'"),
        "/second" => later("location = '/last'"),
        _ => later("document.title = 'Last'; document.cookie = 'late=1'"),
    });
    let user = User::of(&server);
    user.open(&["about:blank"]).run().ok();
    let arrived = user.session(&["goto", &server.url("/")]).run().ok();
    assert!(user.read("state/cookies.json").contains("late"));
    assert_eq!(arrived, format!("200 {} Last\n", server.url("/last")));
}

#[test]
fn a_page_hears_of_a_fill_as_it_would_of_a_paste() {
    let (user, _server) = opened(
        "<input id=a value=old><input id=b><p id=out></p><script>
        hear = type => addEventListener(type, event => out.append(`${type} ${event.isTrusted} ${event.data}, `));
        hear('input'); hear('change')</script>",
    );
    let step = |args: &[&str]| user.session(args).run().ok();
    step(&["fill", "#a", "one"]);
    step(&["eval", "hear('beforeinput')"]);
    step(&["fill", "#b", "two"]);
    let heard = "input true one, change true undefined, beforeinput true two, input true two,\n";
    assert_eq!(step(&["text", "#out"]), heard);
    assert_eq!(step(&["eval", "a.value + b.value"]), "onetwo\n");
}

#[test]
fn a_blank_page_is_given_longer_for_its_content() {
    let page = "<div id=root></div><script>setTimeout(() => root.append('Here'), 1500)</script>";
    let server = Server::new(move |_| Reply::page(page));
    assert_eq!(User::of(&server).browse(&[&server.url("/")]).run().ok(), "Here\n");
}

#[test]
fn a_shadow_root_that_comes_later_is_found() {
    let page = "<div id=host></div><button onclick=\"host.attachShadow({mode: 'open'}).innerHTML = '<p>Late'\">Go";
    let server = Server::new(move |_| Reply::page(page));
    let steps = "text; click button; text p";
    assert_eq!(
        User::of(&server).browse(&[&server.url("/"), "--batch", steps]).run().ok(),
        "Go\nLate\n"
    );
}
