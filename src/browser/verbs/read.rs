//! `text`, `html`, `markdown`, `links` and `snapshot`.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::refs::World;
use super::request::{Target, View};
use super::run::Run;
use crate::browser::chromium::cdp;
use crate::browser::machine::VerbEvent;
use crate::markdown::{self, Scope};
use crate::page::Link;
use crate::sync::Guarded;

/// Frames inside frames are read to this depth.
const DEEPEST_FRAME: usize = 8;

/// One document as the script renders it, with holes where its frames go.
#[derive(Deserialize)]
struct Rendering {
    parts: Vec<Fragment>,
    #[serde(default)]
    next_ref: u32,
    /// It is empty only because the page hides itself from screen readers.
    #[serde(default)]
    is_hidden: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Fragment {
    Text(String),
    Frame { frame: usize, indent: String },
}

#[derive(Clone, Copy)]
enum Form {
    Text,
    Markup,
    Links,
    Snapshot { controls_only: bool },
}

impl Run<'_> {
    pub fn view(&mut self, view: &View) -> Result<()> {
        match view {
            View::Text(target) => self.page.text = Some(self.text(target.as_ref())?),
            View::Html(target) => {
                self.page.html = self
                    .at(target.as_ref(), |run, world| run.invoke(world, "html", json!([target])))?;
            }
            View::Markdown { target, main_only } => {
                let markup = self.read(Form::Markup, target.as_ref())?;
                let scope = if *main_only { Scope::Main } else { Scope::Whole };
                self.page.markdown = Some(markdown::from_html(
                    &markup,
                    &self.tab(|tab| tab.place.url.clone())?,
                    scope,
                )?);
            }
            View::Links(target) => {
                self.page.links = Some(Link::all_in(&self.read(Form::Links, target.as_ref())?))
            }
            View::Snapshot { target, controls_only, find } => {
                let tree = self.snapshot(target.as_ref(), *controls_only)?;
                let found = find.as_ref().map(|text| branches_with(&tree, text));
                if found.as_ref().is_some_and(String::is_empty) {
                    self.tell(VerbEvent::Notes("no line of the snapshot has that text".into()));
                }
                self.page.snapshot = Some(found.unwrap_or(tree));
            }
        }
        Ok(())
    }

    pub fn text(&self, target: Option<&Target>) -> Result<String> {
        let mut text = self.read(Form::Text, target)?;
        // In place, since a page's text can be many megabytes.
        text.truncate(text.trim_end().len());
        text.drain(..text.len() - text.trim_start().len());
        Ok(text)
    }

    pub fn snapshot(&self, target: Option<&Target>, controls_only: bool) -> Result<String> {
        self.read(Form::Snapshot { controls_only }, target)
    }

    fn read(&self, form: Form, target: Option<&Target>) -> Result<String> {
        self.at(target, |run, world| run.render(world, form, target, 0))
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
            Form::Snapshot { controls_only } => self.render_tree(world, target, controls_only)?,
            Form::Markup => {
                self.open_closed_roots(world)?;
                self.invoke(world, "markup", json!([target]))?
            }
            Form::Links => {
                self.prepare_tree(world)?;
                self.invoke(world, "links", json!([target]))?
            }
        };
        if rendering.is_hidden && depth == 0 {
            let note =
                "the snapshot is empty because the page is aria-hidden or inert; text reads it";
            self.tell(VerbEvent::Notes(note.into()));
        }
        let mut whole = String::new();
        for part in rendering.parts {
            match part {
                Fragment::Text(text) if whole.is_empty() => whole = text,
                Fragment::Text(text) => whole += &text,
                Fragment::Frame { frame, indent } if depth < DEEPEST_FRAME => {
                    // A frame that has gone since its parent was read is no part of the page.
                    let inner =
                        self.render_frame(world, frame, form, depth + 1)?.unwrap_or_default();
                    whole.extend(inner.lines().map(|line| format!("{indent}{line}\n")));
                }
                Fragment::Frame { .. } => {}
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

    fn prepare_tree(&self, world: &World) -> Result<()> {
        // While the tree is alive, a role or a name costs microseconds. Otherwise Chromium builds it
        // afresh for each one.
        self.send(&world.session, cdp!(Accessibility::Enable));
        self.send(&world.session, cdp!(Accessibility::GetRootAXNode {"frameId": world.frame}));
        self.open_closed_roots(world)
    }

    fn render_tree(
        &self,
        world: &World,
        target: Option<&Target>,
        controls_only: bool,
    ) -> Result<Rendering> {
        self.prepare_tree(world)?;
        loop {
            let first = self.refs.guard().next();
            let rendering: Rendering =
                self.invoke(world, "snapshot", json!([target, controls_only, first]))?;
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
}

/// The lines of a snapshot that hold the text, in any case, with their ancestors.
fn branches_with(tree: &str, text: &str) -> String {
    let (text, depth) = (text.to_lowercase(), |line: &str| line.len() - line.trim_start().len());
    let (mut found, mut unprinted) = (String::new(), Vec::new());
    for line in tree.lines() {
        unprinted.retain(|ancestor: &&str| depth(ancestor) < depth(line));
        unprinted.push(line);
        if line.to_lowercase().contains(&text) {
            found.extend(unprinted.drain(..).flat_map(|line| [line, "\n"]));
        }
    }
    found
}
