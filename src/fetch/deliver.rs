//! Turns a response into output: bytes, a file or a line of JSON.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use serde::Serialize;
use url::Url;

use crate::failure::Failure;
use crate::http::{HeaderMap, Response, header};
use crate::output::{Draft, Summary};
use crate::text::{address, one_line};

const LARGEST_JSON_BODY: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Presentation {
    pub json: bool,
    /// `-i` or `-I`.
    pub with_heads: bool,
    /// `-f`.
    pub without_error_bodies: bool,
}

/// One URL's line of `--json`.
#[derive(Default, Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    headers: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body_base64: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    skipped: bool,
}

impl Line {
    pub fn new(url: &Url) -> Self {
        let url = Some(address::without_credentials(url).into());
        Self {
            summary: Summary { url, waited_ms: Some(0), ..Summary::default() },
            ..Self::default()
        }
    }

    pub fn set_skipped(&mut self, file: &Path) {
        (self.file, self.skipped) = (Some(file.display().to_string()), true);
    }
}

impl Presentation {
    /// Sends the body to `draft` if there is one, else to `line` or `print`. A response of 400 or
    /// more is an error, after its body.
    pub fn deliver(
        self,
        response: Response,
        draft: Option<Draft>,
        line: &mut Line,
        mut print: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (url, status) = (response.url.clone(), response.head.status.as_u16());
        let failure = Failure::of_response(&url, status, response.pause.as_ref());
        line.summary.final_url = Some(url.as_str().into());
        line.summary.status = Some(status);
        line.summary.retry_at = response.pause.as_ref().and_then(|pause| pause.retry_at());
        line.headers = self.json.then(|| joined(&response.head.headers));

        let heads = if self.with_heads { heads(&response) } else { String::new() };
        let wants_body = failure.is_none() || !self.without_error_bodies;
        let delivered = match draft {
            // A 304 or a redirect that wasn't followed is no failure, and not the file either.
            Some(draft) if failure.is_none() && (status < 300 || self.with_heads) => {
                save(&heads, response, draft, line)
            }
            _ if self.json && wants_body => embed(response, line),
            None if !self.json => print(heads.as_bytes())
                .and_then(|()| if wants_body { response.body.stream(print) } else { Ok(()) }),
            _ => Ok(()),
        };
        // What the server said matters more than the fate of its error page.
        failure
            .map_or(delivered.with_context(|| address::brief(&url)), |failure| Err(failure.into()))
    }
}

fn save(heads: &str, response: Response, mut draft: Draft, line: &mut Line) -> Result<()> {
    draft.write(heads.as_bytes())?;
    response.body.stream(|piece| draft.write(piece))?;
    let file = draft.target().display().to_string();
    draft.publish()?;
    line.file = Some(file);
    Ok(())
}

fn embed(response: Response, line: &mut Line) -> Result<()> {
    let base64 = |bytes: &[u8]| Some(base64::engine::general_purpose::STANDARD.encode(bytes));
    match String::from_utf8(response.body.into_bytes(LARGEST_JSON_BODY)?) {
        Ok(text) if !text.contains('\0') => line.body = Some(text),
        Ok(text) => line.body_base64 = base64(text.as_bytes()),
        Err(binary) => line.body_base64 = base64(binary.as_bytes()),
    }
    Ok(())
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
