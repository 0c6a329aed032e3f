//! `text`, `html`, `snapshot` and `wait`.

use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::refs::World;
use super::request::{Target, View};
use super::run::Run;
use crate::browser::chromium::cdp;
use crate::sync::Guarded;
use crate::text::duration::show;

/// Frames inside frames are read to this depth.
const DEEPEST_FRAME: usize = 8;
/// `wait` asks the page for this long at a time, so that it notices a block.
const WAITING_SLICE: Duration = Duration::from_millis(250);

/// One document as the script renders it, with holes where its frames go.
#[derive(Deserialize)]
struct Rendering {
    parts: Vec<Part>,
    #[serde(default)]
    next_ref: u32,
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

impl Run<'_> {
    pub fn view(&mut self, view: &View) -> Result<()> {
        match view {
            View::Text(target) => {
                let target = target.as_ref();
                let mut text =
                    self.at(target, |run, world| run.render(world, Form::Text, target, 0))?;
                // In place, since a page's text can be many megabytes.
                text.truncate(text.trim_end().len());
                text.drain(..text.len() - text.trim_start().len());
                self.page.text = Some(text);
            }
            View::Html(target) => {
                self.page.html = self
                    .at(target.as_ref(), |run, world| run.invoke(world, "html", json!([target])))?;
            }
            View::Snapshot { controls_only } => {
                self.page.snapshot = Some(self.snapshot(*controls_only)?)
            }
        }
        Ok(())
    }

    pub fn snapshot(&self, controls_only: bool) -> Result<String> {
        self.in_page(|run, world| run.render(world, Form::Snapshot { controls_only }, None, 0))
    }

    fn at<T>(
        &self,
        target: Option<&Target>,
        work: impl FnMut(&Self, &World) -> Result<T>,
    ) -> Result<T> {
        match target {
            Some(target) => self.at_target(target, work),
            None => self.in_page(work),
        }
    }

    fn render(
        &self,
        world: &World,
        form: Form,
        target: Option<&Target>,
        depth: usize,
    ) -> Result<String> {
        let rendering = match form {
            Form::Text => self.render_text(world, target)?,
            Form::Snapshot { controls_only } => self.render_tree(world, controls_only)?,
        };
        let mut whole = String::new();
        for part in rendering.parts {
            match part {
                Part::Text(text) if whole.is_empty() => whole = text,
                Part::Text(text) => whole += &text,
                Part::Frame { frame, indent } if depth < DEEPEST_FRAME => {
                    // A frame that has gone since its parent was read is no part of the page.
                    let inner =
                        self.render_frame(world, frame, form, depth + 1)?.unwrap_or_default();
                    whole.extend(inner.lines().map(|line| format!("{indent}{line}\n")));
                }
                Part::Frame { .. } => {}
            }
        }
        Ok(whole)
    }

    fn render_text(&self, world: &World, target: Option<&Target>) -> Result<Rendering> {
        if let Some(rendering) = self.invoke(world, "text", json!([target]))? {
            return Ok(rendering);
        }
        self.open_closed_roots(world)?;
        self.invoke(world, "text", json!([target, true]))
    }

    fn render_tree(&self, world: &World, controls_only: bool) -> Result<Rendering> {
        // While the tree is alive, a role or a name costs microseconds. Otherwise Chromium builds it
        // afresh for each one.
        self.send(&world.session, cdp!(Accessibility::Enable));
        self.send(&world.session, cdp!(Accessibility::GetRootAXNode {"frameId": world.frame}));
        self.open_closed_roots(world)?;
        loop {
            let first = self.refs.guard().next();
            let rendering: Rendering =
                self.invoke(world, "snapshot", json!([controls_only, first]))?;
            if self.with_refs(|refs, page| refs.give(page, first..rendering.next_ref, world))? {
                return Ok(rendering);
            }
            self.invoke::<()>(world, "forgetRefs", json!([first, rendering.next_ref]))?;
        }
    }

    fn render_frame(
        &self,
        parent: &World,
        index: usize,
        form: Form,
        depth: usize,
    ) -> Result<Option<String>> {
        let owner = self.invoke_for_node(parent, "frame", json!([index]))?;
        let owner: Value =
            self.call(&parent.session, cdp!(DOM::DescribeNode {"objectId": owner}))?;
        let Some(frame) = owner["node"]["frameId"].as_str() else { return Ok(None) };
        let remote = self.driver.read(|machine| machine.session_of_frame(frame).cloned());
        let session = remote.unwrap_or_else(|| parent.session.clone());
        let mut render = |run: &Self, world: &World| run.render(world, form, None, depth);
        // The first try finds out if the frame has had another document since it was last read.
        match self.in_frame(&session, frame, &mut render)? {
            None => self.in_frame(&session, frame, &mut render),
            rendered => Ok(rendered),
        }
    }

    /// Hands the script the closed shadow roots, which only the debugger can see.
    fn open_closed_roots(&self, world: &World) -> Result<()> {
        let (session, document) =
            (&world.session, self.invoke_for_node(world, "document", json!([]))?);
        // Serialising is far cheaper than listing the nodes, and most pages have no such root.
        let serialise = cdp!(DOM::GetOuterHTML {"objectId": document, "includeShadowDOM": true});
        if !self
            .call::<Box<RawValue>>(session, serialise)?
            .get()
            .contains(r#"shadowrootmode=\"closed\""#)
        {
            return Ok(());
        }
        self.send(session, cdp!(DOM::Enable));
        let listing =
            self.send(session, cdp!(DOM::GetFlattenedDocument {"depth": -1, "pierce": true}));
        self.send(session, cdp!(DOM::Disable));
        let listing: Value = self.reply(&listing)?.read()?;
        let roots =
            listing["nodes"].as_array().into_iter().flatten().map(|node| &node["shadowRoots"][0]);
        for root in roots.filter(|root| root["shadowRootType"] == "closed") {
            let resolve = cdp!(DOM::ResolveNode {
                "backendNodeId": root["backendNodeId"], "executionContextId": world.context,
            });
            // A root in another origin's frame doesn't resolve here, and is that frame's business.
            let resolved: Value = self.try_call(session, resolve)?.unwrap_or_default();
            if let Some(root) = resolved["object"]["objectId"].as_str() {
                self.invoke_with_node(world, "adoptRoot", root)?;
            }
        }
        Ok(())
    }

    pub fn await_element(&self, target: &Target) -> Result<()> {
        loop {
            let slice = WAITING_SLICE.min(self.timeout().saturating_sub(self.elapsed()));
            let appeared =
                self.invoke_at(target, "appearance", json!([target, slice.as_millis() as u64]));
            if self.has_timed_out() && !appeared.as_ref().is_ok_and(|appeared| *appeared) {
                bail!("{target} did not appear within {}", show(self.timeout()));
            }
            if appeared? || self.look(|scene| scene.verb.is_blocked()) {
                return Ok(());
            }
        }
    }
}
