//! A snapshot has the roles and names of Chromium's own accessibility tree.

use std::io::{self, BufRead, BufReader, Write};

use command_fds::{CommandFdExt, FdMapping};
use serde_json::{Value, json};

use crate::support::*;

const PAGE: &str = r#"<!doctype html><title>All sorts</title>
<header><h1>Shop <img alt="logo" src="data:,"></h1><nav aria-label="Main"><ul><li><a href="/a">Home</a><li><a href="/b" title="Cart"><svg width=9 height=9></svg></a></ul></nav></header>
<main><section aria-labelledby="t"><h2 id="t">Sign <span hidden>not</span>up</h2>
<form aria-label="Join"><fieldset><legend>You</legend>
<label for="n">Name</label><input id="n"><input placeholder="City"><input type="search" title="Find">
<label>Age <input type="number"></label><input type="range" aria-label="Volume"><textarea aria-label="Notes"></textarea>
<label><input type="checkbox"> News</label><label><input type="radio" checked> Red</label>
<select aria-label="Size"><option>S<option>M</select><select aria-label="Many" multiple><option>One</select>
<input type="submit"><input type="reset" value="Clear"><button aria-label="Close">x</button>
<style>.pre::before { content: "Add " }</style><button class="pre">more</button></fieldset></form></section>
<table><caption>Prices</caption><tr><th>Item<th>Cost<tr><th scope="row">Tea<td><a href="/c">3 euros</a></table>
<div role="tablist"><div role="tab" aria-selected="true">First</div></div><div role="switch" aria-checked="false">Dark</div>
<article><blockquote>Quoted</blockquote></article><dialog open aria-label="Note">Hi</dialog>
<button aria-hidden="true">Unseen</button><button inert>Inert</button><div style="display: none"><a href="/d">Gone</a></div>
<div id="host">slotted</div><script>host.attachShadow({mode: 'closed'}).innerHTML = '<button>In <slot></slot></button>'</script>
</main><aside aria-label="Ads">Buy</aside><footer>Bye</footer>"#;

/// Roles that a snapshot folds into text, or that exist only inside Chromium.
fn is_folded(role: &str) -> bool {
    role.starts_with(char::is_uppercase)
        || ["generic", "none", "paragraph", "rowgroup"].contains(&role)
}

fn chromiums_own_tree(user: &User, url: &str) -> Vec<Value> {
    let ((their_input, mut commands), (replies, their_output)) =
        (io::pipe().unwrap(), io::pipe().unwrap());
    let mut chromium =
        user.program(headless_chrome::browser::default_executable().unwrap().to_str().unwrap());
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--remote-debugging-pipe",
        "--user-data-dir=profile",
        "--no-first-run",
    ]);
    chromium.args(["--disable-background-networking", "--host-resolver-rules=MAP * 127.0.0.1"]);
    let pipes = vec![
        FdMapping { parent_fd: their_input.into(), child_fd: 3 },
        FdMapping { parent_fd: their_output.into(), child_fd: 4 },
    ];
    let running = chromium.fd_mappings(pipes).unwrap().start();
    drop(chromium);

    let mut messages = BufReader::new(replies)
        .split(0)
        .map(|bytes| serde_json::from_slice::<Value>(&bytes.unwrap()).unwrap());
    let mut call = |mut command: Value| {
        command["id"] = 1.into();
        write!(commands, "{command}\0").unwrap();
        messages.find(|message| message["id"] == 1).unwrap()["result"].take()
    };
    let tab = call(json!({"method": "Target.createTarget", "params": {"url": url}}));
    let session = call(
        json!({"method": "Target.attachToTarget", "params": {"targetId": tab["targetId"], "flatten": true}}),
    );
    let mut nodes = Vec::new();
    eventually("the page is in the tree", || {
        let tree = call(
            json!({"method": "Accessibility.getFullAXTree", "sessionId": session["sessionId"]}),
        );
        nodes = tree["nodes"].as_array().cloned().unwrap_or_default();
        nodes.iter().any(|node| node["name"]["value"] == "Bye")
    });
    call(json!({"method": "Browser.close"}));
    running.finish();
    nodes
}

#[test]
fn roles_and_names_are_chromiums_own() {
    let server = Server::new(|_| Reply::page(PAGE));
    let user = User::of(&server);
    let text = |value: &Value| {
        value["value"].as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let nodes = chromiums_own_tree(&user, &server.url("/"));
    let shown = nodes.iter().filter(|node| node["ignored"] == false);
    let mut theirs: Vec<_> = shown.map(|node| (text(&node["role"]), text(&node["name"]))).collect();
    // The nameless icon is the one node that a snapshot has no use for.
    theirs.retain(|(role, name)| !is_folded(role) && (role != "image" || !name.is_empty()));

    let entry = |line: &str| {
        let line = line.trim_start().strip_prefix("- ").unwrap();
        let (role, rest) = line.split_once([' ', ':']).unwrap_or((line, ""));
        let name = rest.strip_prefix('"').and_then(|rest| rest.split('"').next());
        (role.to_owned(), name.unwrap_or_default().to_owned())
    };
    let mut ours: Vec<_> =
        user.browse(&[&server.url("/"), "--snapshot"]).run().ok().lines().map(entry).collect();
    ours.retain(|(role, _)| role != "text");

    theirs.sort();
    ours.sort();
    assert!(theirs.len() > 40);
    assert_eq!(ours, theirs);
}
