//! Turns a response into output: bytes, a file or a line of JSON.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use url::Url;

use super::condition::TimeCondition;
use super::names;
use super::readable::ContentType;
use super::write_out::{Transfer, WriteOut};
use crate::disk;
use crate::failure::Exit;
use crate::http::{HeaderMap, Response, header};
use crate::markdown::Scope;
use crate::output::AtomicFile;
use crate::page::Page;
use crate::text::{Portion, address};

pub const LARGEST_HELD_BODY: usize = 64 << 20;

pub struct Presentation {
    pub json: bool,
    /// `-i` or `-I`.
    pub with_heads: bool,
    /// `-o` or `-O`. Under `--output-dir`'s own names, a saved redirect would pass for its page.
    pub is_file_named: bool,
    pub error_bodies: ErrorBodies,
    pub markdown: Option<Scope>,
    pub portion: Portion,
    pub condition: Option<TimeCondition>,
    pub head_dump: Option<HeadDump>,
    pub write_out: Option<WriteOut>,
    /// Standard output is a terminal, and `-o -` hasn't asked for it.
    pub refuses_binary: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ErrorBodies {
    /// `-f`.
    Dropped,
    Printed,
    /// `--fail-with-body`: printed, or saved if there is a file.
    Saved,
}

/// `-D`.
pub enum HeadDump {
    Stdout,
    File(File),
}

pub fn skipped(url: &Url, file: &Path) -> Page {
    let file = Some(file.display().to_string());
    Page { file, skipped: Some(true), waited_ms: Some(0), ..Page::of(url) }
}

impl Presentation {
    /// Whether a saved file holds the body and nothing else.
    pub fn is_verbatim(&self) -> bool {
        !self.with_heads && self.markdown.is_none()
    }

    /// Where a URL's body goes under `--output-dir`.
    pub(super) fn file_in(&self, folder: &Path, url: &Url) -> PathBuf {
        let file = folder.join(names::file_for(url));
        if self.markdown.is_some() { disk::beside(&file, "md") } else { file }
    }

    /// What `-w` has to say.
    pub(super) fn facts(&self, transfer: &Transfer) -> String {
        self.write_out.as_ref().map(|format| format.render(transfer)).unwrap_or_default()
    }

    /// Notes the response in `page`, and says whether its body is what was asked for.
    pub(super) fn take_in(&self, response: &Response, page: &mut Page) -> bool {
        page.final_url = None;
        page.set_response(&response.verdict);
        page.refuse_sign_in_page();
        page.headers = self.json.then(|| joined(&response.head.headers));
        self.is_wanted(response, page)
    }

    /// A 304 or a redirect that wasn't followed is no failure, and not the file either.
    fn is_wanted(&self, response: &Response, page: &Page) -> bool {
        page.failure.is_none() && response.verdict.status < 300 && !self.is_ruled_out(response)
    }

    fn is_ruled_out(&self, Response { head, .. }: &Response) -> bool {
        head.status.is_success() && self.condition.is_some_and(|it| it.rules_out(head))
    }

    /// Sends the body of a response that was taken in to `file`, or else to `page` or `print`.
    pub(super) fn deliver(
        &self,
        response: &mut Response,
        file: Option<AtomicFile>,
        page: &mut Page,
        mut print: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        match &self.head_dump {
            Some(HeadDump::Stdout) => print(response.heads().as_bytes())?,
            Some(HeadDump::File(file)) => {
                (&*file).write_all(response.heads().as_bytes()).context("--dump-header")?;
            }
            None => {}
        }
        let exit = page.failure.as_ref().map(|failure| failure.exit);
        let heads = if self.with_heads { response.heads() } else { String::new() };
        let has_body = !self.is_ruled_out(response)
            && (exit.is_none() || self.error_bodies != ErrorBodies::Dropped);
        let is_saved = match exit {
            None => {
                self.is_wanted(response, page)
                    || (self.with_heads && has_body && self.is_file_named)
            }
            Some(exit) => {
                exit == Exit::HttpError
                    && self.error_bodies == ErrorBodies::Saved
                    && page.sign_in.is_none()
            }
        };
        let mut print = |bytes: &[u8]| {
            ensure!(
                !self.refuses_binary || !bytes.contains(&0),
                "the body is binary, and would garble the terminal; -o FILE saves it, -o - prints it"
            );
            print(bytes)
        };
        let delivered = match file {
            Some(file) if is_saved => self.save(&heads, response, file, page),
            _ if self.json && has_body => self.embed(response, page),
            None if !self.json => print(heads.as_bytes())
                .and_then(|()| if has_body { self.write(response, page, print) } else { Ok(()) }),
            _ => Ok(()),
        };
        // What the server said matters more than the fate of its error page.
        delivered
            .or_else(|error| exit.map(drop).ok_or(error))
            .with_context(|| address::brief(&response.verdict.url))
    }

    fn save(
        &self,
        heads: &str,
        response: &mut Response,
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
        &self,
        response: &mut Response,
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

    fn embed(&self, response: &mut Response, page: &mut Page) -> Result<()> {
        let (kind, bytes) = (
            ContentType::of(&response.head.headers),
            response.body.read_start(LARGEST_HELD_BODY + 1)?,
        );
        let limit = LARGEST_HELD_BODY >> 20;
        ensure!(
            bytes.len() <= LARGEST_HELD_BODY,
            "the body is larger than the {limit} MiB that JSON and Markdown hold; \
             `harnery fetch -o FILE` saves it as it is"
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
