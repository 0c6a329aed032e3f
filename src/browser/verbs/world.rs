//! Our script in each frame, and the refs that lead into it.
//!
//! The script runs in an isolated world: it sees the page's DOM, and the page can't see it.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::refs::{PageId, Refs, World};
use super::request::Target;
use super::run::Run;
use super::script::{Evaluated, script_call};
use crate::browser::chromium::cdp;
use crate::browser::machine::{Readiness, VerbEvent};
use crate::sync::Guarded;

const SCRIPT: &str = concat!(
    "(() => {",
    include_str!("../page/tree.js"),
    include_str!("../page/text.js"),
    include_str!("../page/snapshot.js"),
    include_str!("../page/controls.js"),
    include_str!("../page/fields.js"),
    include_str!("../page/scroll.js"),
    include_str!("../page/markup.js"),
    include_str!("../page/interface.js"),
    "})()"
);
/// How long a document that has just arrived gets for the rest of its HTML.
const PARSING: Duration = Duration::from_secs(2);

impl Run<'_> {
    pub fn with_refs<T>(&self, work: impl FnOnce(&mut Refs, PageId) -> T) -> Result<T> {
        let mut refs = self.refs.guard();
        self.driver.read(|machine| refs.forget_pages_left(machine));
        Ok(work(&mut refs, self.tab(|tab| (tab.id.clone(), tab.place.commits))?))
    }

    /// Runs `work` in the tab's own world. If the document is replaced under it, it starts again.
    pub fn in_page<T>(&self, mut work: impl FnMut(&Self, &World) -> Result<T>) -> Result<T> {
        for tries in 1.. {
            // A page that has only just arrived would be read as empty.
            self.within(PARSING, |scene| {
                scene.verb.clock.is_stopped()
                    || scene.tab().is_none_or(|it| it.readiness != Readiness::Parsing)
            })?;
            let (session, frame) = self.tab(|tab| (tab.session.clone(), tab.id.clone()))?;
            if let Some(result) = self.in_frame(&session, &frame, &mut work)? {
                return Ok(result);
            }
            if tries == 3 || self.look(|scene| scene.verb.is_blocked()) {
                self.tell(VerbEvent::RefusesLoads);
            }
            if self.has_timed_out() {
                break;
            }
        }
        bail!("the page keeps replacing itself")
    }

    /// `None` if the frame's document has gone.
    pub fn in_frame<T>(
        &self,
        session: &str,
        frame: &str,
        work: &mut impl FnMut(&Self, &World) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(world) = self.world(session, frame)? else { return Ok(None) };
        let result = self.in_world(&world, work)?;
        if result.is_none() {
            self.with_refs(|refs, page| refs.of(page).worlds.remove(frame))?;
        }
        Ok(result)
    }

    fn in_world<T>(
        &self,
        world: &World,
        work: &mut impl FnMut(&Self, &World) -> Result<T>,
    ) -> Result<Option<T>> {
        work(self, world).map(Some).or_else(|error| {
            let ping = script_call(world, "origin", &json!({"value": []}), true);
            match self.try_call::<IgnoredAny>(&world.session, ping) {
                Ok(None) => Ok(None),
                _ => Err(error),
            }
        })
    }

    /// Runs `work` in the world that can find the target, or else in the tab's own.
    pub fn at<T>(
        &self,
        target: Option<&Target>,
        work: impl FnMut(&Self, &World) -> Result<T>,
    ) -> Result<T> {
        match target {
            Some(target) => self.at_target(target, work),
            None => self.in_page(work),
        }
    }

    pub fn at_target<T>(
        &self,
        target: &Target,
        work: impl FnMut(&Self, &World) -> Result<T>,
    ) -> Result<T> {
        let stale = || {
            format!("{target}: the ref is stale, since the page has changed; take a new snapshot")
        };
        self.at_live_target(target, work)?.with_context(stale)
    }

    /// As [`Self::invoke`], in the world that can find the target.
    pub fn invoke_at<T: DeserializeOwned>(
        &self,
        target: &Target,
        function: &'static str,
        arguments: Value,
    ) -> Result<T> {
        self.at_target(target, |run, world| run.invoke(world, function, arguments.clone()))
    }

    /// `None` for a ref whose document has gone.
    pub fn at_live_target<T>(
        &self,
        target: &Target,
        mut work: impl FnMut(&Self, &World) -> Result<T>,
    ) -> Result<Option<T>> {
        let Target::Ref(number) = *target else {
            return self.in_page(work).map(Some).with_context(|| target.to_string());
        };
        let is_given = || (1..self.refs.guard().next()).contains(&number);
        if !is_given() && self.caller.settings.implies_snapshots {
            self.snapshot(None, true)?;
        }
        ensure!(is_given(), "{target}: no snapshot has given out this ref");
        let world = self.with_refs(|refs, page| refs.of(page).owner_of(number))?;
        world
            .map_or(Ok(None), |world| self.in_world(&world, &mut work))
            .with_context(|| target.to_string())
    }

    fn world(&self, session: &str, frame: &str) -> Result<Option<World>> {
        let known = self.with_refs(|refs, page| refs.of(page).worlds.get(frame).cloned())?;
        if let Some(world) = known.filter(|world| world.session == session) {
            return Ok(Some(world));
        }
        let create = cdp!(Page::CreateIsolatedWorld {"frameId": frame, "worldName": "harnery"});
        let Some(created) = self.try_call::<Value>(session, create)? else { return Ok(None) };
        let context = serde_json::from_value(created["executionContextId"].clone())?;
        let install = cdp!(Runtime::Evaluate {"expression": SCRIPT, "contextId": context});
        let Some(installed) = self.try_call::<Evaluated>(session, install)? else {
            return Ok(None);
        };
        let object = installed.returned()?.object_id.context("no script")?;
        let world = World { session: session.into(), frame: frame.into(), context, object };
        // Two reads at once must end up with one script, or its refs would differ.
        self.with_refs(|refs, page| {
            let worlds = &mut refs.of(page).worlds;
            worlds.retain(|own, known| own != frame || known.session == session);
            Some(worlds.entry(frame.into()).or_insert(world).clone())
        })
    }
}
