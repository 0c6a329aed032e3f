//! The headers of a response that bear on pacing, and the times that they state.

use std::time::Duration;

use super::moment::Moment;
use crate::text::{date, duration};

/// A number this large is a Unix time (September 2001 or later), not a count of seconds.
const EPOCH_SECONDS: f64 = 1e9;
const YEAR: Duration = Duration::from_secs(365 * 86400);

pub struct Headers {
    /// Lower case. `rate-limit` is spelled `ratelimit`, and there is no `x-` in front of it.
    fields: Vec<(String, String)>,
    /// The server's idea of the present, so that a wrong clock on either side cancels out.
    present: Moment,
    pub has_location: bool,
}

impl Headers {
    pub fn new<N: AsRef<str>, V: AsRef<[u8]>>(
        headers: impl IntoIterator<Item = (N, V)>,
        now: Moment,
    ) -> Self {
        let mut fields = Vec::new();
        let (mut stated_date, mut has_location) = (None, false);
        for (name, value) in headers {
            let (name, value) = (name.as_ref(), || String::from_utf8_lossy(value.as_ref()));
            has_location |= name.eq_ignore_ascii_case("location");
            if name.eq_ignore_ascii_case("date") {
                stated_date = Some(value().into_owned());
            } else if bears_on_pacing(name) {
                let name = name.to_ascii_lowercase();
                let name = name.trim_start_matches("x-").replace("rate-limit", "ratelimit");
                // Chromium joins the values of a repeated header with line feeds.
                fields
                    .extend(value().lines().map(|line| (name.clone(), line.trim().to_lowercase())));
            }
        }
        let present =
            stated_date.filter(|_| !fields.is_empty()).and_then(|text| date::parse(&text));
        Self { fields, present: present.map_or(now, Moment::from), has_location }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|(name, _)| name.as_str())
    }

    /// The comma-separated items of every header of this name. A date's own comma doesn't split it.
    pub fn items(&self, name: &str) -> impl Iterator<Item = &str> {
        let values = self.fields.iter().filter(move |(field, _)| field == name);
        values
            .flat_map(|(_, value)| value.split(','))
            .map(str::trim)
            .filter(|item| !is_weekday(item))
    }

    pub fn age(&self) -> Duration {
        Duration::from_secs(self.items("age").find_map(|age| age.parse().ok()).unwrap_or(0))
    }

    /// The pause in `Retry-After`, or in a header that is written like it.
    pub fn retry_after(&self, name: &str) -> Option<Duration> {
        // A number that would be a Unix time of years ago is the count of seconds that it claims to be.
        let as_seconds = |item: &str| {
            let is_ancient = self.present - unix_time(duration::number(item)?)? > YEAR;
            duration::parse(item).ok().filter(|_| is_ancient)
        };
        self.items(name).filter_map(|item| self.pause(item).or_else(|| as_seconds(item))).max()
    }

    /// How far off a stated time is: a duration, a Unix time or a date. `None` unless it is ahead.
    pub fn pause(&self, text: &str) -> Option<Duration> {
        let text = text.trim_matches('"');
        let until = |instant: Moment| instant - self.present;
        let pause = match duration::number(text).and_then(unix_time) {
            Some(instant) => until(instant),
            None => match date::parse(text) {
                Some(date) => until(date.into()),
                // Parameters and comments, as in `30;policy=a` or `30 (busy)`, don't void the time.
                None => duration::parse(text.split([';', '(']).next()?).ok()?,
            },
        };
        (!pause.is_zero()).then_some(pause)
    }
}

fn bears_on_pacing(name: &str) -> bool {
    ["retry-after", "age", "cf-mitigated", "x-amzn-waf-action", "x-database-lag"]
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
        || name.as_bytes().windows(5).any(|part| part.eq_ignore_ascii_case(b"limit"))
}

fn is_weekday(item: &str) -> bool {
    let days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
    item.chars().all(char::is_alphabetic) && days.iter().any(|day| item.starts_with(day))
}

/// Reads seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size.
fn unix_time(number: f64) -> Option<Moment> {
    let seconds = [1.0, 1e3, 1e6, 1e9].map(|per_second| number / per_second);
    let seconds = seconds.into_iter().find(|seconds| (EPOCH_SECONDS..1e10).contains(seconds))?;
    Some(Moment::EPOCH + Duration::from_micros((seconds * 1e6).round() as u64))
}
