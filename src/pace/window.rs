//! The range from which gaps are drawn.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::text::{duration, excerpt};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub min: Duration,
    pub max: Duration,
}

impl Window {
    /// The gap that lies `fraction` of the way through the window.
    pub fn at(self, fraction: f64) -> Duration {
        self.min + self.max.saturating_sub(self.min).mul_f64(fraction)
    }

    pub fn at_least(self, floor: Duration) -> Self {
        Self { min: self.min.max(floor), max: self.max.max(floor) }
    }

    pub fn draw(self) -> Duration {
        self.at(fastrand::f64())
    }

    /// `20s-60s`, or one duration for a fixed gap.
    pub fn parse(text: &str) -> Result<Self> {
        let (min, max) = text.split_once('-').unwrap_or((text, text));
        // In `500-900ms` the unit belongs to both ends.
        let unit = max.trim().trim_start_matches(|c: char| !c.is_alphabetic());
        let shared =
            duration::number(min.trim()).is_some() && unit.chars().all(char::is_alphabetic);
        let min = duration::parse(&format!("{min}{}", if shared { unit } else { "" }))?;
        let max = duration::parse(max)?;
        ensure!(min <= max, "the window '{}' ends before it starts", excerpt(text));
        Ok(Self { min, max })
    }
}
