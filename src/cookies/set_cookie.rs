//! `Set-Cookie`, by RFC 6265 and the later rules that browsers share.

use url::Url;

use super::cookie::{self, Cookie, SESSION};
use crate::pace::{ip_of, site_name};
use crate::text::{address, date, is_under};

const LONGEST_LIFE: f64 = 400.0 * 86400.0;
const LONGEST_ATTRIBUTE: usize = 1024;
const BLANKS: [char; 2] = [' ', '\t'];

/// The cookie that a browser would store. An expired one is a deletion.
///
/// `clock_error` is how far the server's clock, by its `Date`, is ahead of `now`.
pub fn parse(header: &[u8], url: &Url, now: f64, clock_error: f64) -> Option<Cookie> {
    let header = cookie::from_wire(header);
    let mut parts = header.split(';');
    let pair = parts.next()?;
    let (name, value) = pair.split_once('=').unwrap_or(("", pair));
    let host = address::host(url);
    let mut cookie =
        Cookie::new(name.trim_matches(BLANKS), value.trim_matches(BLANKS), host.into());

    let (mut max_age, mut expires, mut domain, mut path) = (None, None, None, None);
    for attribute in parts {
        let (key, value) = attribute.split_once('=').unwrap_or((attribute, ""));
        let value = value.trim_matches(BLANKS);
        match key.trim_matches(BLANKS).to_ascii_lowercase().as_str() {
            _ if value.len() > LONGEST_ATTRIBUTE => {}
            "max-age" => max_age = whole_seconds(value).or(max_age),
            "expires" => expires = date::parse_cookie_date(value).or(expires),
            "domain" if !value.is_empty() => domain = Some(value.to_ascii_lowercase()),
            "path" => path = value.starts_with('/').then_some(value),
            "secure" => cookie.secure = true,
            "httponly" => cookie.http_only = true,
            "samesite" => cookie.set_same_site(value),
            "partitioned" => {
                cookie.partition_key = Some(format!("{}://{}", url.scheme(), site_name(host)));
            }
            _ => {}
        }
    }
    let by_date = expires.map(|date| date.as_second() as f64 - clock_error);
    let expiry = max_age.map(|age| now + age).or(by_date);
    cookie.expires = expiry.map_or(SESSION, |expiry| expiry.clamp(1.0, now + LONGEST_LIFE));
    cookie.path = path.unwrap_or_else(|| default_path(url)).into();
    if let Some(domain) = domain {
        cookie.domain = widened(domain.strip_prefix('.').unwrap_or(&domain), host)?;
    }
    let allowed = keeps_its_prefix(&cookie) && (!cookie.secure || cookie::is_trustworthy(url));
    (allowed && cookie.check().is_ok()).then_some(cookie)
}

fn whole_seconds(text: &str) -> Option<f64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    text.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn default_path(url: &Url) -> &str {
    match url.path().rsplit_once('/') {
        Some((folder, _)) if !folder.is_empty() => folder,
        _ => "/",
    }
}

/// The stored form of a `Domain` attribute, if `host` may set it.
fn widened(domain: &str, host: &str) -> Option<String> {
    if ip_of(host).is_some() || cookie::is_public_suffix(domain) {
        return (domain == host).then(|| host.into());
    }
    (is_under(host, domain) && site_name(domain) == site_name(host)).then(|| format!(".{domain}"))
}

fn keeps_its_prefix(cookie: &Cookie) -> bool {
    // Without a name, the value is what the server will take for one.
    let name = if cookie.name.is_empty() { &cookie.value } else { &cookie.name };
    let has =
        |prefix: &str| name.get(..prefix.len()).is_some_and(|p| p.eq_ignore_ascii_case(prefix));
    let secure = cookie.secure && !cookie.name.is_empty();
    let host_wide = secure && !cookie.covers_subdomains() && cookie.path == "/";
    (!has("__Secure-") || secure) && (!has("__Host-") || host_wide)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutations;

    const NOW: f64 = 1_893_456_000.0;

    fn set(url: &str, header: &str) -> Option<Cookie> {
        parse(header.as_bytes(), &url.parse().unwrap(), NOW, 0.0)
    }

    fn stored(header: &str) -> Cookie {
        set("https://www.example.com/a/b", header).unwrap()
    }

    #[test]
    fn names_and_values_go_back_as_they_came() {
        for (header, pair) in [
            (" a = b c ; Path=/", "a=b c"),
            ("a=\"b c\"", "a=\"b c\""),
            ("a=b=c==", "a=b=c=="),
            ("a=", "a="),
            ("bare", "bare"),
            ("a={\"b\":[1,2]}", "a={\"b\":[1,2]}"),
            ("a=é%20", "a=é%20"),
        ] {
            assert_eq!(stored(header).pair(), pair.as_bytes());
        }
        let latin1 = parse(b"a=caf\xe9", &"http://a.com".parse().unwrap(), NOW, 0.0);
        assert_eq!(latin1.unwrap().pair(), b"a=caf\xe9");
    }

    #[test]
    fn old_dates_are_read_and_max_age_wins() {
        for (attributes, expires) in [
            ("expires=Tue, 01 Jan 2030 00:01:00 GMT", NOW + 60.0),
            ("Expires=Tuesday, 01-Jan-30 00:01:00 GMT", NOW + 60.0),
            ("EXPIRES=Tue Jan  1 00:01:00 2030", NOW + 60.0),
            ("expires=\"Tue, 1-jan-2030 0:1:0 UTC\"", NOW + 60.0),
            ("Max-Age=5; expires=Tue, 01 Jan 2030 00:01:00 GMT", NOW + 5.0),
            ("Max-Age=5; Max-Age=soon", NOW + 5.0),
            ("Max-Age=99999999999999999999999", NOW + LONGEST_LIFE),
            ("expires=Fri, 31 Dec 9999 23:59:59 GMT", NOW + LONGEST_LIFE),
            ("expires=never", SESSION),
        ] {
            assert_eq!(stored(&format!("a=b; {attributes}")).expires, expires, "{attributes}");
        }
        for deletion in ["Max-Age=0", "Max-Age=-1", "expires=Thu, 01-Jan-1970 00:00:00 GMT"] {
            assert!(stored(&format!("a=b; {deletion}")).has_expired(NOW), "{deletion}");
        }
    }

    #[test]
    fn a_path_defaults_to_the_folder_and_matches_whole_segments() {
        assert_eq!(stored("a=b").path, "/a");
        assert_eq!(stored("a=b; Path=/x; Path=relative").path, "/a");
        let covered =
            ["/a", "/a/", "/a/z", "/ab", "/A"].map(|path| stored("a=b").covers_path(path));
        assert_eq!(covered, [true, true, true, false, false]);
    }

    #[test]
    fn a_domain_may_widen_only_to_its_own_site() {
        for (url, domain, expected) in [
            ("http://www.example.com", "", Some("www.example.com")),
            ("http://www.example.com", "Example.COM", Some(".example.com")),
            ("http://www.example.com", ".example.com", Some(".example.com")),
            ("http://www.example.com", "com", None),
            ("http://www.example.com", "other.com", None),
            ("http://example.com", "www.example.com", None),
            ("http://a.example.co.uk", "co.uk", None),
            ("http://me.github.io", "github.io", None),
            ("http://github.io", "github.io", Some("github.io")),
            ("http://127.0.0.1", "0.0.1", None),
        ] {
            let cookie = set(url, &format!("a=b; Domain={domain}"));
            assert_eq!(cookie.as_ref().map(|c| c.domain.as_str()), expected, "{url} {domain}");
        }
    }

    #[test]
    fn secure_cookies_need_a_secure_source() {
        assert!(set("http://a.com", "a=b; Secure").is_none());
        assert!(set("http://localhost", "a=b; Secure").is_some());
        assert!(set("https://a.com", "__Secure-a=b").is_none());
        assert!(set("https://a.com", "__Host-a=b; Secure; Path=/; Domain=a.com").is_none());
        assert!(set("https://a.com", "__Host-a=b; Secure; Path=/").is_some());
    }

    #[test]
    fn no_header_reaches_another_site_or_breaks_a_request() {
        for header in mutations(&[
            "a=b; Domain=.example.com; Path=/a; Max-Age=60; Secure; SameSite=None; Partitioned",
            "__Host-id=\"x\"; expires=Tuesday, 01-Jan-30 00:01:00 GMT; domain=www.example.com",
        ]) {
            if let Some(cookie) = set("https://www.example.com/a/b", &header) {
                assert_eq!(cookie.site(), "example.com", "{header:?}");
                assert!(!cookie.pair().iter().any(|byte| b";\r\n\0".contains(byte)), "{header:?}");
            }
        }
    }
}
