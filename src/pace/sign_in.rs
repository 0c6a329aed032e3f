//! Telling that a site has signed its visitor out, by where its redirects lead.

use url::Url;

use super::policy::{Policy, SignInPaths};
use super::site::site_name;
use crate::text::address;

/// Without `-` and `_`, so that `sign-in` and `sign_in` are `signin`.
const SIGNING_IN: &str = "login logon signin signon userlogin wplogin servicelogin sso auth authorize \
    authorise authenticate authwall checkpoint challenge captcha";
const SIGNING_OUT: &str = "logout logoff signout signoff userlogout";

/// Whether a chain of redirects from `first` has ended on a sign-in page or a checkpoint.
pub fn has_landed(first: &Url, last: &Url, policy: &Policy) -> bool {
    let asked =
        || parts(first).into_iter().chain(first.query_pairs().map(|(_, value)| word(&value)));
    !matches!(policy.sign_in_paths(first), SignInPaths::None)
        && is_sign_in_page(last, policy)
        && !is_sign_in_page(first, policy)
        && !asked().any(|part| is_one_of(SIGNING_OUT, &part))
}

pub fn is_sign_in_page(url: &Url, policy: &Policy) -> bool {
    let SignInPaths::UsualAnd(more) = policy.sign_in_paths(url) else { return false };
    let is_under = |path: &String| {
        let rest = url.path().strip_prefix(path.trim_end_matches('/'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ';']))
    };
    let parts = parts(url);
    // A single sign-on comes back to `/auth/callback` when it has succeeded.
    let is_return = parts.iter().any(|part| part == "callback");
    let is_new_session =
        parts.windows(2).any(|pair| is_one_of("session sessions", &pair[0]) && pair[1] == "new");
    let is_usual = is_new_session || parts.iter().any(|part| is_one_of(SIGNING_IN, part));
    (is_usual && !is_return) || more.iter().any(is_under)
}

/// The subdomain's labels and the path's segments. A site's own name says nothing of one page.
fn parts(url: &Url) -> Vec<String> {
    let host = address::host(url);
    let subdomain = &host[..host.len() - site_name(host).len()];
    subdomain.split('.').chain(url.path().split('/')).map(word).collect()
}

/// `Sign-In.aspx;id=1` is `signin`, and `Special:UserLogin` is `userlogin`.
fn word(part: &str) -> String {
    let name = part.split(['.', ';']).next().and_then(|name| name.rsplit(':').next());
    name.unwrap_or_default().replace(['-', '_'], "").to_ascii_lowercase()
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
            /wiki/Special:UserLogin /session/new /login;jsessionid=1";
        for page in pages.split_whitespace() {
            assert!(lands("/inbox", page), "{page}");
        }
    }

    #[test]
    fn a_mention_of_signing_in_is_no_sign_in_page() {
        let pages = "/blog/how-to-login-faster /logins /authors/ada /a?next=/login /a#login \
            //challenge.gov/prizes //blogin.example.com/ /auth/callback?code=1 /sessions/4";
        for page in pages.split_whitespace() {
            assert!(!lands("/inbox", page), "{page}");
        }
    }

    #[test]
    fn whoever_asked_to_sign_in_or_out_was_not_signed_out() {
        for first in ["/login", "/users/sign_out", "/index.php?action=logout", "//sso.example.com/"]
        {
            assert!(!lands(first, "/accounts/login/"), "{first}");
        }
    }
}
