//! Cookie files from other tools: storage state, browser extensions' JSON, and `cookies.txt`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::cookie::{Cookie, SESSION, merge, unix_now};
use super::fields::{domain, expiry, path};
use super::netscape;
use super::storage::OriginStorage;
use crate::text::{date, input};

/// What a file held. One bad entry costs no other.
#[derive(Default)]
pub struct Import {
    pub cookies: Vec<Cookie>,
    pub origins: Vec<OriginStorage>,
    /// Where each bad entry is, and what is wrong with it.
    pub refused: Vec<String>,
    pub expired: usize,
}

impl Import {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&input::text(path)?)
            .with_context(|| format!("cannot import {}", input::name(path)))
    }

    fn parse(text: &str) -> Result<Self> {
        let mut import = Self::default();
        if !text.trim_start().starts_with(['{', '[']) || text.trim_start().starts_with("[::") {
            for (number, cookie) in netscape::parse(text) {
                import.take(cookie, || format!("line {number}"));
            }
            // An export has two lines for an HttpOnly cookie.
            merge(&mut import.cookies, &[]);
            return Ok(import);
        }
        let mut document: Value = serde_json::from_str(text).context("it is not valid JSON")?;
        if let Some(Value::Array(origins)) = document.get_mut("origins").map(Value::take) {
            import.origins = OriginStorage::all_of(&origins);
        }
        let Some(entries) = document.get("cookies").unwrap_or(&document).as_array() else {
            bail!("it holds no list of cookies");
        };
        for (number, entry) in (1..).zip(entries) {
            import.take(from_json(entry), || format!("cookie {number}"));
        }
        Ok(import)
    }

    fn take(&mut self, cookie: Result<Cookie>, place: impl Fn() -> String) {
        let checked = cookie.and_then(|cookie| {
            let undecodable = [&cookie.name, &cookie.value].iter().any(|t| t.contains('\u{fffd}'));
            ensure!(!undecodable, "it is not UTF-8");
            cookie.check().map(|()| cookie)
        });
        match checked {
            Ok(cookie) if cookie.has_expired(unix_now()) => self.expired += 1,
            Ok(cookie) => self.cookies.push(cookie),
            Err(problem) => self.refused.push(format!("{}: {problem}", place())),
        }
    }
}

fn from_json(entry: &Value) -> Result<Cookie> {
    let field = |names: &[&str]| names.iter().map(|name| &entry[name]).find(|v| !v.is_null());
    let text = |name: &str| match &entry[name] {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let flag = |name: &str| match &entry[name] {
        Value::String(text) => Some(text.eq_ignore_ascii_case("true")),
        other => other.as_bool().or(other.as_u64().map(|number| number != 0)),
    };

    let from_url = || Some(url::Url::parse(&text("url")?).ok()?.host_str()?.to_owned());
    let host = text("domain").or_else(from_url).context("it has no domain")?;
    let domain = domain(&host, flag("hostOnly").map(|host_only| !host_only))?;
    let name = text("name").context("it has no name")?;
    let value = text("value")
        .or(entry["value"].is_null().then(String::new))
        .context("its value is not text")?;
    let expires = match field(&["expires", "expirationDate", "expiry"]) {
        Some(stated) if flag("session") != Some(true) => json_expiry(stated)?,
        _ => SESSION,
    };
    let partition = &entry["partitionKey"];
    let mut cookie = Cookie {
        path: path(&text("path").unwrap_or_default()),
        expires,
        http_only: flag("httpOnly").unwrap_or(false),
        secure: flag("secure").unwrap_or(false),
        partition_key: partition.as_str().or(partition["topLevelSite"].as_str()).map(Into::into),
        ..Cookie::new(&name, &value, domain)
    };
    if flag("sameSiteUnspecified") != Some(true) {
        cookie.set_same_site(&text("sameSite").unwrap_or_default());
    }
    Ok(cookie)
}

fn json_expiry(stated: &Value) -> Result<f64> {
    let text = stated.as_str().map(str::trim);
    if text.is_some_and(|text| text.is_empty() || text.eq_ignore_ascii_case("session")) {
        return Ok(SESSION);
    }
    let number = stated.as_f64().or_else(|| text?.parse().ok());
    let seconds = number.or_else(|| Some(date::parse(text?)?.as_second() as f64));
    seconds.map(expiry).context("its expiry is neither a number nor a date")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutations;

    const TXT: &str = "#HttpOnly_.example.com\tTRUE\t/\tTRUE\t4102444800.5\tsid\tabc\r\n\
        example.com\tfalse\t/a\tfalse\t0\tempty\t\r\n\r\n# comment\r\n\
        Example.com\tFALSE\t/\tFALSE\t\tcut\r\n\
        example.com  FALSE  /  FALSE  0  pasted  a b";
    const JSON: &str = r#"[
        {"name": "a", "value": "1", "domain": "example.com", "hostOnly": false,
         "expirationDate": 4102444800.5, "sameSite": "no_restriction", "secure": true},
        {"name": "b", "value": "2", "domain": ".example.com", "hostOnly": true, "sameSite": "unspecified"},
        {"name": "c", "value": "3", "domain": ".example.com", "sameSite": null, "expiry": 4102444800000},
        {"name": "d", "value": "4", "domain": "example.com", "sameSite": "lax", "session": true}
    ]"#;

    fn summary(text: &str) -> Vec<String> {
        let import = Import::parse(text).unwrap();
        assert_eq!(import.refused, [""; 0]);
        let line = |c: &Cookie| {
            format!("{}={} {}{} {} {:?}", c.name, c.value, c.domain, c.path, c.expires, c.same_site)
        };
        import.cookies.iter().map(line).collect()
    }

    #[test]
    fn cookies_txt_is_read_as_people_save_it() {
        let expected = [
            "sid=abc .example.com/ 4102444800.5 Lax",
            "empty= example.com/a -1 Lax",
            "cut= example.com/ -1 Lax",
            "pasted=a b example.com/ -1 Lax",
        ];
        assert_eq!(summary(&format!("\u{feff}{TXT}")), expected);
        assert!(Import::parse(TXT).unwrap().cookies[0].http_only);
    }

    #[test]
    fn extensions_json_keeps_unspecified_apart_from_none() {
        let expected = [
            "a=1 .example.com/ 4102444800.5 None",
            "b=2 example.com/ -1 Lax",
            "c=3 .example.com/ 4102444800 Lax",
            "d=4 example.com/ -1 Lax",
        ];
        assert_eq!(summary(JSON), expected);
    }

    #[test]
    fn a_bad_entry_is_named_and_costs_no_other() {
        let text = "a.com\tFALSE\t/\tFALSE\t0\ta\t1\nsecret\n.com\tTRUE\t/\tFALSE\t0\tb\t2\n\
            a.com\tFALSE\t/\tFALSE\t5\told\t3\na.com\tFALSE\t/\tFALSE\t0\tc\t4";
        let import = Import::parse(text).unwrap();
        assert_eq!((import.cookies.len(), import.expired), (2, 1));
        let expected = [
            "line 2: it has 1 of the 7 fields that tabs should separate",
            "line 3: its domain is a public suffix",
        ];
        assert_eq!(import.refused, expected);
    }

    #[test]
    fn a_name_or_a_value_that_a_line_break_has_cut_is_no_cookie() {
        let start = "a.com\tFALSE\t/\tFALSE\t0";
        let text = format!("{start}\tsess\nion\t1\n{start}\tempty\n{start}\tid\t{:050}\ndef\n", 1);
        let import = Import::parse(&text).unwrap();
        assert_eq!(import.cookies.iter().map(|it| &it.name).collect::<Vec<_>>(), ["empty"]);
        assert_eq!(import.refused[0], "line 1: its name holds a line break");
        assert_eq!(import.refused[2], "line 4: its value holds a line break");
    }

    #[test]
    fn whatever_imports_survives_an_export() {
        for text in mutations(&[TXT, JSON]) {
            let Ok(import) = Import::parse(&text) else { continue };
            let stored = serde_json::to_string(&import.cookies).unwrap();
            let again = Import::parse(&stored).unwrap();
            assert_eq!(again.cookies.len(), import.cookies.len(), "{text:?}");
            assert_eq!(
                serde_json::from_str::<Vec<Cookie>>(&stored).unwrap().len(),
                again.cookies.len()
            );
        }
    }
}
