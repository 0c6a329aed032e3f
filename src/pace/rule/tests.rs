use super::*;
use crate::pace::{Trigger, parse_url};

const CAUSE: Cause = Cause { status: 429, trigger: Trigger::Status };
const REFUSAL: Cause = Cause { status: 403, trigger: Trigger::Refusal };
const WINDOW: Window = Window { min: seconds(3), max: seconds(9) };
const DAY: u64 = 24 * 3600;

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn at(second: u64) -> Moment {
    Moment::EPOCH + seconds(1_000_000 + second)
}

fn blank() -> Rule {
    Rule::new(Origin::of(&parse_url("example.com").unwrap()))
}

fn signal(stated: Option<u64>) -> Signal {
    Signal { cause: CAUSE, stated: stated.map(seconds), raises_interval: true }
}

/// The whole seconds that are left of the pause.
fn pause(rule: &Rule, second: u64) -> u64 {
    rule.deadline(at(second)).map_or(0, |deadline| (deadline.until - at(second)).as_secs())
}

/// Takes in a blocked load, and gives the pause.
fn block(rule: &mut Rule, stated: Option<u64>, second: u64) -> u64 {
    rule.raise(signal(stated), Some(WINDOW), true, at(second));
    pause(rule, second)
}

fn refuse(rule: &mut Rule, second: u64) -> u64 {
    rule.refuse(REFUSAL, WINDOW, at(second));
    pause(rule, second)
}

#[test]
fn a_deadline_is_anchored_to_its_response_and_never_shortened() {
    let mut rule = blank();
    block(&mut rule, Some(9), 5);
    block(&mut rule, Some(1), 6);
    assert_eq!(rule.deadline(at(7)).unwrap().until, at(14) + MARGIN);
    assert_eq!(rule.deadline(at(15)), None);
}

#[test]
fn a_deadline_is_at_most_31_days_ahead() {
    assert_eq!(block(&mut blank(), Some(1 << 31), 0), 31 * DAY);
}

#[test]
fn the_interval_doubles_once_per_deadline_up_to_30_seconds() {
    let mut rule = blank();
    let intervals = [0, 1, 100, 200, 300].map(|second| {
        block(&mut rule, Some(5), second);
        rule.interval(at(second)).as_secs()
    });
    assert_eq!(intervals, [6, 6, 12, 24, 30]);
}

#[test]
fn the_interval_halves_every_30_minutes_until_the_rule_is_spent() {
    let mut rule = blank();
    rule.raise(signal(Some(1)), Some(Window::default()), true, at(0));
    let millis = [1799, 1800, 3600, 5400].map(|second| rule.interval(at(second)).as_millis());
    assert_eq!(millis, [1000, 500, 250, 0]);
    assert!(!rule.is_spent(at(5399)) && rule.is_spent(at(5400)));
}

#[test]
fn a_bare_block_pauses_for_at_least_5_seconds() {
    let mut rule = blank();
    rule.raise(signal(None), Some(Window::default()), true, at(0));
    assert_eq!(pause(&rule, 0), 5);
}

#[test]
fn bare_blocks_in_a_row_double_the_pause_up_to_4_hours() {
    let mut rule = blank();
    let pauses: Vec<_> = (0..14).map(|count| block(&mut rule, None, count * 15_000)).collect();
    assert_eq!(pauses[..5], [6, 12, 24, 48, 96]);
    assert_eq!(pauses[11..], [12_288, 14_400, 14_400]);
}

#[test]
fn blocks_under_a_deadline_are_one_offence() {
    let mut rule = blank();
    assert_eq!([0, 1, 2, 20].map(|second| block(&mut rule, None, second)), [6, 6, 6, 12]);
}

#[test]
fn a_success_or_a_day_ends_a_run_and_an_error_or_an_asset_does_not() {
    let next_pause = |answer: Option<(bool, bool)>, second| {
        let mut rule = blank();
        (0..6).for_each(|count| _ = block(&mut rule, None, count * 1000));
        answer.inspect(|(is_success, is_load)| rule.answer(*is_success, *is_load));
        block(&mut rule, None, 5000 + second)
    };
    assert_eq!([next_pause(None, DAY - 1), next_pause(None, DAY)], [384, 6]);
    let answers = [(true, true), (false, true), (true, false)];
    assert_eq!(answers.map(|answer| next_pause(Some(answer), DAY / 2)), [6, 384, 384]);
}

#[test]
fn a_pages_own_success_ends_a_run_of_its_own_blocks() {
    let mut rule = blank();
    rule.raise(signal(None), Some(WINDOW), false, at(0));
    rule.answer(true, false);
    assert_eq!(rule.run(at(1)), None);
}

#[test]
fn the_third_refusal_in_a_row_pauses_and_each_later_one_doubles() {
    let mut rule = blank();
    assert_eq!([0, 10].map(|second| refuse(&mut rule, second)), [0, 0]);
    rule.answer(false, true);
    assert_eq!(
        [20, 30, 40, 50, 70, 100].map(|second| refuse(&mut rule, second)),
        [0, 0, 6, 12, 24, 48]
    );
    assert!(rule.interval(at(100)).is_zero());
}

#[test]
fn signing_in_ends_the_pause_of_refusals_and_no_other() {
    let (mut refused, mut blocked) = (blank(), blank());
    (0..3).for_each(|_| _ = refuse(&mut refused, 0));
    block(&mut refused, Some(2), 0);
    block(&mut blocked, None, 0);
    refused.end_refusals();
    blocked.end_refusals();
    assert_eq!([pause(&refused, 0), pause(&blocked, 0)], [2, 6]);
    assert_eq!([refuse(&mut refused, 100), block(&mut blocked, None, 100)], [0, 12]);
}

#[test]
fn nothing_is_inferred_for_an_exempt_host() {
    let mut rule = blank();
    rule.raise(signal(None), None, true, at(0));
    assert!(rule.is_spent(at(0)));
    rule.raise(signal(Some(2)), None, true, at(0));
    assert_eq!(pause(&rule, 0), 2);
    assert!(rule.is_spent(at(3)));
}
