//! URLs in messages and headers, without their secrets.

use url::{Position, Url};

/// The URL without its user name and password.
pub fn without_credentials(url: &Url) -> Url {
    let mut url = url.clone();
    // Both fail only for a URL that can't have credentials.
    let _ = (url.set_username(""), url.set_password(None));
    url
}

/// The URL for a message: no credentials, and no query, which often holds a token.
pub fn brief(url: &Url) -> String {
    let query = if url.query().is_some() { "?..." } else { "" };
    format!("{}{query}", super::excerpt(&without_credentials(url)[..Position::AfterPath]))
}

/// As [`brief`], for text that didn't parse.
pub fn brief_text(text: &str) -> String {
    let (before, after) = match text.rsplit_once('@') {
        // The `?` is in a password or the `@` in a query, so either side may be a secret.
        Some((start, _)) if start.contains(['?', '#']) => return "...".into(),
        Some((_, host)) => ("...@", host),
        None => ("", text),
    };
    match after.find(['?', '#']) {
        Some(at) => format!("{before}{}{}...", super::excerpt(&after[..at]), &after[at..=at]),
        None => format!("{before}{}", super::excerpt(after)),
    }
}

/// The host, without the trailing dot of a fully qualified name.
pub fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// Whether the scheme is http or https.
pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The user name and password, percent-decoded, if the URL has either.
pub fn credentials(url: &Url) -> Option<(String, String)> {
    let decode = |part| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned();
    (!url.username().is_empty() || url.password().is_some())
        .then(|| (decode(url.username()), decode(url.password().unwrap_or_default())))
}

#[cfg(test)]
mod tests {
    use super::brief_text;

    #[test]
    fn text_that_is_no_url_shows_no_secret() {
        assert_eq!(brief_text("http://ada:secret@a b/c?token=secret"), "...@a b/c?...");
        assert_eq!(brief_text("a b/c#token=secret"), "a b/c#...");
        assert_eq!(brief_text("a b/c?to=ada@example.com&token=secret"), "...");
        assert_eq!(brief_text("http://ada:sec?ret@a b"), "...");
    }
}
