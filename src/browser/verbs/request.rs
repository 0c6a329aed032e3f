//! Verbs as typed requests.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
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
    Wait(Condition),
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
    Markdown { target: Option<Target>, main_only: bool },
    Links(Option<Target>),
    Snapshot { target: Option<Target>, controls_only: bool, find: Option<String> },
}

#[derive(Serialize, Deserialize)]
pub enum Condition {
    Shown(Target),
    Gone(Target),
    Text(String),
    Url(String),
    Time(Duration),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
    Top,
    Bottom,
}

impl Direction {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(match text {
            "up" => Self::Up,
            "down" => Self::Down,
            "top" => Self::Top,
            "bottom" => Self::Bottom,
            _ => bail!("'{}' is not up, down, top or bottom", excerpt(text)),
        })
    }
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    Click(Target),
    Hover(Target),
    SetChecked(Target, bool),
    Scroll(Direction, Option<Target>),
    Upload(Target, Vec<PathBuf>),
    Download(Target),
    Fill(Target, String),
    Type(Target, String),
    Select(Target, String),
    Press(Key),
    Eval(String),
}

impl Action {
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Click(target)
            | Self::Hover(target)
            | Self::SetChecked(target, _)
            | Self::Upload(target, _)
            | Self::Download(target)
            | Self::Fill(target, _)
            | Self::Type(target, _)
            | Self::Select(target, _) => Some(target),
            Self::Scroll(_, target) => target.as_ref(),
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

impl Format {
    pub fn of_file(file: &Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "png" => Some(Self::Png),
            "jpg" | "jpeg" => Some(Self::Jpeg),
            "webp" => Some(Self::Webp),
            _ => None,
        }
    }

    /// As Chromium and media types spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpeg",
            Self::Webp => "webp",
        }
    }
}

impl Picture {
    pub fn for_file(file: &Path, full_page: bool) -> Self {
        Self { format: Format::of_file(file).unwrap_or(Format::Png), full_page }
    }
}
