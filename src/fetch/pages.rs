//! `--paginate` and `--next-at`: follows an API's pages to their end.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use url::Url;

use super::destination::Destination;
pub use super::next_page::NextAt;
use super::next_page::NoUrl;
use super::single::Single;
use crate::failure::Exit;
use crate::http::Response;
use crate::pace::Origin;
use crate::page::Page;
use crate::text::address;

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
