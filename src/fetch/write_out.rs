//! `-w`: curl's templates for facts about a transfer.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::http::{Head, HeaderValue, Load, Response, header};
use crate::page::Page;
use crate::text::{address, excerpt, one_line};

/// A finished transfer, as far as it got.
pub struct Transfer<'a> {
    pub page: &'a Page,
    pub load: Option<&'a Load>,
    pub response: Option<&'a Response>,
}

type Variable = fn(&Transfer) -> Value;

const VARIABLES: [(&str, Variable); 29] = [
    ("content_type", |it| json!(it.head().and_then(|head| head.text(header::CONTENT_TYPE)))),
    ("errormsg", |it| json!(it.page.failure.as_ref().map(|failure| &failure.message))),
    ("exitcode", |it| json!(it.exit_code())),
    ("filename_effective", |it| json!(it.page.file)),
    ("header_json", |it| {
        let Some(Head { headers, .. }) = it.head() else { return json!({}) };
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let values = |name| headers.get_all(name).iter().map(text).collect::<Value>();
        headers.keys().map(|name| (name.as_str(), values(name))).collect()
    }),
    ("http_code", |it| json!(it.page.status.unwrap_or(0))),
    ("http_version", |it| {
        json!(it.head().map_or("0", |head| if head.is_http_1_0 { "1" } else { "1.1" }))
    }),
    ("method", |it| json!(it.load.map(|load| load.template().method.as_str()))),
    ("num_redirects", |it| json!(it.response.map_or(0, |response| response.hops.len()))),
    ("num_retries", |it| json!(it.load.map_or(0, Load::retries))),
    ("redirect_url", |it| {
        let Some(Response { head, verdict, .. }) = it.response else { return Value::Null };
        let next = head.location_from(&verdict.url).filter(|_| verdict.redirects);
        json!(next.as_ref().map(address::without_credentials))
    }),
    ("remote_ip", |it| json!(it.response.and_then(|it| Some(it.trace.peer?.ip())))),
    ("remote_port", |it| json!(it.response.and_then(|it| Some(it.trace.peer?.port())))),
    ("response_code", |it| json!(it.page.status.unwrap_or(0))),
    ("scheme", |it| json!(it.response.map(|response| response.verdict.url.scheme()))),
    ("size_download", |it| json!(it.received())),
    ("size_header", |it| json!(it.response.map_or(0, |response| response.heads().len()))),
    ("size_upload", |it| json!(it.sent())),
    ("speed_download", |it| json!(it.per_second(it.received()))),
    ("speed_upload", |it| json!(it.per_second(it.sent()))),
    ("time_appconnect", |it| json!(it.until(it.response.and_then(|it| it.trace.secured)))),
    ("time_connect", |it| json!(it.until(it.response.and_then(|it| it.trace.connected)))),
    ("time_namelookup", |it| json!(it.until(it.response.and_then(|it| it.trace.resolved)))),
    ("time_pretransfer", |it| json!(it.until(it.response.and_then(|it| it.trace.asked)))),
    ("time_redirect", |it| json!(it.load.map_or(0.0, |it| it.spent_on_redirects().as_secs_f64()))),
    ("time_starttransfer", |it| json!(it.until(it.response.and_then(|it| it.trace.answered)))),
    ("time_total", |it| json!(it.until(Some(Instant::now())))),
    ("url", |it| json!(it.page.url)),
    ("url_effective", |it| json!(it.page.final_url.as_ref().or(it.page.url.as_ref()))),
];

impl Transfer<'_> {
    fn head(&self) -> Option<&Head> {
        self.response.map(|response| &response.head)
    }

    fn exit_code(&self) -> u8 {
        self.page.failure.as_ref().map_or(0, |failure| failure.exit.code())
    }

    fn received(&self) -> u64 {
        self.response.map_or(0, |response| response.body.received)
    }

    fn sent(&self) -> u64 {
        self.load.and_then(|load| load.template().body.as_ref()?.length()).unwrap_or(0)
    }

    fn per_second(&self, bytes: u64) -> u64 {
        (bytes as f64 / self.until(Some(Instant::now()))) as u64
    }

    /// In seconds, without the waits at the gate.
    fn until(&self, moment: Option<Instant>) -> f64 {
        let span = self.load.zip(moment).map(|(load, moment)| moment - load.began());
        span.unwrap_or(Duration::ZERO).as_secs_f64()
    }
}

pub struct WriteOut(Vec<Piece>);

enum Piece {
    Text(String),
    Variable(&'static str, Variable),
    Header(String),
    Json,
    ToStderr(bool),
    OnlyOnError,
}

impl WriteOut {
    pub fn parse(mut format: &str) -> Result<Self> {
        let mut pieces = Vec::new();
        while let Some(first) = format.chars().next() {
            let braced = |opening| format.strip_prefix(opening)?.split_once('}');
            let escaped = [("\\n", "\n"), ("\\r", "\r"), ("\\t", "\t"), ("%%", "%")]
                .into_iter()
                .find_map(|(typed, meant)| Some((meant, format.strip_prefix(typed)?)));
            let (piece, rest) = match (braced("%{"), braced("%header{"), escaped) {
                (Some((name, rest)), ..) => (Piece::named(name)?, rest),
                (_, Some((name, rest)), _) => (Piece::Header(name.into()), rest),
                (.., Some((meant, rest))) => (Piece::Text(meant.into()), rest),
                _ if format.starts_with("%output{") || format.starts_with("%time{") => {
                    anyhow::bail!("%output{{}} and %time{{}} are not supported")
                }
                _ => (Piece::Text(first.into()), &format[first.len_utf8()..]),
            };
            pieces.push(piece);
            format = rest;
        }
        Ok(Self(pieces))
    }

    /// Writes what is meant for standard error, and returns the rest.
    pub(super) fn render(&self, transfer: &Transfer) -> String {
        let (mut texts, mut to_stderr) = ([String::new(), String::new()], false);
        for piece in &self.0 {
            let text = &mut texts[usize::from(to_stderr)];
            match piece {
                Piece::Text(literal) => *text += literal,
                Piece::Variable(name, value) => *text += &shown(name, value(transfer)),
                Piece::Header(name) => {
                    *text += transfer.head().and_then(|it| it.text(name)).unwrap_or_default();
                }
                Piece::Json => {
                    let all = VARIABLES.iter().filter(|(name, _)| *name != "header_json");
                    let all = all.map(|(name, value)| (*name, value(transfer)));
                    *text += &Value::from_iter(all).to_string();
                }
                Piece::ToStderr(wanted) => to_stderr = *wanted,
                Piece::OnlyOnError if transfer.exit_code() == 0 => break,
                Piece::OnlyOnError => {}
            }
        }
        let [stdout, stderr] = texts;
        let _ = io::stderr().write_all(stderr.as_bytes());
        stdout
    }
}

impl Piece {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "json" => Self::Json,
            "stdout" | "stderr" => Self::ToStderr(name == "stderr"),
            "onerror" => Self::OnlyOnError,
            _ => {
                let known = || VARIABLES.map(|(name, _)| name).join(", ");
                let (name, value) = (VARIABLES.iter().find(|(known, _)| *known == name))
                    .with_context(|| format!("'{}' is not one of {}", excerpt(name), known()))?;
                Self::Variable(name, *value)
            }
        })
    }
}

fn shown(name: &str, value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => one_line(&text).into(),
        time if time.is_f64() => format!("{:.6}", time.as_f64().unwrap_or_default()),
        code if name.ends_with("_code") => format!("{:0>3}", code.to_string()),
        other => other.to_string(),
    }
}
