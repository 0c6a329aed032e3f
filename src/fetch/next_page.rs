//! Finds the URL of an API's next page.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use url::Url;

use super::deliver::LARGEST_HELD_BODY;
use crate::http::{Head, Response, header};
use crate::text::{address, excerpt, input, parameter, unquoted};

/// Where a page names the next one.
pub enum NextAt {
    LinkHeader,
    /// A JSON pointer.
    Body(String),
}

pub enum NoUrl {
    /// Some APIs leave the field out on their last page, but on the first it may be mistyped.
    NoField(String),
    Unreadable(anyhow::Error),
}

impl NextAt {
    /// The outer error is the body's, and the inner one leaves the page itself good.
    pub(super) fn find(
        &self,
        response: &mut Response,
        is_first: bool,
    ) -> Result<Result<Option<Url>, NoUrl>> {
        let named = match self {
            Self::LinkHeader => Ok(next_link(&response.head)),
            Self::Body(pointer) => {
                let bytes = response.body.read_start(LARGEST_HELD_BODY + 1)?;
                ensure!(bytes.len() <= LARGEST_HELD_BODY, "the page is too large for --next-at");
                let document = serde_json::from_str::<Value>(&input::decode(&bytes));
                response.body.put_back(bytes);
                if is_first && document.as_ref().is_ok_and(|it| it.pointer(pointer).is_none()) {
                    return Ok(Err(NoUrl::NoField(format!("the first page has no {pointer}"))));
                }
                document.context("--next-at needs JSON").and_then(|it| url_at(&it, pointer))
            }
        };
        let join = |text: String| {
            let url = response.verdict.url.join(&text).ok().filter(address::is_web);
            url.context("its next page has a bad URL")
        };
        Ok(named.and_then(|text| text.map(join).transpose()).map_err(NoUrl::Unreadable))
    }
}

fn url_at(document: &Value, pointer: &str) -> Result<Option<String>> {
    match document.pointer(pointer) {
        None | Some(Value::Null | Value::Bool(false)) => Ok(None),
        Some(Value::String(text)) if text.is_empty() => Ok(None),
        // A cursor would pass for a relative URL.
        Some(Value::String(text))
            if text.starts_with('/') || text.contains('?') || text.contains("://") =>
        {
            Ok(Some(text.clone()))
        }
        Some(_) => bail!("{} holds no URL, so the next page is unknown", excerpt(pointer)),
    }
}

fn next_link(head: &Head) -> Option<String> {
    let mut values = head.headers.get_all(header::LINK).iter();
    values.find_map(|value| next_in(&String::from_utf8_lossy(value.as_bytes())))
}

/// Reads RFC 8288's `<url>; rel="next last", <url>; ...`.
fn next_in(mut links: &str) -> Option<String> {
    loop {
        let (url, rest) = links.split_once('<')?.1.split_once('>')?;
        let parameters;
        (parameters, links) = rest.split_once(unquoted(',', '"')).unwrap_or((rest, ""));
        let mut relations = parameter(parameters, "rel").unwrap_or_default().split(' ');
        if relations.any(|relation| relation.eq_ignore_ascii_case("next")) {
            return Some(url.trim().into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_link_is_found_among_others() {
        for (links, next) in [
            (r#"<a>; rel="prev", <b?x=1,2;3>; rel="next""#, Some("b?x=1,2;3")),
            (r#"<a>; title="x, <y>; rel=next"; rel=last,<b>;REL=Next"#, Some("b")),
            (r#"<a>; rel="last next""#, Some("a")),
            (r#"<a>; rel="next-archive""#, None),
        ] {
            assert_eq!(next_in(links).as_deref(), next);
        }
    }
}
