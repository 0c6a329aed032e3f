//! Our script in each frame.
//!
//! The script runs in an isolated world: it sees the page's DOM, and the page can't see it.

use anyhow::{Context, Result, bail, ensure};
use headless_chrome::protocol::cdp::{Page, Runtime};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::refs::{PageRefs, World};
use super::request::Target;
use super::visit::Visit;
use crate::browser::chromium::{Refused, blank, blank_but};
use crate::page::present;
use crate::text::excerpt;

const SCRIPT: &str = concat!(
    "(() => {",
    include_str!("../page/tree.js"),
    include_str!("../page/text.js"),
    include_str!("../page/snapshot.js"),
    include_str!("../page/controls.js"),
    "})()"
);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    result: Remote,
    exception_details: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remote {
    #[serde(default, deserialize_with = "present")]
    pub value: Option<Value>,
    pub unserializable_value: Option<String>,
    pub object_id: Option<String>,
}

impl Evaluated {
    /// The result, or what was thrown as an error.
    pub fn returned(self) -> Result<Remote> {
        let Some(details) = self.exception_details else { return Ok(self.result) };
        let thrown = &details["exception"];
        let words = thrown["description"]
            .as_str()
            .or(thrown["value"].as_str())
            .or(details["text"].as_str());
        bail!("{}", excerpt(words.unwrap_or_default().lines().next().unwrap_or_default()))
    }
}

/// Whether a call failed because its document has gone.
pub fn is_gone(error: &anyhow::Error) -> bool {
    let signs =
        ["context", "object with given id", "navigated", "Session with given id", "No frame"];
    error
        .downcast_ref()
        .is_some_and(|Refused { message }| signs.iter().any(|sign| message.contains(sign)))
}

impl Visit<'_> {
    fn page_refs(&mut self) -> Result<&mut PageRefs> {
        let (id, commit) = self.tab(|tab| (tab.id.clone(), tab.commits))?;
        let pages = &mut self.refs.pages;
        self.core.state.read(|state| {
            pages.retain(|id, page| state.tab(id).is_some_and(|tab| tab.commits == page.commit))
        });
        Ok(pages.entry(id).or_insert_with(|| PageRefs { commit, ..PageRefs::default() }))
    }

    pub fn next_ref(&self) -> u32 {
        self.refs.given + 1
    }

    /// Notes that `world` has given out the refs up to `next`.
    pub fn note_refs(&mut self, world: &World, next: u32) -> Result<()> {
        let range = self.next_ref()..next;
        if !range.is_empty() {
            self.refs.given = next - 1;
            self.page_refs()?.owners.push((range, world.clone()));
        }
        Ok(())
    }

    /// Runs `work` in a frame's world. If the document is replaced under it, it starts again.
    pub fn in_frame<T>(
        &mut self,
        session: &str,
        frame: &str,
        mut work: impl FnMut(&mut Self, &World) -> Result<T>,
    ) -> Result<T> {
        let mut tries_left = 3;
        loop {
            match self.world(session, frame).and_then(|world| work(self, &world)) {
                Err(error) if is_gone(&error) && tries_left > 0 => {
                    tries_left -= 1;
                    self.page_refs()?.worlds.remove(frame);
                }
                result => return result,
            }
        }
    }

    pub fn in_page<T>(&mut self, work: impl FnMut(&mut Self, &World) -> Result<T>) -> Result<T> {
        let (session, frame) = self.tab(|tab| (tab.session.clone(), tab.id.clone()))?;
        self.in_frame(&session, &frame, work)
    }

    /// Runs `work` in the world that can find the target.
    pub fn at_target<T>(
        &mut self,
        target: &Target,
        mut work: impl FnMut(&mut Self, &World) -> Result<T>,
    ) -> Result<T> {
        let Target::Ref(number) = *target else {
            return self.in_page(work).with_context(|| target.to_string());
        };
        if number >= self.next_ref() && self.caller.settings.implies_snapshots {
            self.snapshot(true)?;
        }
        ensure!(
            (1..self.next_ref()).contains(&number),
            "{target}: no snapshot has given out this ref"
        );
        let owners = &self.page_refs()?.owners;
        let world = owners
            .iter()
            .find(|(range, _)| range.contains(&number))
            .map(|(_, world)| world.clone());
        match world.map(|world| work(self, &world)) {
            Some(result) if !result.as_ref().is_err_and(is_gone) => {
                result.with_context(|| target.to_string())
            }
            _ => {
                bail!("{target}: the ref is stale, since the page has changed; take a new snapshot")
            }
        }
    }

    fn world(&mut self, session: &str, frame: &str) -> Result<World> {
        if let Some(world) =
            self.page_refs()?.worlds.get(frame).filter(|world| world.session == session)
        {
            return Ok(world.clone());
        }
        let create = Page::CreateIsolatedWorld {
            world_name: Some("harnery".into()),
            ..blank_but("frameId", frame)
        };
        let context = self
            .call::<Page::CreateIsolatedWorldReturnObject>(session, create)?
            .execution_context_id;
        let install =
            Runtime::Evaluate { expression: SCRIPT.into(), context_id: Some(context), ..blank() };
        let object =
            self.call::<Evaluated>(session, install)?.returned()?.object_id.context("no script")?;
        let world = World { session: session.into(), frame: frame.into(), context, object };
        self.page_refs()?.worlds.insert(frame.into(), world.clone());
        Ok(world)
    }

    /// Calls one of the script's functions. The arguments travel as data, never as code.
    pub fn invoke<T: DeserializeOwned>(
        &self,
        world: &World,
        function: &'static str,
        arguments: Value,
    ) -> Result<T> {
        let returned = self.call_script(world, function, data(arguments), true)?;
        Ok(serde_json::from_value(returned.value.unwrap_or_default())?)
    }

    /// As [`Self::invoke`], for a function that returns a node. Gives the node's object id.
    pub fn invoke_for_node(
        &self,
        world: &World,
        function: &'static str,
        arguments: Value,
    ) -> Result<String> {
        self.call_script(world, function, data(arguments), false)?
            .object_id
            .context("the node has gone")
    }

    /// As [`Self::invoke`], with one node for an argument.
    pub fn invoke_with_node(
        &self,
        world: &World,
        function: &'static str,
        object_id: String,
    ) -> Result<()> {
        let node = Runtime::CallArgument { object_id: Some(object_id), ..blank() };
        self.call_script(world, function, node, true).map(drop)
    }

    fn call_script(
        &self,
        world: &World,
        function: &'static str,
        argument: Runtime::CallArgument,
        by_value: bool,
    ) -> Result<Remote> {
        let call = Runtime::CallFunctionOn {
            function_declaration: format!(
                "function (given) {{ return this.{function}(...[given].flat()) }}"
            ),
            object_id: Some(world.object.clone()),
            arguments: Some(vec![argument]),
            return_by_value: Some(by_value),
            await_promise: Some(true),
            ..blank()
        };
        self.call::<Evaluated>(&world.session, call)?.returned()
    }
}

fn data(value: Value) -> Runtime::CallArgument {
    Runtime::CallArgument { value: Some(value), ..blank() }
}
