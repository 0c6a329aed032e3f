//! Telling that a site has signed its visitor out, by where its redirects lead.

use url::Url;

use super::policy::{Policy, SignInPaths};
use super::site::site_name;
use crate::text::address;

/// Without `-` and `_`, so that `sign-in` and `sign_in` are `signin`.
const SIGNING_IN: &str = "login logon signin signon userlogin wplogin servicelogin loginpage sso adfs \
    authorize authorise authwall";
const CHECKPOINTS: &str = "checkpoint challenge";
/// As often a topic as a door, so these count only at the start, or with an address to return to.
const DOUBTFUL: &str = "auth authenticate captcha";
const SIGNING_OUT: &str = "logout logoff signout signoff userlogout";
const PAGE_EXTENSIONS: &str = "php asp aspx htm html jsp jsf do action cgi srf";
/// Parameters that choose the page, as in `index.php?title=Special:UserLogin`.
const PAGE_PARAMETERS: &str = "title action mode do";

#[derive(PartialEq, PartialOrd)]
enum UrlKind {
    Ordinary,
    Checkpoint,
    SignIn,
}

/// Whether redirects from `first` to `last` have led to a sign-in page or a checkpoint. A URL that
/// only looks like a checkpoint, such as `/challenge/42`, can still lead to a sign-in page.
pub fn has_landed(first: &Url, last: &Url, policy: &Policy) -> bool {
    !matches!(policy.sign_in_paths(first), SignInPaths::None)
        && kind(last, policy) > kind(first, policy)
        && !parts(first).iter().any(|part| is_one_of(SIGNING_OUT, part))
}

fn kind(url: &Url, policy: &Policy) -> UrlKind {
    let SignInPaths::UsualAnd(more) = policy.sign_in_paths(url) else { return UrlKind::Ordinary };
    let is_under = |path: &String| {
        let rest = url.path().strip_prefix(path.trim_end_matches('/'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ';']))
    };
    let parts = parts(url);
    let has = |words, parts: &[String]| parts.iter().any(|part| is_one_of(words, part));
    let is_new_session =
        |pair: &[String]| is_one_of("session sessions", &pair[0]) && pair[1] == "new";
    let returns =
        url.query_pairs().any(|(_, value)| value.starts_with('/') || value.contains("://"));
    let start = subdomain(url).count() + 1;
    match () {
        () if more.iter().any(is_under) => UrlKind::SignIn,
        // A single sign-on comes back to `/auth/callback` when it has succeeded.
        () if has("callback", &parts) => UrlKind::Ordinary,
        () if has(SIGNING_IN, &parts) || parts.windows(2).any(is_new_session) => UrlKind::SignIn,
        () if has(DOUBTFUL, if returns { &parts } else { &parts[..start.min(parts.len())] }) => {
            UrlKind::SignIn
        }
        () if has(CHECKPOINTS, &parts) => UrlKind::Checkpoint,
        () => UrlKind::Ordinary,
    }
}

/// A site's own name says nothing of one page.
fn subdomain(url: &Url) -> impl Iterator<Item = &str> {
    let host = address::host(url);
    host[..host.len() - site_name(host).len()].split_terminator('.')
}

/// The subdomain's labels, the path's segments, and any page that the query or an app's route names.
fn parts(url: &Url) -> Vec<String> {
    let route = url.fragment().filter(|fragment| fragment.starts_with(['/', '!']));
    let route = route.and_then(|route| route.split('?').next()).unwrap_or_default();
    let segments = url.path().split('/').skip(1).chain(route.split('/'));
    let named = url.query_pairs().filter(|(name, _)| is_one_of(PAGE_PARAMETERS, name));
    subdomain(url).chain(segments).map(word).chain(named.map(|(_, page)| word(&page))).collect()
}

/// `Sign-In.aspx;id=1` is `signin`, and `Special:UserLogin` is `userlogin`.
fn word(part: &str) -> String {
    let name = part.split(';').next().and_then(|name| name.rsplit(':').next());
    let name = name.unwrap_or_default().replace(['-', '_'], "").to_ascii_lowercase();
    let page = name.rsplit_once('.').filter(|(_, extension)| is_one_of(PAGE_EXTENSIONS, extension));
    page.map_or(name.as_str(), |(stem, _)| stem).into()
}

fn is_one_of(words: &str, part: &str) -> bool {
    words.split_whitespace().any(|word| word == part)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lands(first: &str, last: &str) -> bool {
        let url = |text| Url::parse("https://example.com").unwrap().join(text).unwrap();
        has_landed(&url(first), &url(last), &Policy::default())
    }

    #[test]
    fn sign_in_pages_are_known_by_whole_parts() {
        let pages = "/accounts/login/?next=/a /users/sign_in /Sign-In.aspx /wp-login.php /authwall \
            /checkpoint/challenge/1 /oauth2/authorize //sso.example.org/start //login.example.com/ \
            /wiki/Special:UserLogin /session/new /login;jsessionid=1 /#/login /adfs/ls/ \
            /index.php?title=Special:UserLogin /ucp.php?mode=login /auth //auth.example.com/ \
            /realms/a/protocol/openid-connect/auth?redirect_uri=https://example.com/";
        for page in pages.split_whitespace() {
            assert!(lands("/inbox", page), "{page}");
        }
    }

    #[test]
    fn a_mention_of_signing_in_is_no_sign_in_page() {
        let pages = "/blog/how-to-login-faster /logins /authors/ada /a?next=/login /a#login \
            //challenge.gov/prizes //blogin.example.com/ /auth/callback?code=1 /sessions/4 \
            /docs/guides/auth /wiki/CAPTCHA /img/login.png /files/checkpoint.tar.gz";
        for page in pages.split_whitespace() {
            assert!(!lands("/inbox", page), "{page}");
        }
    }

    #[test]
    fn a_page_about_a_challenge_or_auth_can_still_be_sent_to_sign_in() {
        assert!(lands("/challenge/42", "/login") && lands("/docs/auth/intro", "/login"));
        assert!(!lands("/challenge/42", "/challenge/42/"));
    }

    #[test]
    fn whoever_asked_to_sign_in_or_out_was_not_signed_out() {
        for first in ["/login", "/users/sign_out", "/index.php?action=logout", "//sso.example.com/"]
        {
            assert!(!lands(first, "/accounts/login/"), "{first}");
        }
    }
}
