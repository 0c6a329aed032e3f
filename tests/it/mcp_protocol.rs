//! `harnery mcp` as a client of either era sees it.

use serde_json::{Value, json};

use crate::support::*;

fn request(id: u32, method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
}

#[test]
fn a_current_client_discovers_it_and_lists_three_short_tools() {
    let user = User::of_ports(&[]);
    let mut agent = Agent::of(&user, &[]);
    let ids = ["server/discover", "tools/list"].map(|method| agent.ask(method, json!({})));
    let [found, listed] = ids.map(|id| agent.reply(id)["result"].clone());
    assert_eq!(found["supportedVersions"][0], "2026-07-28");
    assert_eq!(found["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "harnery");
    for result in [&found, &listed] {
        assert!(result["resultType"] == "complete" && result["ttlMs"].is_u64(), "{result}");
    }
    let names: Vec<_> = listed["tools"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["read", "browser", "pace"]);
    assert!(listed["tools"].to_string().len() < 4000);

    let verbs = listed["tools"][1]["description"].as_str().unwrap();
    let help = user.session(&["--help"]).run().ok();
    let listing = help.lines().skip_while(|line| !line.starts_with("  open"));
    let known: Vec<_> = listing
        .map_while(|line| line.split_whitespace().next())
        .take_while(|verb| *verb != "ls")
        .collect();
    assert!(known.len() > 20 && known.iter().all(|verb| verbs.contains(verb)), "{known:?}");

    let meta = json!({"io.modelcontextprotocol/protocolVersion": "1900-01-01"});
    let refusal = agent.exchange(request(90, "tools/list", json!({"_meta": meta})))["error"].take();
    assert_eq!(
        (&refusal["code"], &refusal["data"]["supported"]),
        (&json!(-32022), &found["supportedVersions"])
    );
}

#[test]
fn an_older_client_gets_its_own_revision() {
    let user = User::of_ports(&[]);
    for (asked, given) in
        [("2024-11-05", "2024-11-05"), ("2025-06-18", "2025-06-18"), ("2099-01-01", "2025-11-25")]
    {
        let mut agent = Agent::of(&user, &[]);
        let greeting = agent.exchange(request(1, "initialize", json!({"protocolVersion": asked})));
        assert_eq!(greeting["result"]["protocolVersion"], given);
        agent.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        assert_eq!(agent.exchange(request(2, "ping", json!({})))["result"], json!({}));

        let batch =
            [request(3, "tools/call", json!({"name": "pace"})), request(4, "ping", json!({}))];
        let replies = agent.exchange(format!("[{}]", batch.join(",")));
        assert_eq!(replies.as_array().unwrap().len(), 2);
        assert!(replies.to_string().contains("the gate knows of no site"), "{replies}");
    }
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_lives_on() {
    let user = User::of_ports(&[]);
    let mut agent = Agent::of(&user, &[]);
    let padded =
        |mib: usize| request(7, "ping", json!({"pad": "x".repeat(mib << 20)})).into_bytes();
    let cases: [(Vec<u8>, i32, Value); 12] = [
        (b"{\"jsonrpc\":".into(), -32700, Value::Null),
        (b"\xff\xfe\0".into(), -32700, Value::Null),
        ("[".repeat(100_000).into(), -32700, Value::Null),
        (br#"{"id":4,"params":"\ud800"}"#.into(), -32700, json!(4)),
        (b"[]".into(), -32600, Value::Null),
        (br#"{"id":5,"method":"ping"}"#.into(), -32600, json!(5)),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#.into(), -32600, Value::Null),
        (request(6, "tools/call", json!([])).into(), -32600, json!(6)),
        (request(6, "tools/call", json!({"name": "forget"})).into(), -32602, json!(6)),
        (request(6, "pace/forget", json!({})).into(), -32601, json!(6)),
        (padded(2), -32600, json!(7)),
        (padded(65), -32600, Value::Null),
    ];
    for (line, code, id) in cases {
        let reply = agent.exchange(line);
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), &id), "{reply}");
    }
    let saved_on_windows = format!("\u{feff}{}\r", request(8, "ping", json!({})));
    assert_eq!(agent.exchange(saved_on_windows)["result"], json!({}));

    agent.call("pace", json!({})).ok();
    agent.call("read", json!({})).fails("missing field `url`");
    agent.call("read", json!({"url": "example.com", "max_chars": 0})).fails("nonzero");
    agent.call("browser", json!({"steps": " ; "})).fails("no steps");
    agent.steps("text").fails("goto URL");
}

#[test]
fn bad_flags_stop_it_at_once() {
    let user = User::of_ports(&[]);
    let start = |flags: &[&str]| user.pinned(&["mcp"], flags).run();
    start(&["--allow", "localhost:3000"]).exits(2).says("no port");
    start(&["--allow", ""]).exits(2).says("names no site");
    start(&["--files", "missing"]).exits(2).says("cannot use missing");
    start(&["--files", "."]).exits(2).says("change a rule");
    start(&["--allow", "https://example.com/, *.Example.org"]).ok();
}
