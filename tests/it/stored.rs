//! Files as each released format version wrote them. They must open in every later release, so
//! add to `tests/stored`, and never change what is there.

use serde_json::{Value, json};

use crate::support::*;

const V1_RULES: &str = include_str!("../stored/v1/rules.json");
const V2_RULES: &str = include_str!("../stored/v2/rules/example.com.json");

/// Moves a file's instants to the present, since rules end with time.
fn as_of_now(json: &str, written: &str) -> Value {
    fn shift(value: &mut Value, by: i64) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| shift(item, by)),
            Value::Object(fields) => fields.values_mut().for_each(|field| shift(field, by)),
            _ => {
                *value =
                    value.as_i64().filter(|n| *n > 1 << 50).map_or(value.clone(), |n| json!(n + by))
            }
        }
    }
    let mut file: Value = serde_json::from_str(json).unwrap();
    let written = file.pointer(written).unwrap().as_i64().unwrap();
    shift(&mut file, jiff::Timestamp::now().as_microsecond() - written);
    file
}

#[test]
fn version_1_rules_open_whole() {
    let user = User::of_ports(&[]);
    user.write("state/rules.json", as_of_now(V1_RULES, "/rules/0/blocked_at_us").to_string());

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
    assert!(!user.path("state/rules.json").exists());

    user.write("state/rules.json", V1_RULES);
    assert!(!user.harnery(&["pace", "ls"]).run().exits(0).stderr.contains("damaged"));
}

#[test]
fn version_1_rules_are_migrated_once_and_whole_through_kills_and_crowds() {
    let server = Server::plain();
    let user = User::of(&server);
    let mut file = as_of_now(V1_RULES, "/rules/0/blocked_at_us");
    let url = |site: usize| server.url_on(&format!("site{site}.com"), "/");
    let rule = |site| {
        let mut rule = file["rules"][0].clone();
        (rule["site"], rule["origin"]) =
            (json!(format!("site{site}.com")), json!(url(site).trim_end_matches('/')));
        rule
    };
    file["rules"] = (0..400).map(rule).collect();
    user.write("state/rules.json", file.to_string());

    let victim = user.fetch(&[&url(0)]).start();
    eventually("it has begun", || user.path("state/rules").exists());
    drop(victim);
    let crowd: Vec<_> = (0..40).map(|n| user.fetch(&[&url(n * 10)]).start()).collect();
    crowd.into_iter().for_each(|process| drop(process.finish().exits(75)));
    user.harnery(&["pace", "forget", "site7.com"]).run().ok();
    assert!(!user.path("state/rules.json").exists());

    std::fs::remove_dir_all(user.path("state/queues")).unwrap();
    user.fetch(&[]).args((0..400).map(url)).run().exits(75);
    assert_eq!(server.arrivals().iter().map(Arrival::host).collect::<Vec<_>>(), ["site7.com"]);
}

#[test]
fn version_2_rules_open_whole() {
    let user = User::of_ports(&[]);
    user.write("state/rules/example.com.json", as_of_now(V2_RULES, "/changed_at_us").to_string());
    user.write("state/config.toml", "[site.\"example.com\"]\nbudget = \"9/1d\"");
    let summary = |line: &Value| {
        json!([
            line["origin"],
            line["trigger"],
            line["interval_ms"],
            line["refusals"],
            line["budgets"][0]["used"]
        ])
    };
    let lines = user.harnery(&["pace", "ls", "--json"]).run().json_lines();
    let expected = [
        json!(["http://api.example.com", "retry-after", 6000, 0, 4]),
        json!(["http://example.com", "refusal", 0, 3, 4]),
    ];
    assert_eq!(lines.iter().map(summary).collect::<Vec<_>>(), expected);
    assert!(lines.iter().all(|line| line["retry_at"].is_string()));
}

#[test]
fn a_version_1_jar_opens_whole() {
    let server = Server::new(|request| Reply::ok(request.header("cookie").unwrap_or_default()));
    let user = User::of(&server);
    let jar = include_str!("../stored/v1/cookies.json");
    user.write("state/cookies.json", jar);
    let mut exported: Value = serde_json::from_str(jar).unwrap();
    // An export tells Playwright how the partitioned cookie was embedded.
    exported["cookies"][2]["_crHasCrossSiteAncestor"] = json!(true);
    assert_eq!(user.harnery(&["cookies", "export"]).run().json(), exported);
    assert_eq!(
        user.fetch(&[&server.url_on("www.example.com", "/a")]).run().ok(),
        "theme=dark; sid=abc"
    );
}
