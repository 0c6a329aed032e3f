//! The mouse and the keyboard.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::keys::Key;
use super::refs::World;
use super::request::Target;
use super::run::{Pending, Run};
use crate::browser::chromium::{Reply, cdp};
use crate::browser::machine::{Tab, VerbEvent};

#[derive(Deserialize)]
struct Aim {
    point: [f64; 2],
    /// Of the box that the point was measured in.
    corner: [f64; 2],
    downloads: bool,
}

impl Run<'_> {
    pub fn click(&mut self, target: &Target) -> Result<()> {
        let released = self.at_target(target, |run, world| {
            let [x, y] = run.point_of(world, target)?;
            let send = |kind: &str, button: &str, buttons: u32| {
                let event = cdp!(Input::DispatchMouseEvent {
                    "type": kind, "x": x, "y": y, "button": button, "buttons": buttons,
                    "clickCount": u32::from(button != "none"),
                });
                run.send(&world.session, event)
            };
            send("mouseMoved", "none", 0);
            send("mousePressed", "left", 1);
            Ok(send("mouseReleased", "left", 0))
        })?;
        self.await_input(&released)
    }

    pub fn fill(&mut self, target: &Target, text: &str) -> Result<()> {
        let needs_typing = self.invoke_at(target, "startFilling", json!([target, text]))?;
        match (needs_typing, text) {
            (false, _) => Ok(()),
            (true, "") => self.press(&Key::parse("Delete")?),
            (true, _) => self
                .await_input(&self.send(&self.session()?, cdp!(Input::InsertText {"text": text}))),
        }
    }

    pub fn select(&mut self, target: &Target, value: &str) -> Result<()> {
        self.invoke_at(target, "select", json!([target, value]))
    }

    pub fn press(&self, key: &Key) -> Result<()> {
        let session = self.session()?;
        // Keys take another way to the page than calls do, and must not overtake those.
        self.try_call::<IgnoredAny>(&session, cdp!(Runtime::Evaluate {"expression": "0"}))?;
        let [_, up] = key.events().map(|event| self.send(&session, event));
        self.await_input(&up)
    }

    fn await_input(&self, last: &Pending<Reply>) -> Result<()> {
        let home = self.look(|scene| scene.verb.home.clone()).unwrap_or_default();
        self.until(|scene| last.has_come() || scene.machine.tab(&home).is_none_or(Tab::has_crashed))
            .context("the page did not take the input")
    }

    /// Where to click, in the coordinates of the world's session.
    fn point_of(&self, world: &World, target: &Target) -> Result<[f64; 2]> {
        #[derive(Deserialize)]
        struct Boxes {
            quads: Vec<Vec<f64>>,
        }
        let Aim { point: [x, y], corner: [left, top], downloads } =
            self.invoke(world, "aim", json!([target]))?;
        if downloads {
            self.tell(VerbEvent::ExpectsDownload);
        }
        if self.tab(|tab| tab.id == world.frame)? {
            return Ok([x, y]);
        }
        // The script knows only its own frame. Chromium knows where that frame's boxes really are.
        let aimed = self.invoke_for_node(world, "aimed", json!([]))?;
        let boxes: Boxes =
            self.call(&world.session, cdp!(DOM::GetContentQuads {"objectId": aimed}))?;
        let corners = || boxes.quads.iter().flat_map(|quad| quad.chunks_exact(2));
        ensure!(corners().next().is_some(), "it is not visible");
        let least =
            |axis: usize| corners().map(|corner| corner[axis]).fold(f64::INFINITY, f64::min);
        Ok([least(0) + x - left, least(1) + y - top])
    }
}
