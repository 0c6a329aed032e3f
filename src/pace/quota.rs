//! Quota headers, in the spellings that servers use.

use std::collections::BTreeSet;
use std::time::Duration;

use super::headers::Headers;
use crate::text::duration;

/// The time until every quota with nothing remaining has been reset. A limit of some other
/// name, such as `X-User-Limit-24Hour`, may be on one kind of request, and counts only in a block.
pub fn spent_until(headers: &Headers, is_block: bool) -> Option<Duration> {
    let is_counter =
        |name: &&str| name.contains("remaining") && (is_block || name.contains("ratelimit"));
    let counters: BTreeSet<_> = headers.names().filter(is_counter).collect();
    let pairs = counters.into_iter().filter_map(|name| header_pair(headers, name));
    pairs.chain(policies(headers)).chain(dictionary(headers)).max()
}

fn is_spent(remaining: &str) -> bool {
    let count = remaining.split(';').next().unwrap_or_default().trim().trim_matches('"');
    // Some servers count on below zero, and a fraction of a request is not a request.
    let overdrawn = count.strip_prefix('-').and_then(duration::number).is_some_and(|n| n != 1.0);
    overdrawn || duration::number(count).is_some_and(|count| count < 1.0)
}

/// `RateLimit-Remaining: 0` with `RateLimit-Reset`. A prefix or suffix, as in
/// `X-RateLimit-Remaining-Tokens`, is shared by the two.
fn header_pair(headers: &Headers, remaining: &str) -> Option<Duration> {
    let counts: Vec<bool> = headers.items(remaining).map(is_spent).collect();
    // A limit of zero says that this caller has no quota at all, and waiting won't give it one.
    let has_no_quota = headers.items(&remaining.replace("remaining", "limit")).eq(["0"]);
    if has_no_quota || !counts.contains(&true) {
        return None;
    }
    let reset = |name: &str| {
        let resets: Vec<_> = headers.items(name).collect();
        // Lists of the same length describe several windows, position by position.
        let applies = |index: usize| resets.len() != counts.len() || counts[index];
        let spent = resets.iter().enumerate().filter(|(index, _)| applies(*index));
        spent.filter_map(|(_, reset)| headers.pause(reset)).max()
    };
    let names = ["reset-after", "reset"].map(|word| remaining.replace("remaining", word));
    names.iter().filter_map(|name| reset(name)).max()
}

/// `RateLimit: "default";r=0;t=30, "daily";r=5;t=900`
fn policies(headers: &Headers) -> Option<Duration> {
    headers.items("ratelimit").filter_map(|policy| parameters(headers, policy.split(';'))).max()
}

/// `RateLimit: limit=100, remaining=0, reset=30`
fn dictionary(headers: &Headers) -> Option<Duration> {
    parameters(headers, headers.items("ratelimit").filter(|item| !item.contains(';')))
}

fn parameters<'a>(headers: &Headers, pairs: impl Iterator<Item = &'a str>) -> Option<Duration> {
    let (mut spent, mut reset) = (false, None);
    for (key, value) in pairs.filter_map(|pair| pair.split_once('=')) {
        match key.trim() {
            "r" | "a" | "remaining" => spent |= is_spent(value),
            "t" | "w" | "reset" => reset = reset.max(headers.pause(value.trim())),
            "limit" if value.trim() == "0" => return None,
            _ => {}
        }
    }
    reset.filter(|_| spent)
}
