//! The jar's format: a Playwright storage state.

use std::path::Path;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cookie::Cookie;
use crate::failure::Failure;
use crate::text::input;

#[derive(Default, Serialize, Deserialize)]
pub struct StorageState<C = Cookie> {
    pub cookies: Vec<C>,
    /// Local storage that another program has put there. harnery keeps its own beside the jar.
    #[serde(default)]
    pub origins: Vec<Value>,
    #[serde(flatten)]
    other_fields: Map<String, Value>,
}

impl<C: DeserializeOwned> StorageState<C> {
    pub(super) fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let (text, path) = (input::decode(bytes), path.display());
        if text.starts_with('#') && text.contains("HTTP Cookie File") {
            let advice = "fetch -b reads it, fetch -c writes it, and 'cookies import' takes it in";
            let problem = format!("{path} is a cookies.txt, not a jar; {advice}");
            return Err(Failure::fatal(problem).into());
        }
        // What `mktemp` leaves is a new jar.
        let json = if text.trim().is_empty() { r#"{"cookies": []}"# } else { &text };
        serde_json::from_str(json).map_err(|error| {
            // serde's own words quote the value that it didn't expect, and that may be a secret.
            let (line, column) = (error.line(), error.column());
            Failure::fatal(format!("{path} is damaged at line {line}, column {column}")).into()
        })
    }

    pub(super) fn with_cookies<T>(&self, cookies: Vec<T>) -> StorageState<T> {
        let (origins, other_fields) = (self.origins.clone(), self.other_fields.clone());
        StorageState { cookies, origins, other_fields }
    }
}
