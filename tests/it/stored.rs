//! Files as each released format version wrote them. They must open in every later release, so
//! add to `tests/stored`, and never change what is there.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn version_1_rules_open_whole() {
    let user = User::of_ports(&[]);
    // The file's instants are moved to the present, since rules end with time.
    let mut rules: Value = serde_json::from_str(include_str!("../stored/v1/rules.json")).unwrap();
    let written = rules["rules"][0]["blocked_at_us"].as_i64().unwrap();
    let shift = jiff::Timestamp::now().as_microsecond() - written;
    for rule in rules["rules"].as_array_mut().unwrap() {
        for instant in ["deadline_us", "blocked_at_us"] {
            rule[instant] = json!(rule[instant].as_i64().unwrap() + shift);
        }
    }
    user.write("state/rules.json", rules.to_string());

    let summary = |line: &Value| {
        json!([line["origin"], line["status"], line["trigger"], line["interval_ms"]])
    };
    let lines = user.harnery(&["pace", "ls", "--json"]).run().json_lines();
    let expected = [
        json!(["http://example.com", 429, "retry-after", 6000]),
        json!(["http://api.example.com", 200, "quota", 0]),
        json!(["http://example.net", 403, "challenge", 6000]),
        json!(["http://example.org", 503, "status", 6000]),
    ];
    assert_eq!(lines.iter().map(summary).collect::<Vec<_>>(), expected);
    user.harnery(&["pace", "wait", "http://example.com"]).run().exits(75);

    user.write("state/rules.json", include_str!("../stored/v1/rules.json"));
    assert!(!user.harnery(&["pace", "ls"]).run().exits(0).stderr.contains("damaged"));
}

#[test]
fn a_version_1_jar_opens_whole() {
    let server = Server::new(|request| Reply::ok(request.header("cookie").unwrap_or_default()));
    let user = User::of(&server);
    let jar = include_str!("../stored/v1/cookies.json");
    user.write("state/cookies.json", jar);
    assert_eq!(
        user.harnery(&["cookies", "export"]).run().json(),
        serde_json::from_str::<Value>(jar).unwrap()
    );
    assert_eq!(
        user.fetch(&[&server.url_on("www.example.com", "/a")]).run().ok(),
        "theme=dark; sid=abc"
    );
}
