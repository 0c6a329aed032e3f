//! `text`, `html`, `snapshot`, `wait` and `screenshot`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use headless_chrome::protocol::cdp::{Accessibility, DOM, Page};
use serde::Deserialize;
use serde_json::{Value, json};

use super::refs::World;
use super::request::{Format, Picture, Target, View};
use super::visit::Visit;
use crate::browser::chromium::{Refused, blank};
use crate::text::duration::show;

/// Frames inside frames are read to this depth.
const DEEPEST_FRAME: usize = 8;
/// Chromium can't draw a taller picture.
const TALLEST_PICTURE: f64 = 16_384.0;

/// One document as the script renders it, with holes where its frames go.
#[derive(Deserialize)]
struct Rendering {
    parts: Vec<Part>,
    next_ref: Option<u32>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Part {
    Text(String),
    Frame { frame: usize, indent: String },
}

#[derive(Clone, Copy)]
enum Form {
    Text,
    Snapshot { controls_only: bool },
}

impl Visit<'_> {
    pub fn view(&mut self, view: &View) -> Result<()> {
        match view {
            View::Text(target) => {
                let mut text = self.at(target.as_ref(), |visit, world| {
                    visit.render(world, Form::Text, target.as_ref(), 0)
                })?;
                // In place, since a page's text can be many megabytes.
                text.truncate(text.trim_end().len());
                text.drain(..text.len() - text.trim_start().len());
                self.outcome.text = Some(text);
            }
            View::Html(target) => {
                self.outcome.html = self.at(target.as_ref(), |visit, world| {
                    visit.invoke(world, "html", json!([target]))
                })?;
            }
            View::Snapshot { controls_only } => {
                self.outcome.snapshot = Some(self.snapshot(*controls_only)?)
            }
        }
        Ok(())
    }

    pub fn snapshot(&mut self, controls_only: bool) -> Result<String> {
        self.in_page(|visit, world| visit.render(world, Form::Snapshot { controls_only }, None, 0))
    }

    fn at<T>(
        &mut self,
        target: Option<&Target>,
        work: impl FnMut(&mut Self, &World) -> Result<T>,
    ) -> Result<T> {
        match target {
            Some(target) => self.at_target(target, work),
            None => self.in_page(work),
        }
    }

    fn render(
        &mut self,
        world: &World,
        form: Form,
        target: Option<&Target>,
        depth: usize,
    ) -> Result<String> {
        let rendering: Rendering = match form {
            Form::Text => match self.invoke(world, "text", json!([target]))? {
                Some(rendering) => rendering,
                None => {
                    self.open_closed_roots(world)?;
                    self.invoke(world, "text", json!([target, true]))?
                }
            },
            Form::Snapshot { controls_only } => {
                // While the tree is alive, a role or a name costs microseconds. Otherwise Chromium
                // builds it afresh for each one.
                self.send(&world.session, Accessibility::Enable(None));
                self.send(
                    &world.session,
                    Accessibility::GetRootAXNode { frame_id: Some(world.frame.clone()) },
                );
                self.open_closed_roots(world)?;
                self.invoke(world, "snapshot", json!([controls_only, self.next_ref()]))?
            }
        };
        self.note_refs(world, rendering.next_ref.unwrap_or(0))?;
        let mut whole = String::new();
        for part in rendering.parts {
            match part {
                Part::Text(text) if whole.is_empty() => whole = text,
                Part::Text(text) => whole += &text,
                Part::Frame { frame, indent } if depth < DEEPEST_FRAME => {
                    match self.render_frame(world, frame, form, depth + 1) {
                        Ok(inner) => {
                            whole.extend(inner.lines().map(|line| format!("{indent}{line}\n")))
                        }
                        // A frame that has gone since its parent was read is no part of the page.
                        Err(error) if error.is::<Refused>() => {}
                        Err(error) => return Err(error),
                    }
                }
                Part::Frame { .. } => {}
            }
        }
        Ok(whole)
    }

    fn render_frame(
        &mut self,
        parent: &World,
        index: usize,
        form: Form,
        depth: usize,
    ) -> Result<String> {
        let object_id = Some(self.invoke_for_node(parent, "frame", json!([index]))?);
        let owner: Value =
            self.call(&parent.session, DOM::DescribeNode { object_id, ..blank() })?;
        let Some(frame) = owner["node"]["frameId"].as_str() else { return Ok(String::new()) };
        let remote = self.core.state.read(|state| state.remote_frames.get(frame).cloned());
        let session = remote.unwrap_or_else(|| parent.session.clone());
        self.in_frame(&session, frame, |visit, world| visit.render(world, form, None, depth))
    }

    /// Hands the script the closed shadow roots, which only the debugger can see.
    fn open_closed_roots(&self, world: &World) -> Result<()> {
        let object_id = Some(self.invoke_for_node(world, "document", json!([]))?);
        // Serialising is far cheaper than listing the nodes, and most pages have no such root.
        let serialise = DOM::GetOuterHTML { object_id, include_shadow_dom: Some(true), ..blank() };
        let html: Box<serde_json::value::RawValue> = self.call(&world.session, serialise)?;
        if !html.get().contains(r#"shadowrootmode=\"closed\""#) {
            return Ok(());
        }
        self.send(&world.session, blank::<DOM::Enable>());
        let listing = self.send(
            &world.session,
            DOM::GetFlattenedDocument { depth: Some(1 << 20), pierce: Some(true) },
        );
        self.send(&world.session, DOM::Disable(None));
        let listing: Value = self.reply(listing)?;
        let roots =
            listing["nodes"].as_array().into_iter().flatten().map(|node| &node["shadowRoots"][0]);
        for root in roots.filter(|root| root["shadowRootType"] == "closed") {
            let backend_node_id = root["backendNodeId"].as_u64().map(|id| id as u32);
            let resolve = DOM::ResolveNode {
                backend_node_id,
                execution_context_id: Some(world.context),
                ..blank()
            };
            // A root in another origin's frame doesn't resolve here, and is that frame's business.
            let resolved = self.call::<Value>(&world.session, resolve).unwrap_or_default();
            if let Some(object_id) = resolved["object"]["objectId"].as_str() {
                self.invoke_with_node(world, "adoptRoot", object_id.into())?;
            }
        }
        Ok(())
    }

    pub fn await_element(&mut self, target: &Target) -> Result<()> {
        let mut left = self.timeout();
        // In slices, so that a block is noticed, and time at the gate is left out.
        while !left.is_zero() {
            let (slice, started) = (left.min(Duration::from_millis(500)), Instant::now());
            let was_gated = self.core.state.read(|state| state.is_gated());
            let arguments = json!([target, slice.as_millis() as u64 / 2]);
            let appeared = self.at_target(target, |visit, world| {
                visit.invoke(world, "appearance", arguments.clone())
            })?;
            if appeared || self.core.state.read(|state| state.errand_is(|e| e.is_blocked())) {
                return Ok(());
            }
            if !was_gated {
                left = left.saturating_sub(started.elapsed().min(slice));
            }
        }
        // Not a `TimedOut`, which would stop the page's own loading.
        bail!("{target} did not appear within {}", show(self.timeout()))
    }

    pub fn screenshot(&mut self, picture: Picture) -> Result<()> {
        let session = self.session()?;
        self.bring_forward();
        let mut clip = None;
        if picture.full_page {
            let metrics: Value = self.call(&session, Page::GetLayoutMetrics(None))?;
            let [width, height] = ["width", "height"]
                .map(|side| metrics["cssContentSize"][side].as_f64().unwrap_or(1.0));
            if width.max(height) > TALLEST_PICTURE {
                self.caller.warn(format!("the picture is cut at {TALLEST_PICTURE} pixels"));
            }
            let (width, height) = (width.min(TALLEST_PICTURE), height.min(TALLEST_PICTURE));
            clip = Some(Page::Viewport { x: 0.0, y: 0.0, width, height, scale: 1.0 });
        }
        let capture = Page::CaptureScreenshot {
            format: Some(match picture.format {
                Format::Png => Page::CaptureScreenshotFormatOption::Png,
                Format::Jpeg => Page::CaptureScreenshotFormatOption::Jpeg,
                Format::Webp => Page::CaptureScreenshotFormatOption::Webp,
            }),
            clip,
            capture_beyond_viewport: Some(picture.full_page),
            optimize_for_speed: Some(true),
            ..blank()
        };
        self.outcome.picture =
            Some(self.call::<Page::CaptureScreenshotReturnObject>(&session, capture)?.data);
        Ok(())
    }
}
