//! Verbs as typed requests.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use url::Url;

use super::keys::Key;
use crate::text::excerpt;

#[derive(Serialize, Deserialize)]
pub enum Verb {
    /// The views are of the page that was reached, as part of the same step.
    Navigate(Navigation, Vec<View>),
    Read(View),
    Act {
        action: Action,
        confirms: bool,
    },
    Wait(Target),
    Screenshot(Picture),
    Tabs,
    SwitchTab(u32),
    CloseTab(Option<u32>),
    /// Opens the URL for a person, and returns when they have closed every tab.
    HandOver(Url),
}

#[derive(Serialize, Deserialize)]
pub enum Navigation {
    Open(Url),
    Goto(Url),
    Reload,
    Back,
    Forward,
}

#[derive(Serialize, Deserialize)]
pub enum View {
    Text(Option<Target>),
    Html(Option<Target>),
    Snapshot { controls_only: bool },
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    Click(Target),
    Fill(Target, String),
    Select(Target, String),
    Press(Key),
    Eval(String),
}

impl Action {
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Click(target) | Self::Fill(target, _) | Self::Select(target, _) => Some(target),
            Self::Press(_) | Self::Eval(_) => None,
        }
    }
}

/// An element, as the user names it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Target {
    Ref(u32),
    Selector(String),
}

impl Target {
    pub fn parse(text: &str) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "the target is empty");
        let Some(name) = text.trim().strip_prefix('@') else {
            return Ok(Self::Selector(text.into()));
        };
        let number = name.strip_prefix('e').and_then(|number| number.parse().ok());
        number
            .map(Self::Ref)
            .with_context(|| format!("'{}' is not a ref such as @e3", excerpt(text)))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ref(number) => write!(f, "@e{number}"),
            Self::Selector(selector) => write!(f, "'{}'", excerpt(selector)),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Picture {
    pub format: Format,
    pub full_page: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Format {
    Png,
    Jpeg,
    Webp,
}

impl Picture {
    pub fn for_file(file: &Path, full_page: bool) -> Self {
        let format = match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("jpg" | "jpeg") => Format::Jpeg,
            Some("webp") => Format::Webp,
            _ => Format::Png,
        };
        Self { format, full_page }
    }
}
