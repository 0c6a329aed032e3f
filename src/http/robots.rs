//! Lends the gate a way to fetch robots.txt.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ureq::http::{Method, header};
use url::Url;

use super::client::{Answer, Client, ClientOptions};
use super::request::{Request, Template, USER_AGENT};
use super::trouble::Timeouts;
use super::trust::Trust;
use crate::net::Network;
use crate::pace::{LARGEST_ROBOTS_FILE, RobotsResponse, RobotsSource};
use crate::text::input;

pub struct RobotsClient {
    pub network: Network,
    pub options: ClientOptions,
}

impl RobotsClient {
    /// For a command that has no `--cacert`.
    pub fn on(network: &Network, timeout: Duration) -> Self {
        let trust = if network.insecure { Trust::Anyone } else { Trust::System };
        Self { network: network.clone(), options: ClientOptions::new(trust, Timeouts::of(timeout)) }
    }
}

impl RobotsSource for RobotsClient {
    fn user_agent(&self) -> &str {
        self.network.user_agent.as_deref().filter(|agent| !agent.is_empty()).unwrap_or(USER_AGENT)
    }

    fn get(&self, url: &Url) -> Result<RobotsResponse> {
        let mut headers = Template::default_headers();
        headers.insert(header::USER_AGENT, self.user_agent().as_bytes().try_into()?);
        let template = Template { method: Method::GET, headers: headers.clone(), body: None };
        let client = Client::new(&self.network, self.options.clone());
        let sent = client.send(&Request::new(url, template, None)?, headers, Instant::now())?;
        let Answer { head, body, .. } = sent.context("no answer came")?;
        let mut bytes = Vec::new();
        if head.status.is_success() {
            bytes = body?.read_start(LARGEST_ROBOTS_FILE + 1)?;
        }
        if bytes.len() > LARGEST_ROBOTS_FILE {
            // Half a line could forbid, or allow, more than the whole.
            bytes.truncate(bytes.iter().rposition(|byte| b"\r\n".contains(byte)).unwrap_or(0));
        }
        let pair = |(name, value): (&header::HeaderName, &header::HeaderValue)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        let (status, headers) = (head.status.as_u16(), head.headers.iter().map(pair).collect());
        Ok(RobotsResponse { status, headers, text: input::decode(&bytes).into_owned() })
    }
}
