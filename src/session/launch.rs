//! The browser that an `open` asks for.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::browser::{Caller, Options};

#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub options: Options,
    /// The browser's flags that were on the command line.
    pub flags: Vec<String>,
}

impl Launch {
    /// A session keeps its options. Going on would be wrong where they decide who it appears to be.
    pub(super) fn check_against(&self, running: &Options, caller: &Caller) -> Result<()> {
        let wanted = &self.options;
        let (proxies, own) = (&wanted.network.proxies, &running.network.proxies);
        let is_met = |wanted: &Option<Url>, own| wanted.is_none() || wanted == own;
        ensure!(
            self.flags.iter().any(|flag| flag == "proxy")
                || (is_met(&proxies.http, &own.http) && is_met(&proxies.https, &own.https)),
            "the session was opened without the proxy that the environment names; close it, or use \
         another --name"
        );
        for flag in &self.flags {
            let is_same = match flag.as_str() {
                "proxy" => wanted.network.proxies == running.network.proxies,
                "cookie-jar" | "no-cookies" => wanted.jar == running.jar,
                "profile" => wanted.profile == running.profile,
                _ => continue,
            };
            ensure!(
                is_same,
                "the session was opened without this --{flag}; close it, or use another --name"
            );
        }
        if !self.flags.is_empty() && wanted != running {
            caller.warn("the session keeps the browser options that it was opened with".into());
        }
        Ok(())
    }
}
