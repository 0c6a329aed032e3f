//! `--paginate` and `--next-at`: follows an API's pages to their end.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use url::Url;

use super::deliver::LARGEST_HELD_BODY;
use super::destination::Destination;
use super::single::Single;
use crate::failure::Exit;
use crate::http::{Head, Response, header};
use crate::pace::Origin;
use crate::page::Page;
use crate::text::{address, excerpt, input};

/// Where a page names the next one.
pub enum NextAt {
    LinkHeader,
    /// A JSON pointer.
    Body(String),
}

/// With a folder, each page is saved in it.
pub fn run(mut single: Single, next_at: &NextAt, folder: Option<PathBuf>) -> Result<Exit> {
    let (first, template) = (single.url.clone(), single.template.clone());
    let (console, mut seen) = (&single.printer.console, HashSet::new());
    loop {
        let resume_here = format!("to resume, fetch {}", to_resume(&single.url, &first));
        let advice = console.if_interrupted(resume_here.clone());
        let file = folder.as_ref().map(|folder| single.presentation.file_in(folder, &single.url));
        single.destination = file.map_or(Destination::Stdout, Destination::File);
        let (found, is_first) = (RefCell::new(None), seen.is_empty());
        let mut inspect = |response: &mut Response, page: &mut Page| {
            let next = next_at.find(response, is_first)?;
            page.next_url =
                next.iter().flatten().map(|it| address::without_credentials(it).into()).next();
            *found.borrow_mut() = Some((response.verdict.url.clone(), next));
            Ok(())
        };
        // A closed pipe is a failure too, though it exits 0.
        let mut has_failed = false;
        let exit = single.run(&mut inspect, |page| has_failed = page.failure.is_some())?;
        drop(advice);
        let Some((landed, next)) = found.take().filter(|_| !has_failed) else {
            if exit != Exit::Done {
                console.warn(&resume_here);
            }
            return Ok(exit);
        };
        let mut next = match next {
            Ok(Some(next)) => next,
            Ok(None) => return Ok(Exit::Done),
            Err(NoUrl::NoField(warning)) => {
                console.warn(&warning);
                return Ok(Exit::Done);
            }
            Err(NoUrl::Unreadable(error)) => return Err(error.context(address::brief(&landed))),
        };
        let origin = Origin::of(&next);
        seen.extend([&single.url, &landed].map(identity));
        if seen.contains(&identity(&next)) {
            let next = to_resume(&next, &first);
            console.warn(&format!("stopped: the next page, {next}, has been read already"));
            return Ok(Exit::Done);
        }
        if origin == Origin::of(&first) {
            let _ = (next.set_username(first.username()), next.set_password(first.password()));
            single.template = template.clone();
        } else if origin == Origin::of(&landed) {
            // The first page was redirected there, and that didn't get the secrets either.
            single.template = template.without_secrets();
        } else {
            bail!(
                "the next page is on another origin; to resume, fetch {}",
                to_resume(&next, &first)
            );
        }
        single.url = next;
    }
}

enum NoUrl {
    /// Some APIs leave the field out on their last page, but on the first it may be mistyped.
    NoField(String),
    Unreadable(anyhow::Error),
}

impl NextAt {
    /// The outer error is the body's, and the inner one leaves the page itself good.
    fn find(&self, response: &mut Response, is_first: bool) -> Result<Result<Option<Url>, NoUrl>> {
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
        let mut is_quoted = false;
        let mut is_outside = |c: char, mark: char| {
            is_quoted ^= c == '"';
            c == mark && !is_quoted
        };
        let parameters;
        (parameters, links) = rest.split_once(|c| is_outside(c, ',')).unwrap_or((rest, ""));
        let mut pairs =
            parameters.split(|c| is_outside(c, ';')).filter_map(|it| it.split_once('='));
        let relations = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"));
        let mut relations = relations.unwrap_or_default().1.split(['"', '\'', ' ']);
        if relations.any(|relation| relation.eq_ignore_ascii_case("next")) {
            return Some(url.trim().into());
        }
    }
}

fn identity(url: &Url) -> Url {
    let mut url = address::without_credentials(url);
    url.set_fragment(None);
    url
}

/// The URL with its query, which says where a page is, but for a key that the user gave in it.
fn to_resume(url: &Url, first: &Url) -> String {
    const SECRET: [&str; 7] = ["key", "secret", "pass", "auth", "sig", "token", "session"];
    const POSITION: [&str; 5] = ["page", "next", "cursor", "continu", "skip"];
    let given: HashSet<_> = first.query_pairs().map(|(name, _)| name.to_lowercase()).collect();
    let shown = |pair: &str| {
        let name = pair.split('=').next().unwrap_or_default();
        let says = |words: &[&str]| words.iter().any(|word| name.to_lowercase().contains(word));
        let is_secret = given.contains(&name.to_lowercase()) && says(&SECRET) && !says(&POSITION);
        if is_secret { format!("{name}=...") } else { pair.into() }
    };
    let mut url = identity(url);
    let query = url.query().map(|query| query.split('&').map(shown).collect::<Vec<_>>().join("&"));
    url.set_query(query.as_deref());
    url.into()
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
