//! Turns a response into output: bytes, a file or a line of JSON.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use url::Url;

use super::readable::ContentType;
use crate::http::{HeaderMap, Response, header};
use crate::markdown::Scope;
use crate::output::AtomicFile;
use crate::page::Page;
use crate::text::{Portion, address, one_line};

const LARGEST_HELD_BODY: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Presentation {
    pub json: bool,
    /// `-i` or `-I`.
    pub with_heads: bool,
    /// `-f`.
    pub without_error_bodies: bool,
    pub markdown: Option<Scope>,
    pub portion: Portion,
}

pub fn skipped(url: &Url, file: &Path) -> Page {
    let file = Some(file.display().to_string());
    Page { file, skipped: Some(true), waited_ms: Some(0), ..Page::of(url) }
}

impl Presentation {
    /// Sends the body to `file` if there is one, else to `page` or `print`.
    pub fn deliver(
        self,
        response: Response,
        file: Option<AtomicFile>,
        page: &mut Page,
        mut print: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (url, status) = (response.verdict.url.clone(), response.verdict.status);
        page.set_response(&response.verdict);
        page.refuse_sign_in_page();
        page.headers = self.json.then(|| joined(&response.head.headers));

        let is_error = page.failure.is_some();
        let heads = if self.with_heads { heads(&response) } else { String::new() };
        let wants_body = !is_error || !self.without_error_bodies;
        let delivered = match file {
            // A 304 or a redirect that wasn't followed is no failure, and not the file either.
            Some(file) if !is_error && (status < 300 || self.with_heads) => {
                self.save(&heads, response, file, page)
            }
            _ if self.json && wants_body => self.embed(response, page),
            None if !self.json => print(heads.as_bytes())
                .and_then(|()| if wants_body { self.write(response, page, print) } else { Ok(()) }),
            _ => Ok(()),
        };
        // What the server said matters more than the fate of its error page.
        if is_error { Ok(()) } else { delivered.with_context(|| address::brief(&url)) }
    }

    fn save(
        self,
        heads: &str,
        response: Response,
        mut file: AtomicFile,
        page: &mut Page,
    ) -> Result<()> {
        file.write(heads.as_bytes())?;
        self.write(response, page, |piece| file.write(piece))?;
        page.file = Some(file.publish()?);
        Ok(())
    }

    /// Streams the body to `write`, or gives it the Markdown.
    fn write(
        self,
        response: Response,
        page: &mut Page,
        mut write: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        if self.markdown.is_none() {
            return response.body.stream(write);
        }
        self.embed(response, page)?;
        let mut markdown = page.markdown.take().unwrap_or_default();
        if !markdown.is_empty() && !markdown.ends_with('\n') {
            markdown.push('\n');
        }
        write(markdown.as_bytes())
    }

    fn embed(self, response: Response, page: &mut Page) -> Result<()> {
        let (kind, bytes) = (
            ContentType::of(&response.head.headers),
            response.body.into_start(LARGEST_HELD_BODY + 1)?,
        );
        let limit = LARGEST_HELD_BODY >> 20;
        ensure!(
            bytes.len() <= LARGEST_HELD_BODY,
            "the body is larger than the {limit} MiB that --json and --markdown hold; use -o alone"
        );
        if let Some(scope) = self.markdown {
            page.markdown = Some(kind.markdown(&bytes, &response.verdict.url, scope)?);
            page.cut(self.portion);
        } else {
            page.body = kind.text(&bytes);
            page.body_base64 = page
                .body
                .is_none()
                .then(|| base64::engine::general_purpose::STANDARD.encode(bytes));
        }
        Ok(())
    }
}

/// Every hop's status line and headers, as curl prints them.
fn heads(response: &Response) -> String {
    let mut text = String::new();
    for head in response.hops.iter().chain([&response.head]) {
        text += &format!("{:?} {}\r\n", head.version, head.status);
        for (name, value) in &head.headers {
            text +=
                &format!("{name}: {}\r\n", one_line(&String::from_utf8_lossy(value.as_bytes())));
        }
        text += "\r\n";
    }
    text
}

fn joined(headers: &HeaderMap) -> BTreeMap<String, String> {
    let entry = |name: &header::HeaderName| {
        let values = headers.get_all(name).iter();
        let values: Vec<_> =
            values.map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        // Cookies hold commas of their own.
        (name.to_string(), values.join(if name == header::SET_COOKIE { "\n" } else { ", " }))
    };
    headers.keys().map(entry).collect()
}
