//! Lengths of time, such as `500ms`, `4.9` or `1m30s`.

use std::time::Duration;

use anyhow::{Context, Result};

/// Longer durations are read as this, so that adding one to a clock can't overflow.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// Reads a duration. A bare number is seconds, and fractions are never rounded down.
pub fn parse(text: &str) -> Result<Duration> {
    let micros = seconds(text.trim()).map(|seconds| (seconds * 1e6 - 1e-3).ceil());
    let micros = micros.with_context(|| {
        format!("'{}' is not a duration such as 500ms, 30s, 10m or 2h", super::excerpt(text))
    })?;
    Ok(Duration::from_micros(micros as u64).min(LONGEST))
}

fn seconds(text: &str) -> Option<f64> {
    if let Some(bare) = number(text) {
        return Some(bare);
    }
    let mut total = 0.0;
    let mut rest = text;
    loop {
        let (amount, tail) = rest.split_at(rest.find(char::is_alphabetic)?);
        let unit_end = tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len());
        total += number(amount.trim())? * unit_seconds(&tail[..unit_end].to_lowercase())?;
        rest = &tail[unit_end..];
        if rest.is_empty() {
            return Some(total);
        }
    }
}

/// A number that isn't negative, infinite or NaN, which `f64` alone would accept.
pub fn number(text: &str) -> Option<f64> {
    let numeric = text.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == '+');
    text.parse().ok().filter(|_| numeric && text.contains(|c: char| c.is_ascii_digit()))
}

fn unit_seconds(unit: &str) -> Option<f64> {
    Some(match unit {
        "ms" | "msec" | "millisecond" | "milliseconds" => 0.001,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86400.0,
        _ => return None,
    })
}

/// Writes a duration at the precision that a person wants for its size.
pub fn show(duration: Duration) -> String {
    let millis = duration.as_micros().div_ceil(1000);
    let seconds = (millis + 500) / 1000;
    let pair = |large, large_unit, small, small_unit| match small {
        0 => format!("{large}{large_unit}"),
        _ => format!("{large}{large_unit}{small}{small_unit}"),
    };
    match (millis, seconds) {
        (..1000, _) => format!("{millis}ms"),
        (_, ..60) => format!("{}s", ((millis + 50) / 100) as f64 / 10.0),
        (_, ..3600) => pair(seconds / 60, "m", seconds % 60, "s"),
        (_, ..86400) => pair(seconds / 3600, "h", seconds / 60 % 60, "m"),
        _ => pair(seconds / 86400, "d", seconds / 3600 % 24, "h"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutations;

    #[test]
    fn reads_units_fractions_and_sums() {
        for (text, millis) in [
            ("500ms", 500),
            ("30", 30_000),
            (" 0.503 ", 503),
            ("4.9", 4900),
            (".5s", 500),
            ("10m", 600_000),
            ("2H", 7_200_000),
            ("1m30s", 90_000),
            ("2 minutes", 120_000),
            ("1e3", 1_000_000),
            ("0", 0),
        ] {
            assert_eq!(parse(text).unwrap(), Duration::from_millis(millis), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_duration() {
        for text in ["", "-1", "soon", "s", "5x", "NaN", "inf", "+inf", "1m30", "1,5", "1..2"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn shows_two_units_at_most() {
        let shown = [250, 3000, 4250, 599_900, 90_000, 86_400_000].map(Duration::from_millis);
        assert_eq!(shown.map(show), ["250ms", "3s", "4.3s", "10m", "1m30s", "1d"]);
    }

    #[test]
    fn whatever_parses_is_bounded_and_shows_as_a_duration() {
        for text in mutations(&["500ms", "1m30s", "99999999999999999999", "0.5 h", "1e308"]) {
            if let Ok(duration) = parse(&text) {
                assert!(duration <= LONGEST, "{text:?}");
                assert!(parse(&show(duration)).is_ok(), "{text:?}");
            }
        }
    }
}
