//! Passwords from a `.netrc` file.

use std::path::Path;

use anyhow::{Context, Result};
use url::Url;

use crate::pace::parse_host;
use crate::text::{address, input};

#[derive(Default)]
pub struct Netrc(Vec<Account>);

#[derive(Default)]
struct Account {
    /// `None` for the `default` entry.
    host: Option<String>,
    login: String,
    password: String,
}

impl Netrc {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&input::text(path)?).with_context(|| input::name(path))
    }

    fn parse(text: &str) -> Result<Self> {
        let mut accounts: Vec<Account> = Vec::new();
        let (mut keyword, mut is_in_macro) = (None::<String>, false);
        for (number, mut line) in input::numbered_lines(text) {
            is_in_macro &= !line.trim().is_empty();
            // A password may start with `#`.
            let is_over = |line: &str, wants_value: bool| {
                line.trim().is_empty() || (!wants_value && line.trim_start().starts_with('#'))
            };
            while !is_in_macro && !is_over(line, keyword.is_some()) {
                let word;
                (word, line) = first_word(line.trim_start())
                    .with_context(|| format!("line {number}: a quote is not closed"))?;
                match (keyword.take().as_deref(), accounts.last_mut()) {
                    (Some("machine"), _) => {
                        let host = Some(parse_host(&word).unwrap_or(word));
                        accounts.push(Account { host, ..Account::default() });
                    }
                    (Some("login"), Some(account)) => account.login = word,
                    (Some("password"), Some(account)) => account.password = word,
                    (Some(_), _) => {}
                    (None, _) => match word.to_lowercase().as_str() {
                        "default" => accounts.push(Account::default()),
                        "macdef" => is_in_macro = true,
                        word @ ("machine" | "login" | "password" | "account") => {
                            keyword = Some(word.into());
                        }
                        _ => {}
                    },
                }
            }
        }
        accounts.retain(|account| !account.login.is_empty() || !account.password.is_empty());
        Ok(Self(accounts))
    }

    /// `login:password` for the URL's host, and for its user if it names one. The `default` entry
    /// is only for a URL that the user gave, never for one that a server chose.
    pub(super) fn credentials(&self, url: &Url, is_given: bool) -> Option<String> {
        let user = address::credentials(url).map(|(user, _)| user);
        let accounts =
            || self.0.iter().filter(|it| user.as_ref().is_none_or(|user| *user == it.login));
        let own = accounts().find(|it| it.host.as_deref() == Some(address::host(url)));
        let account = own.or_else(|| accounts().find(|it| is_given && it.host.is_none()))?;
        Some(format!("{}:{}", account.login, account.password))
    }
}

/// A word, which may be in double quotes, and what follows it.
fn first_word(line: &str) -> Option<(String, &str)> {
    let Some(quoted) = line.strip_prefix('"') else {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        return Some((word.into(), rest));
    };
    let (mut word, mut chars) = (String::new(), quoted.chars());
    loop {
        word.push(match chars.next()? {
            '"' => return Some((word, chars.as_str())),
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            other => other,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_gets_its_own_entry() {
        let text = "# machine b.com login no\r\nMACHINE A.com\r\n login ada password #1 # why\r\n\
            macdef init\nmachine b.com login no\n\nmachine a.com login bo password \"x \\\"y\"\n\
            machine c.com\ndefault login any password thing";
        let netrc = Netrc::parse(text).unwrap();
        let of = |url: &str, is_given| netrc.credentials(&url.parse().unwrap(), is_given);
        assert_eq!(of("https://a.com", false).unwrap(), "ada:#1");
        assert_eq!(of("https://bo@a.com", false).unwrap(), "bo:x \"y");
        assert_eq!(of("https://b.com", true).unwrap(), "any:thing");
        for url in ["https://b.com", "https://www.a.com", "https://c.com"] {
            assert_eq!(of(url, false), None);
        }
    }
}
