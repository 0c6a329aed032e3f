//! `screenshot`.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::request::Picture;
use super::run::Run;
use crate::browser::chromium::cdp;

/// Chromium can't draw a taller picture.
const LONGEST_SIDE: f64 = 16_384.0;
/// Models' interfaces refuse a taller one.
const LONGEST_SIDE_FOR_AGENT: f64 = 8_000.0;

#[derive(Deserialize)]
struct Captured {
    data: String,
}

impl Run<'_> {
    pub fn screenshot(&mut self, picture: Picture) -> Result<()> {
        let session = self.session()?;
        self.bring_forward();
        let format = picture.format.name();
        let mut capture = cdp!(Page::CaptureScreenshot {
            "format": format, "captureBeyondViewport": picture.full_page, "optimizeForSpeed": true,
        });
        if picture.full_page {
            let metrics: Value = self.call(&session, cdp!(Page::GetLayoutMetrics))?;
            let sides = ["width", "height"]
                .map(|side| metrics["cssContentSize"][side].as_f64().unwrap_or(1.0));
            let is_for_agent = self.driver.options.is_for_agent();
            let longest = if is_for_agent { LONGEST_SIDE_FOR_AGENT } else { LONGEST_SIDE };
            if sides.iter().any(|side| *side > longest) {
                self.caller.warn(format!("the picture is cut at {longest} pixels"));
            }
            let [width, height] = sides.map(|side| side.min(longest));
            capture.params["clip"] =
                json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
        }
        self.page.picture = Some(self.call::<Captured>(&session, capture)?.data);
        Ok(())
    }
}
