//! Dates in headers and cookies.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::tz::Offset;

/// Reads an HTTP date, standard or as servers bend it, or ISO 8601. Without a zone it is UTC.
pub fn parse(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    let with_offset = || DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text).ok();
    let iso_in_utc = || {
        let civil: DateTime = text.trim_end_matches(" UTC").parse().ok()?;
        Offset::UTC.to_timestamp(civil).ok().filter(|_| text.contains('-'))
    };
    let standard = httpdate::parse_http_date(text).ok().and_then(|time| time.try_into().ok());
    let other = || text.parse().ok().or_else(with_offset).or_else(|| parse_cookie_date(text));
    standard.or_else(other).or_else(iso_in_utc)
}

/// The forgiving algorithm of RFC 6265, section 5.1.1.
pub fn parse_cookie_date(text: &str) -> Option<Timestamp> {
    let (mut time, mut day, mut month, mut year) = (None, None, None, None);
    for token in text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != ':') {
        let _taken = fill(&mut time, || time_of_day(token))
            || fill(&mut day, || leading_number(token, 1..=2))
            || fill(&mut month, || month_number(token))
            || fill(&mut year, || leading_number(token, 2..=4));
    }
    let year = match year? {
        year @ ..70 => year + 2000,
        year @ 70..100 => year + 1900,
        100..=1600 => return None,
        year => year,
    };
    let [hour, minute, second] = time?;
    let civil = DateTime::new(year, month?, day? as i8, hour, minute, second, 0).ok()?;
    // The last hours of the year 9999, a popular "never", are past the largest timestamp.
    Some(Offset::UTC.to_timestamp(civil).unwrap_or(Timestamp::MAX))
}

fn fill<T>(field: &mut Option<T>, read: impl FnOnce() -> Option<T>) -> bool {
    field.is_none() && {
        *field = read();
        field.is_some()
    }
}

fn leading_number(token: &str, digits: std::ops::RangeInclusive<usize>) -> Option<i16> {
    let length = token.bytes().take_while(u8::is_ascii_digit).count();
    token[..length].parse().ok().filter(|_| digits.contains(&length))
}

fn time_of_day(token: &str) -> Option<[i8; 3]> {
    let mut fields = token.splitn(3, ':').map(|field| Some(leading_number(field, 1..=2)? as i8));
    Some([fields.next()??, fields.next()??, fields.next()??])
}

fn month_number(token: &str) -> Option<i8> {
    let months = "jan feb mar apr may jun jul aug sep oct nov dec".split(' ');
    let name = token.get(..3)?;
    months.zip(1..).find(|(month, _)| name.eq_ignore_ascii_case(month)).map(|(_, number)| number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_names_the_same_instant() {
        for text in [
            "Sun, 06 Nov 1994 08:49:37 GMT",
            "Sunday, 06-Nov-94 08:49:37 GMT",
            "Sun Nov  6 08:49:37 1994",
            "Sun, 06 Nov 1994 08:49:37 UTC",
            "Sun, 06 Nov 1994 08:49:37 +0000",
            "Sun, 06 Nov 1994 10:49:37 +0200",
            "Mon, 6 november 1994 8:49:37",
            "1994-11-06T08:49:37Z",
            "1994-11-06T09:49:37.000+01:00",
            "1994-11-06T08:49:37",
            "1994-11-06 08:49:37 UTC",
        ] {
            assert_eq!(parse(text).map(Timestamp::as_second), Some(784_111_777), "{text}");
        }
    }

    #[test]
    fn impossible_dates_and_numbers_are_no_dates() {
        for text in ["31 Feb 2030 00:00:00", "1 Jan 2030 25:00:00", "1 Jan 2030", "20300101", ""] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn the_end_of_time_is_a_date() {
        assert!(parse_cookie_date("Fri, 31 Dec 9999 23:59:59 GMT").is_some());
    }
}
