//! Each origin's robots.txt, kept in a file for all processes, and the loads that it holds.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use url::Url;

use super::rules::RobotsRules;
use crate::disk::{self, Lock};
use crate::pace::error::Error;
use crate::pace::moment::Moment;
use crate::pace::policy::Policy;
use crate::pace::request::Request;
use crate::pace::site::Origin;
use crate::sync::Guarded;
use crate::text::{address, fingerprint};

const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
/// A file that couldn't be had forbids everything, so it is asked for again soon.
const FAILURE_KEPT_FOR: Duration = Duration::from_secs(600);

/// What a request for robots.txt brought: its text, which is empty if the site has none, or else
/// why that isn't known.
pub type RobotsFile = Result<String, String>;

/// The gate has no network, so a command lends it this.
pub trait RobotsSource: Send + Sync {
    fn user_agent(&self) -> &str;

    /// Sends one request, without cookies.
    fn get(&self, url: &Url) -> anyhow::Result<RobotsResponse>;
}

pub struct RobotsResponse {
    pub status: u16,
    /// Their names are in lower case.
    pub headers: Vec<(String, String)>,
    /// Empty unless the status is 2xx.
    pub text: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    until: Moment,
    file: RobotsFile,
}

pub struct Robots {
    until: Moment,
    rules: Result<RobotsRules, String>,
}

pub struct RobotsCache {
    folder: PathBuf,
    parsed: Mutex<HashMap<Origin, Arc<Robots>>>,
    source: OnceLock<Box<dyn RobotsSource>>,
}

impl RobotsCache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, parsed: Mutex::default(), source: OnceLock::new() }
    }

    /// The first one stays.
    pub fn set_source(&self, source: impl RobotsSource + 'static) {
        self.source.get_or_init(|| Box::new(source));
    }

    pub fn source(&self) -> Option<&dyn RobotsSource> {
        self.source.get().map(Box::as_ref)
    }

    /// Refuses a request that is forbidden, and gives any other its crawl delay. False if the file
    /// has yet to be fetched.
    pub fn clears(&self, request: &mut Request, policy: &Policy) -> Result<bool, Error> {
        if !request.is_load() || request.is_for_robots() || !policy.reads_robots(&request.url) {
            return Ok(true);
        }
        let Some(robots) = self.get(&request.origin) else { return Ok(false) };
        let why = match &robots.rules {
            Ok(rules) if rules.allows(&request.url) => {
                request.keep_gap_of_at_least(rules.crawl_delay);
                return Ok(true);
            }
            Ok(_) => "forbids it; leave it out, or ask the site's owner".into(),
            Err(why) => format!("can't be read ({why}); try again in 10 minutes"),
        };
        Err(Error::Forbidden(format!(
            "{} was not sent, as robots.txt {why}",
            address::brief(&request.url)
        )))
    }

    pub fn get(&self, origin: &Origin) -> Option<Arc<Robots>> {
        let is_fresh = |until: Moment| until > Moment::now() && until - Moment::now() <= KEPT_FOR;
        let known =
            self.parsed.guard().get(origin).filter(|robots| is_fresh(robots.until)).cloned();
        known.or_else(|| {
            let stored: Stored = serde_json::from_slice(&fs::read(self.path(origin)).ok()?).ok()?;
            is_fresh(stored.until).then(|| self.remember(origin, stored))
        })
    }

    /// This process knows it even if the disk won't take it.
    pub fn put(&self, origin: &Origin, file: RobotsFile) -> io::Result<()> {
        let kept_for = if file.is_ok() { KEPT_FOR } else { FAILURE_KEPT_FOR };
        let (stored, path) = (Stored { until: Moment::now() + kept_for, file }, self.path(origin));
        let json = serde_json::to_vec(&stored)?;
        self.remember(origin, stored);
        if fastrand::u8(..64) == 0 {
            self.remove_old_files();
        }
        let _lock = Lock::beside(&path, Duration::from_secs(2))?;
        disk::replace(&path, &json)
    }

    fn remember(&self, origin: &Origin, stored: Stored) -> Arc<Robots> {
        let user_agent = self.source().map_or(env!("CARGO_PKG_NAME"), RobotsSource::user_agent);
        let rules = stored.file.map(|text| RobotsRules::parse(&text, user_agent));
        let robots = Arc::new(Robots { until: stored.until, rules });
        self.parsed.guard().insert(origin.clone(), Arc::clone(&robots));
        robots
    }

    fn remove_old_files(&self) {
        let age =
            |file: &fs::DirEntry| file.metadata().and_then(|it| it.modified()).ok()?.elapsed().ok();
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if age(&file) > Some(KEPT_FOR) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    /// An origin can be longer than a file's name may be.
    fn path(&self, origin: &Origin) -> PathBuf {
        self.folder.join(fingerprint(&origin.to_string()))
    }
}
