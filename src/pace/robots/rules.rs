//! What a robots.txt says to one product.

use std::time::Duration;

use url::{Position, Url};

use crate::text::{duration, input};

/// What lies past this is ignored. It is the least that the RFC allows.
pub const LARGEST_FILE: usize = 500 << 10;
const LONGEST_DELAY: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Default)]
pub struct RobotsRules {
    /// Each pattern, and whether it allows.
    patterns: Vec<(String, bool)>,
    pub crawl_delay: Duration,
}

impl RobotsRules {
    /// The groups that name the User-Agent's product, or else those for `*`.
    pub fn parse(text: &str, user_agent: &str) -> Self {
        let (mut own, mut anyones) = (None::<Self>, Self::default());
        let (mut is_own, mut is_anyones, mut has_rules) = (false, false, false);
        for (key, value) in input::numbered_lines(text).filter_map(|(_, line)| record(line)) {
            if key == "useragent" {
                if std::mem::take(&mut has_rules) {
                    (is_own, is_anyones) = (false, false);
                }
                is_anyones |= value.split_whitespace().next() == Some("*");
                is_own |= !product(value).is_empty()
                    && product(value).eq_ignore_ascii_case(product(user_agent));
                own = own.or(is_own.then(Self::default));
                continue;
            }
            // Other records, such as `Sitemap`, don't end a group's list of products.
            has_rules |= matches!(key.as_str(), "allow" | "disallow" | "crawldelay");
            let groups = own
                .as_mut()
                .filter(|_| is_own)
                .into_iter()
                .chain(is_anyones.then_some(&mut anyones));
            groups.for_each(|group| group.add(&key, value));
        }
        own.unwrap_or(anyones)
    }

    fn add(&mut self, key: &str, value: &str) {
        match key {
            "allow" | "disallow" if !value.is_empty() => {
                let slash = if value.starts_with(['/', '*']) { "" } else { "/" };
                let (pattern, end) =
                    value.strip_suffix('$').map_or((value, ""), |pattern| (pattern, "$"));
                let pieces: Vec<_> = pattern.split('*').map(one_spelling).collect();
                self.patterns.push((format!("{slash}{}{end}", pieces.join("*")), key == "allow"));
            }
            "crawldelay" => {
                let delay = duration::parse(value).unwrap_or_default();
                self.crawl_delay = self.crawl_delay.max(delay.min(LONGEST_DELAY));
            }
            _ => {}
        }
    }

    /// The longest pattern that matches decides, and an `Allow` wins a tie.
    pub fn allows(&self, url: &Url) -> bool {
        let path = one_spelling(&url[Position::BeforePath..Position::AfterQuery]);
        let matching = self.patterns.iter().filter(|(pattern, _)| matches(pattern, &path));
        matching
            .map(|(pattern, allows)| (pattern.len(), *allows))
            .max()
            .is_none_or(|(_, allows)| allows)
    }
}

/// A line's key, in lower case and without its dash, and its value. Some files forget the colon.
fn record(line: &str) -> Option<(String, &str)> {
    let line = line.split('#').next()?.trim();
    let (key, value) = line.split_once(':').or_else(|| line.split_once(char::is_whitespace))?;
    Some((key.replace(['-', '_', ' ', '\t'], "").to_ascii_lowercase(), value.trim()))
}

/// `Example-Bot` of `Example-Bot/1.0 (about)`.
fn product(user_agent: &str) -> &str {
    let mut parts =
        user_agent.trim().split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    parts.next().unwrap_or_default()
}

/// Percent-encodes all but unreserved characters, and the separators that came unencoded.
fn one_spelling(text: &str) -> String {
    const SEPARATORS: [char; 4] = ['/', '?', '&', '='];
    const ENCODED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let respell = |piece: &str| {
        let part = piece.strip_suffix(SEPARATORS).unwrap_or(piece);
        let bytes: Vec<u8> = percent_encoding::percent_decode_str(part).collect();
        format!("{}{}", percent_encoding::percent_encode(&bytes, ENCODED), &piece[part.len()..])
    };
    text.split_inclusive(SEPARATORS).map(respell).collect()
}

fn matches(pattern: &str, path: &str) -> bool {
    let (pattern, must_end) =
        pattern.strip_suffix('$').map_or((pattern, false), |rest| (rest, true));
    let mut pieces = pattern.split('*');
    let Some(rest) = path.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return !must_end || rest.is_empty() };
    let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some_and(|rest| if must_end { rest.ends_with(last) } else { rest.contains(last) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutations;

    /// Each path that is forbidden has a `!` before it.
    #[track_caller]
    fn assert_decides(text: &str, paths: &str) {
        let rules = RobotsRules::parse(text, "harnery/1.0");
        for path in paths.split(' ') {
            let url = format!("https://example.com{}", path.trim_start_matches('!'));
            assert_eq!(
                rules.allows(&url.parse().unwrap()),
                !path.starts_with('!'),
                "{path} by {text:?}"
            );
        }
    }

    #[test]
    fn the_products_own_groups_are_joined_and_replace_anyones() {
        let anyone = "User-agent: *\nDisallow: /any\n";
        assert_decides(anyone, "!/any /");
        assert_decides(&format!("{anyone}User-agent: harnery"), "/any");
        assert_decides(
            &format!("{anyone}User-agent: harnerybot\nUser-agent: har\nDisallow: /b"),
            "!/any /b",
        );
        let own = "User-agent: HARNERY/2\n\nSitemap: x\nUser-agent: b\nDisallow: /one\n";
        assert_decides(
            &format!("Disallow: /none\n{own}{anyone}User-agent: harnery\nDisallow: /two"),
            "/none !/one /any !/two",
        );
    }

    #[test]
    fn the_longest_match_decides() {
        let rules = "User-agent: *\nDisallow: /a\nAllow: /a/b\nDisallow: /a/b/c\nAllow: /t\nDisallow: /t\nDisallow:";
        assert_decides(rules, "!/a !/ab /a/b !/a/b/c /t /A /");
        let patterns = "User-agent: *\nDisallow: /*.gif$\nDisallow: /*?*sort=\nDisallow: /end$\nDisallow: *secret*";
        assert_decides(
            patterns,
            "!/a.gif !/a.gif.gif /a.gifs /a.gif?x !/b?x=1&sort=up /sort= !/end /ends !/my/secrets",
        );
        assert_decides("User-agent: *\nDisallow: /\nAllow: /$", "/ !/a !/?a");
    }

    #[test]
    fn each_spelling_of_a_path_is_the_same_path() {
        let rules = "User-agent: *\nDisallow: /café\nDisallow: /%62az\nDisallow: /a%2fb\nDisallow: /%2A\nDisallow: /x%24\nDisallow: /s p";
        assert_decides(
            rules,
            "!/caf%C3%A9 !/caf%c3%a9 !/baz !/%62az !/a%2Fb /a/b !/* /other !/x$ !/s%20p",
        );
    }

    const UNTIDY: &str = "\u{feff}# ours\r\n<html>\r\n user agent : * # all\rDISALLOW:/a\r\n\r\n\tDisallow b/\nCrawl-Delay: 1.5\nCrawl-delay: soon";

    #[test]
    fn an_untidy_file_reads_as_a_clean_one() {
        assert_decides(UNTIDY, "!/a !/b/ /c");
        assert_eq!(RobotsRules::parse(UNTIDY, "harnery").crawl_delay, Duration::from_millis(1500));
    }

    #[test]
    fn no_damage_above_it_costs_the_product_its_own_group() {
        for text in mutations(&[UNTIDY, "User-agent: harnery\nAllow: /*%2*$*é\nDisallow: $"]) {
            assert_decides(
                &format!(
                    "{text}\nUser-agent: harnery\nDisallow: /the/longest/pattern/of/them/all/by/a/very/wide/margin"
                ),
                "!/the/longest/pattern/of/them/all/by/a/very/wide/margin",
            );
        }
    }
}
