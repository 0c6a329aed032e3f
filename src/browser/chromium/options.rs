//! What a browser is started with.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::net::Network;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub executable: PathBuf,
    pub extra_flags: Vec<String>,
    pub network: Network,
    pub jar: Option<PathBuf>,
    pub profile: Option<PathBuf>,
    pub headed: bool,
    /// Whether a person will use it, and no verb. Nothing is then added to their pages.
    pub is_for_person: bool,
    pub viewport: Option<Viewport>,
}

impl Options {
    /// Whether it is the tool server's, whose steps come from an agent that may have been misled.
    pub fn is_for_agent(&self) -> bool {
        self.network.fence.is_some()
    }

    /// The size that pages are given. A window keeps its own unless one was asked for.
    pub fn fixed_viewport(&self) -> Option<Viewport> {
        self.viewport.or((!self.headed).then_some(Viewport { width: 1280, height: 720 }))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

impl Viewport {
    pub fn parse(text: &str) -> Result<Self> {
        let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=10_000).contains(side));
        let sides = text.split_once(['x', 'X', ',']);
        let size = sides
            .and_then(|(width, height)| Some(Self { width: side(width)?, height: side(height)? }));
        size.context("it must be like 1280x720, with sides of at most 10000")
    }
}
