//! `click`, `hover`, `check`, `uncheck` and `scroll`.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;

use super::refs::World;
use super::request::{Direction, Target};
use super::run::{Pending, Run};
use crate::browser::chromium::{Call, Reply, cdp};
use crate::browser::machine::{Tab, VerbEvent};

type Point = [f64; 2];

#[derive(Deserialize)]
struct Aim {
    point: Point,
    /// Of the box that the point was measured in.
    corner: Point,
    #[serde(default)]
    downloads: bool,
    /// How far to turn the wheel.
    #[serde(default)]
    distance: f64,
}

fn move_to([x, y]: Point) -> Call {
    cdp!(Input::DispatchMouseEvent {"type": "mouseMoved", "x": x, "y": y})
}

impl Run<'_> {
    pub fn click(&self, target: &Target) -> Result<()> {
        let released = self.at_target(target, |run, world| {
            let aim: Aim = run.invoke(world, "aim", json!([target]))?;
            let point = run.point_of(world, &aim)?;
            if aim.downloads {
                run.tell(VerbEvent::ExpectsDownload);
            }
            let button = |kind: &str, buttons: u32| {
                cdp!(Input::DispatchMouseEvent {
                    "type": kind, "x": point[0], "y": point[1], "button": "left", "buttons": buttons,
                    "clickCount": 1,
                })
            };
            for event in [move_to(point), button("mousePressed", 1)] {
                run.driver.pipe.send(Some(&world.session), event);
            }
            run.send_last_input(&world.session, button("mouseReleased", 0), false)
        })?;
        self.await_input(&released)
    }

    pub fn hover(&self, target: &Target) -> Result<()> {
        self.await_input(&self.at_target(target, |run, world| {
            let aim = run.invoke(world, "aim", json!([target, true]))?;
            Ok(run.send(&world.session, move_to(run.point_of(world, &aim)?)))
        })?)
    }

    pub fn is_checked(&self, target: &Target, wanted: bool) -> Result<bool> {
        self.invoke_at(target, "isChecked", json!([target, wanted]))
    }

    /// A box that has gone since its click was not refused.
    pub fn confirm_check(&self, target: &Target, wanted: bool) -> Result<()> {
        let is_checked = self.is_checked(target, wanted).unwrap_or(wanted);
        ensure!(is_checked == wanted, "{target}: it was clicked, but did not change");
        Ok(())
    }

    pub fn scroll(&self, direction: Direction, target: Option<&Target>) -> Result<()> {
        self.at(target, |run, world| {
            let aim: Aim = run.invoke(world, "aimWheel", json!([target, direction]))?;
            let [x, y] = run.point_of(world, &aim)?;
            let wheel = cdp!(Input::DispatchMouseEvent {
                "type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": aim.distance,
            });
            run.await_input(&run.send(&world.session, wheel))?;
            run.invoke(world, "scrolled", json!([]))
        })
    }

    /// Whether there is more that way, now that the page has had time to add some.
    pub fn has_more(&self, direction: Direction, target: Option<&Target>) -> Result<bool> {
        self.at(target, |run, world| run.invoke(world, "hasMore", json!([target, direction])))
    }

    pub fn await_input(&self, last: &Pending<Reply>) -> Result<()> {
        let home = self.look(|scene| scene.verb.home.clone()).unwrap_or_default();
        self.until(|scene| last.has_come() || scene.machine.tab(&home).is_none_or(Tab::has_crashed))
            .context("the page did not take the input")
    }

    /// The point in the coordinates of the world's session.
    fn point_of(&self, world: &World, aim: &Aim) -> Result<Point> {
        #[derive(Deserialize)]
        struct Boxes {
            quads: Vec<Vec<f64>>,
        }
        if self.tab(|tab| tab.id == world.frame)? {
            return Ok(aim.point);
        }
        // The script knows only its own frame. Chromium knows where that frame's boxes really are.
        let aimed = self.invoke_for_node(world, "aimed", json!([]))?;
        let boxes: Boxes =
            self.call(&world.session, cdp!(DOM::GetContentQuads {"objectId": aimed}))?;
        let corners = || boxes.quads.iter().flat_map(|quad| quad.chunks_exact(2));
        ensure!(corners().next().is_some(), "it is not visible");
        let least =
            |axis: usize| corners().map(|corner| corner[axis]).fold(f64::INFINITY, f64::min);
        Ok([0, 1].map(|axis| least(axis) + aim.point[axis] - aim.corner[axis]))
    }
}
