use super::*;
use crate::pace::policy::SignInPaths;
use crate::pace::typed_url;
use crate::testing::mutations;

fn policy(settings: &[(&str, &str)]) -> Result<Policy> {
    with_file("", settings)
}

fn with_file(text: &str, settings: &[(&str, &str)]) -> Result<Policy> {
    let mut policy = Policy::default();
    file::apply(text, &mut policy)?;
    policy.with_variables(|name| {
        let suffix = name.strip_prefix("HARNERY_PACE")?;
        settings.iter().find(|(key, _)| *key == suffix).map(|(_, value)| value.to_string())
    })
}

fn window(settings: &[(&str, &str)], url: &str) -> (u128, u128) {
    let window = policy(settings).unwrap().window_for(&typed_url::parse_url(url).unwrap());
    (window.min.as_millis(), window.max.as_millis())
}

#[test]
fn one_end_of_the_window_pulls_the_other_along() {
    assert_eq!(window(&[], "a.com"), (3000, 9000));
    assert_eq!(window(&[("_MIN_MS", "100")], "a.com"), (100, 9000));
    assert_eq!(window(&[("_MIN_MS", "20000")], "a.com"), (20_000, 20_000));
    assert_eq!(window(&[("_MAX_MS", "100")], "a.com"), (100, 100));
}

#[test]
fn the_longest_suffix_picks_the_window() {
    let sites = [("_SITES", "api.example.com=0, *.Example.com = 20s-1m,b.org=500-900ms,")];
    assert_eq!(window(&sites, "v2.api.example.com"), (0, 0));
    assert_eq!(window(&sites, "www.example.com"), (20_000, 60_000));
    assert_eq!(window(&sites, "b.org"), (500, 900));
    assert_eq!(window(&sites, "notexample.com"), (3000, 9000));
}

#[test]
fn exemptions_add_to_the_built_in_ones() {
    let policy = policy(&[("_EXEMPT", ".corp.com, Bücher.de")]).unwrap();
    let exempt = |url| policy.is_exempt(&typed_url::parse_url(url).unwrap());
    assert!(["a.corp.com", "bücher.de", "localhost", "file:///a"].into_iter().all(exempt));
    assert!(!exempt("acorp.com"));
}

#[test]
fn a_named_host_is_paced_though_it_is_local() {
    let policy = policy(&[("_SITES", "wiki.internal=5s,10.0.0.7=1s")]).unwrap();
    let hosts = ["wiki.internal", "10.0.0.7", "other.internal", "10.0.0.8"];
    let exempt = hosts.map(|host| policy.is_exempt(&typed_url::parse_url(host).unwrap()));
    assert_eq!(exempt, [false, false, true, true]);
}

#[test]
fn only_the_switch_turns_the_gap_off() {
    let keeps_gap = |value| policy(&[("", value)]).unwrap().keeps_gap;
    assert_eq!(["", "on", "OFF", "0", "no"].map(keeps_gap), [true, true, false, false, false]);
}

#[test]
fn a_bad_value_names_its_setting() {
    for (name, value) in [
        ("", "of"),
        ("_MIN_MS", "3s"),
        ("_MAX_MS", "-1"),
        ("_MAX_WAIT", "soon"),
        ("_SITES", "example.com"),
        ("_SITES", "example.com=9-3"),
        ("_EXEMPT", "*"),
        ("_EXEMPT", "https://example.com"),
    ] {
        let message = format!("{:#}", policy(&[(name, value)]).unwrap_err());
        assert!(message.starts_with(&format!("HARNERY_PACE{name}: ")), "{message}");
    }
    assert!(policy(&[("_MIN_MS", "9"), ("_MAX_MS", "3")]).is_err());
}

#[test]
fn a_site_list_changes_no_other_host_and_inverts_no_window() {
    let other = typed_url::parse_url("unlisted.net").unwrap();
    for text in mutations(&["example.com=20s-60s,api.example.org=0"]) {
        if let Ok(policy) = policy(&[("_SITES", &text)]) {
            assert_eq!(policy.usual_gap(&other), Policy::default().usual_gap(&other), "{text:?}");
            assert!(
                policy.hosts.values().filter_map(|own| own.window).all(|it| it.min <= it.max),
                "{text:?}"
            );
        }
    }
}

const FILE: &str = r#"
gap = "1s-2s"   # for all
max_wait = 90
exempt = ["mine.example.net", "example.org"]
log = false

[site."Example.com"]
gap = "20s-60s"
budget = ["40/1h", "200/1d"]
robots = true
sign_in = ["/members/gate"]

[site."api.example.com"]
gap = 0
sign_in = false

[site."slow.example.org"]
budget = "5/day"
"#;

fn url(text: &str) -> url::Url {
    typed_url::parse_url(text).unwrap()
}

#[test]
fn each_setting_comes_from_the_longest_suffix_that_has_it() {
    let policy = with_file(FILE, &[]).unwrap();
    let least_gap = |host| policy.window_for(&url(host)).min.as_secs();
    assert_eq!(["a.com", "www.example.com", "v2.api.example.com"].map(least_gap), [1, 20, 0]);
    let api = url("api.example.com");
    assert_eq!(policy.budgets_for(&api).unwrap().limits.len(), 2);
    assert!(policy.reads_robots(&api) && !policy.reads_robots(&url("a.com")));
    assert!(matches!(policy.sign_in_paths(&api), SignInPaths::None));
    assert!(policy.is_exempt(&url("example.org")) && !policy.is_exempt(&url("slow.example.org")));
    assert_eq!((policy.max_wait.as_secs(), policy.logs), (90, false));
}

#[test]
fn a_variable_beats_the_file_but_not_a_sites_own_setting() {
    let variables = [
        ("_MIN_MS", "5000"),
        ("_MAX_WAIT", "1s"),
        ("_SITES", "api.example.com=7s"),
        ("_EXEMPT", "example.com"),
    ];
    let policy = with_file(FILE, &variables).unwrap();
    let least_gap = |host| policy.window_for(&url(host)).min.as_secs();
    assert_eq!(["a.com", "example.com", "api.example.com"].map(least_gap), [5, 20, 7]);
    assert_eq!(policy.max_wait.as_secs(), 1);
    assert!(policy.budgets_for(&url("example.com")).is_some(), "an exemption lifts no budget");
}

#[test]
fn a_mistake_in_the_file_is_named_with_its_line() {
    for (text, words) in [
        ("gaps = 1", "gaps: unknown key"),
        ("gap = \"soon\"", "gap: 'soon' is not a duration"),
        ("gap = 3s", ""),
        ("log = \"no\"", "log: it should be true or false"),
        ("budget = \"1/1d\"", "budget: it belongs in a table"),
        ("exempt = [\"*\"]", "exempt: '*' is not a host"),
        ("[site.example.com]", "example: a site's table is written"),
        ("site = { \"a.com\" = { budget = [200] } }", "budget: '200' is not a budget"),
        ("site = { \"a.com\" = { sign_in = \"gate\" } }", "sign_in: 'gate' is not a path"),
        ("site = { \"github.io\" = { budget = \"1/1d\" } }", "github.io: it is many sites"),
        ("site = { \"a.com\" = {}, \"A.com.\" = {} }", "a.com: a.com has two tables"),
    ] {
        let message =
            format!("{:#}", with_file(&format!("# mine\r\n\r\n{text}"), &[]).unwrap_err());
        assert!(message.starts_with(&format!("line 3: {words}")), "{message}");
    }
}

#[test]
fn a_damaged_file_is_refused_by_its_line_or_keeps_the_gap() {
    for text in mutations(&[FILE]) {
        match with_file(&text, &[]) {
            Ok(policy) => assert!(
                !policy.usual_gap(&url("unlisted.net")).is_zero() || !text.contains("2s"),
                "{text}"
            ),
            Err(error) => assert!(error.to_string().starts_with("line "), "{error:#}"),
        }
    }
}
