use super::*;
use crate::pace::moment::Moment;
use crate::testing::mutations;

/// 2030-01-01 00:00:00 UTC.
const NOW: u64 = 1_893_456_000;

fn signal(status: u16, headers: &str) -> Option<Signal> {
    let pairs = headers.split('|').filter_map(|header| header.split_once(':'));
    Signal::read(status, &Headers::new(pairs, Moment::EPOCH + Duration::from_secs(NOW)))
}

fn stated_millis(status: u16, headers: &str) -> Option<u128> {
    Some(signal(status, headers)?.stated?.as_millis())
}

#[test]
fn retry_after_is_never_rounded_down() {
    for (value, millis) in [
        ("86400", 86_400_000),
        ("0.503", 503),
        ("4.9", 4900),
        ("30s", 30_000),
        ("1500ms", 1500),
        ("2 minutes", 120_000),
        ("\"7\"", 7000),
        ("5, 2", 5000),
        ("2,5", 5000),
        ("5\n2", 5000),
        ("soon, 4", 4000),
        ("5|Retry-After: 2", 5000),
        ("30 (busy)", 30_000),
        ("1893456030", 30_000),
        ("Tue, 01 Jan 2030 00:00:09 GMT, 4, Tue, 01 Jan 2030 00:00:02 GMT", 9000),
    ] {
        assert_eq!(stated_millis(429, &format!("retry-AFTER: {value}")), Some(millis), "{value}");
    }
}

#[test]
fn an_unusable_retry_after_leaves_a_bare_429() {
    for value in ["0", "-1", "soon", "", "NaN", "Mon, 01 Jan 2001 00:00:00 GMT"] {
        let header = format!("Retry-After: {value}");
        assert_eq!(signal(429, &header), signal(429, ""), "{value}");
        assert_eq!(signal(403, &header), None, "{value}");
    }
}

#[test]
fn a_huge_retry_after_does_not_overflow() {
    let month = 31 * 86_400_000;
    assert!(stated_millis(429, "Retry-After: 1000000000").unwrap() > month);
    assert!(stated_millis(429, "Retry-After: 99999999999999999999").unwrap() > month);
    assert!(stated_millis(429, "Retry-After: Fri, 31 Dec 9999 23:59:59 GMT").unwrap() > month);
}

#[test]
fn dates_are_measured_against_the_servers_clock() {
    for (date, retry_after) in [
        ("Tue, 01 Jan 2030 01:00:00 GMT", "Tue, 01 Jan 2030 01:00:30 GMT"),
        ("Mon, 31 Dec 2029 23:00:00 GMT", "Monday, 31-Dec-29 23:00:30 GMT"),
        ("Mon, 31 Dec 2029 23:00:00 GMT", "Mon Dec 31 23:00:30 2029"),
        ("Tue, 01 Jan 2030 01:00:00 GMT", "Tue, 01 Jan 2030 03:00:30 +0200"),
        ("Tue, 01 Jan 2030 01:00:00 UTC", "2030-01-01T01:00:30Z"),
        ("not a date", "Tue, 01 Jan 2030 00:00:30 GMT"),
    ] {
        let headers = format!("Retry-After: {retry_after}|Date: {date}");
        assert_eq!(stated_millis(503, &headers), Some(30_000), "{headers}");
    }
}

#[test]
fn a_spent_quota_pauses_until_its_reset_whatever_the_status() {
    for headers in [
        r#"RateLimit: "default";r=0;t=30"#,
        r#"RateLimit: "day";r=9;t=900, "burst"; t=30; r=0"#,
        r#"RateLimit: "a";r=0;t=5|RateLimit: "b";r=0;t=30"#,
        "RateLimit: limit=100, remaining=0, reset=30",
        "RateLimit: reset=30,remaining=0",
        "RateLimit: limit=100; remaining=0; reset=30",
        "RateLimit-Remaining: 0|RateLimit-Reset: 30",
        "X-RateLimit-Remaining: 0|X-RateLimit-Reset: 1893456030",
        "x-ratelimit-remaining: 0.0|x-ratelimit-reset: 30",
        "x-rate-limit-remaining: 0|x-rate-limit-reset: 1893456030000",
        "X-RateLimit-Remaining: 0|X-RateLimit-Reset: 2030-01-01T00:00:30.000000Z",
        "X-RateLimit-Remaining: 0|X-RateLimit-Reset: Tue, 01 Jan 2030 00:00:30 GMT",
        "X-RateLimit-Remaining: 0|X-RateLimit-Reset-After: 30.000",
        "X-RateLimit-Remaining: -3|X-RateLimit-Reset: 30",
        "X-RateLimit-Remaining: 0, 900|X-RateLimit-Reset: 30, 86400",
        "x-ratelimit-remaining-tokens: 0|x-ratelimit-reset-tokens: 0m30s",
        "X-RateLimit-Remaining: 0|X-RateLimit-Reset: 1893452430|Date: Mon, 31 Dec 2029 23:00:00 GMT",
    ] {
        for status in [200, 403, 429] {
            assert_eq!(stated_millis(status, headers), Some(30_000), "{headers}");
            assert_eq!(signal(status, headers).unwrap().raises_interval, status == 429);
        }
    }
    let discord = "X-RateLimit-Remaining: 0|X-RateLimit-Reset-After: 1.337";
    assert_eq!(stated_millis(200, discord), Some(1337));
}

#[test]
fn a_404_that_spends_a_quota_is_no_block() {
    let is_block = |status| signal(status, "RateLimit: r=0;t=9").unwrap().cause.is_block();
    assert_eq!([200, 404, 403, 429].map(is_block), [false, false, true, true]);
}

#[test]
fn a_quota_with_room_asks_for_nothing() {
    for headers in [
        r#"RateLimit: "default";r=1;t=30"#,
        r#"RateLimit-Policy: "default";q=0;w=30"#,
        "X-RateLimit-Remaining: 10|X-RateLimit-Reset: 30",
        // -1 is how servers say that there is no limit.
        "X-RateLimit-Remaining: -1|X-RateLimit-Reset: 30",
        "X-RateLimit-Remaining: 0",
    ] {
        assert_eq!(signal(200, headers), None, "{headers}");
    }
}

#[test]
fn retry_after_wins_over_a_quota_unless_it_is_a_polling_hint() {
    let both = "Retry-After: 5|RateLimit: \"a\";r=0;t=30";
    assert_eq!(stated_millis(429, both), Some(5000));
    assert_eq!(stated_millis(200, both), Some(30_000));
    assert_eq!(signal(202, "Retry-After: 5"), None);
}

#[test]
fn only_a_refusal_raises_the_interval() {
    let raises = |status, headers| signal(status, headers).map(|signal| signal.raises_interval);
    assert_eq!(raises(500, "Retry-After: 5"), Some(true));
    assert_eq!(raises(503, ""), Some(true));
    assert_eq!(raises(403, "CF-Mitigated: Challenge"), Some(true));
    assert_eq!(raises(302, "Retry-After: 5"), Some(false));
    assert_eq!(raises(403, ""), None);
}

#[test]
fn a_429_is_a_block_whatever_its_headers_say() {
    for headers in mutations(&[
        "Retry-After: Tue, 01 Jan 2030 00:00:09 GMT|Date: Monday, 31-Dec-29 23:00:30 GMT",
        "RateLimit: \"a\";r=0;t=30, limit=1, remaining=0, reset=1893456030",
        "X-RateLimit-Remaining: 0, 1|X-RateLimit-Reset: 2030-01-01T00:00:30Z, 1m3s",
    ]) {
        let signal = signal(429, &headers).unwrap();
        assert!(signal.raises_interval && signal.stated != Some(Duration::ZERO), "{headers:?}");
    }
}

#[test]
fn vendors_signals_are_blocks() {
    for (status, headers, trigger, seconds) in [
        (202, "x-amzn-waf-action: challenge", Trigger::Challenge, None),
        (405, "X-Amzn-Waf-Action: captcha", Trigger::Challenge, None),
        (430, "", Trigger::Status, None),
        (999, "", Trigger::Status, None),
        (429, "x-ratelimit-after: 40", Trigger::RetryAfter, Some(40)),
        (200, "Retry-After: 40|X-Database-Lag: 7", Trigger::RetryAfter, Some(40)),
        (429, DAILY_LIMIT, Trigger::Quota, Some(4000)),
    ] {
        let Signal { cause, stated, .. } = signal(status, headers).unwrap();
        assert!(cause.is_block(), "{status} {headers}");
        assert_eq!((cause.trigger, stated), (trigger, seconds.map(Duration::from_secs)));
    }
}

const DAILY_LIMIT: &str = "x-rate-limit-remaining: 9|x-rate-limit-reset: 1893456900|\
    x-user-limit-24hour-remaining: 0|x-user-limit-24hour-reset: 1893460000";

#[test]
fn a_quota_that_is_absent_old_or_of_another_kind_asks_for_nothing() {
    for (status, headers) in [
        (401, "X-RateLimit-Limit: 0|X-RateLimit-Remaining: 0|X-RateLimit-Reset: 3600"),
        (403, "RateLimit: limit=0, remaining=0, reset=3600"),
        (200, "Age: 7200|X-RateLimit-Remaining: 0|X-RateLimit-Reset: 3000"),
        (200, DAILY_LIMIT),
        (200, "x-ratelimit-after: 40"),
    ] {
        assert_eq!(signal(status, headers), None, "{headers}");
    }
    assert_eq!(stated_millis(200, "Age: 10|RateLimit: r=0;t=30"), Some(20_000));
}
