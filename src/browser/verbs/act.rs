//! `click`, `fill`, `select`, `press` and `eval`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use headless_chrome::protocol::cdp::{DOM, Input, Network, Runtime};
use serde_json::{Value, json};
use url::Url;

use super::refs::World;
use super::visit::{Sent, TimedOut, Visit};
use super::world::{Evaluated, is_gone};
use super::{Action, Key, Target};
use crate::browser::chromium::{blank, blank_but};
use crate::browser::state::{State, Tab};
use crate::pace::{Access, Origin, Poll, Turn};

#[derive(serde::Deserialize)]
struct Aim {
    point: [f64; 2],
    /// Of the box that the point was measured in.
    corner: [f64; 2],
    downloads: bool,
}

impl Visit<'_> {
    pub fn act(&mut self, action: &Action, confirms: bool) -> Result<()> {
        // The page would take the action only after a load that is being held, wherever it leads.
        self.until(|state| !state.is_load_held())?;
        let turns = self.await_rules(action)?;
        let (session, place) =
            self.tab(|tab| (tab.session.clone(), (tab.id.clone(), tab.commits, tab.url.clone())))?;
        self.bring_forward();
        self.errand(|errand| {
            (errand.is_action, errand.confirms) = (true, Some(confirms));
            errand.waited += turns.iter().map(Turn::waited).sum::<Duration>();
            errand.loads.clear();
        });
        // The page's word that it has started a call comes before its reply to us, and only the
        // page tells of a call that it aborts in flight.
        self.send(
            &session,
            Network::Enable {
                max_total_buffer_size: Some(0),
                max_resource_buffer_size: Some(0),
                ..blank()
            },
        );
        let acted = self.dispatch(action).and_then(|()| self.follow_through(&place.0, &session));
        self.send(&session, Network::Disable(None));
        acted?;

        let has_moved =
            self.tab(|tab| (&tab.id, tab.commits, &tab.url) != (&place.0, place.1, &place.2));
        let has_news =
            |state: &State| state.errand_is(|e| e.response.is_some() || e.download.is_some());
        if has_moved.is_ok_and(|has_moved| has_moved || self.core.state.read(has_news)) {
            self.describe_page()?;
        }
        Ok(())
    }

    fn follow_through(&mut self, tab: &str, session: &str) -> Result<()> {
        self.let_page_react(session, Duration::ZERO)?;
        self.core.state.change(|state| {
            // A popup is the action's result only if its own tab stays put. Otherwise it is an advert.
            if state.tab(tab).is_some_and(Tab::is_busy) {
                state.current = Some(tab.into());
            }
        });
        self.settle()
    }

    /// Waits on the rules of the tab, and of the target's frame.
    fn await_rules(&mut self, action: &Action) -> Result<Vec<Turn>> {
        let frame = self.frame_url(action)?;
        let mut turns = Vec::new();
        loop {
            turns.extend(frame.as_ref().map(|url| self.await_rule(url, action)).transpose()?);
            turns.push(self.await_rule(&self.tab(live_url)?, action)?);
            // The frame's site may have asked for a pause during the wait for the tab's.
            if frame.as_ref().map_or(Ok(None), |url| self.caller.gate.pause(url))?.is_none() {
                return Ok(turns);
            }
        }
    }

    /// The origin of the frame that holds the action's target, if that is not the tab's own.
    fn frame_url(&mut self, action: &Action) -> Result<Option<Url>> {
        let Some(target @ Target::Ref(_)) = action.target() else { return Ok(None) };
        let (tab, own) = self.tab(|tab| (tab.id.clone(), Origin::of(&live_url(tab))))?;
        let origin: Option<String> = self.at_target(target, |visit, world| {
            if world.frame == tab { Ok(None) } else { visit.invoke(world, "origin", json!([])) }
        })?;
        Ok(origin.and_then(|origin| origin.parse().ok()).filter(|url| Origin::of(url) != own))
    }

    /// Waits for the deadline and the interval of `ruled`, while the tab stays at its live origin.
    fn await_rule(&mut self, ruled: &Url, action: &Action) -> Result<Turn> {
        let (id, url) = self.tab(|tab| (tab.id.clone(), live_url(tab)))?;
        let is_there = |state: &State| {
            state
                .current_tab()
                .is_some_and(|tab| tab.id == id && Origin::of(&live_url(tab)) == Origin::of(&url))
        };
        let mut waiter = self.caller.gate.enter(ruled, Access::Action);
        self.check_alive()?;
        if let Poll::Ready(turn) = waiter.poll()? {
            return Ok(turn);
        }
        if let Some(target) = action.target() {
            // A bad target is refused before the wait rather than after it.
            self.at_target(target, |visit, world| {
                visit.invoke::<()>(world, "check", json!([target]))
            })?;
        }
        let turn = self.core.hold(
            waiter,
            |state| is_there(state) && !self.caller.is_cancelled(),
            |_| true,
        )?;
        self.check_alive()?;
        turn.with_context(|| {
            format!("the tab left {} during the wait, so nothing was done", Origin::of(&url))
        })
    }

    fn dispatch(&mut self, action: &Action) -> Result<()> {
        match action {
            Action::Click(target) => {
                let sent = self.at_target(target, |visit, world| visit.click(world, target))?;
                self.await_input(&sent)
            }
            Action::Fill(target, text) => {
                let needs_typing = self.at_target(target, |visit, world| {
                    visit.invoke(world, "startFilling", json!([target, text]))
                })?;
                match (needs_typing, text.is_empty()) {
                    (false, _) => Ok(()),
                    (true, true) => self.press(&Key::parse("Delete")?),
                    (true, false) => self.await_input(
                        &self.send(&self.session()?, Input::InsertText { text: text.clone() }),
                    ),
                }
            }
            Action::Select(target, value) => self.at_target(target, |visit, world| {
                visit.invoke(world, "select", json!([target, value]))
            }),
            Action::Press(key) => self.press(key),
            Action::Eval(script) => self.eval(script),
        }
    }

    fn await_input(&self, last: &Sent) -> Result<()> {
        let tab = self.tab(|tab| tab.id.clone())?;
        self.until(|state| last.is_answered() || state.tab(&tab).is_none())
            .context("the page did not take the input")
    }

    fn click(&self, world: &World, target: &Target) -> Result<Sent> {
        use Input::DispatchMouseEventTypeOption::{MouseMoved, MousePressed, MouseReleased};

        let [x, y] = self.point_of(world, target)?;
        let event = |kind, buttons: u32| Input::DispatchMouseEvent {
            button: (kind != MouseMoved).then_some(Input::MouseButton::Left),
            click_count: (kind != MouseMoved).then_some(1),
            buttons: Some(buttons),
            x,
            y,
            Type: kind,
            ..blank_but("type", "mouseMoved")
        };
        self.send(&world.session, event(MouseMoved, 0));
        self.send(&world.session, event(MousePressed, 1));
        Ok(self.send(&world.session, event(MouseReleased, 0)))
    }

    /// Where to click, in the coordinates of the world's session.
    fn point_of(&self, world: &World, target: &Target) -> Result<[f64; 2]> {
        let Aim { point: [x, y], corner: [left, top], downloads } =
            self.invoke(world, "aim", json!([target]))?;
        if downloads {
            // The page makes no announcement of its own.
            self.core.state.change(|state| state.expect_arrival(&world.frame));
        }
        if self.tab(|tab| tab.id == world.frame)? {
            return Ok([x, y]);
        }
        // The script knows only its own frame. Chromium knows where that frame's boxes really are.
        let object_id = Some(self.invoke_for_node(world, "aimed", json!([]))?);
        let reply: DOM::GetContentQuadsReturnObject =
            self.call(&world.session, DOM::GetContentQuads { object_id, ..blank() })?;
        let corners = || reply.quads.iter().flat_map(|quad| quad.chunks(2));
        ensure!(corners().next().is_some(), "it is not visible");
        let least =
            |axis: usize| corners().map(|corner| corner[axis]).fold(f64::INFINITY, f64::min);
        Ok([least(0) + x - left, least(1) + y - top])
    }

    fn press(&self, key: &Key) -> Result<()> {
        let session = self.session()?;
        let [down, up] = key.events();
        self.send(&session, down);
        self.await_input(&self.send(&session, up))
    }

    fn eval(&mut self, script: &str) -> Result<()> {
        let session = self.session()?;
        let evaluate = Runtime::Evaluate {
            expression: script.into(),
            // As in the console: `await` works at the top, and `let` may be repeated.
            repl_mode: Some(true),
            await_promise: Some(true),
            user_gesture: Some(true),
            ..blank()
        };
        let result = self
            .call::<Evaluated>(&session, evaluate)
            .and_then(Evaluated::returned)
            .and_then(|mut remote| {
                // The console leaves a promise unawaited, and an object as a handle.
                let Some(object_id) = remote.object_id.take() else { return Ok(remote) };
                let unwrap = Runtime::CallFunctionOn {
                    function_declaration: include_str!("../page/value.js").into(),
                    object_id: Some(object_id),
                    await_promise: Some(true),
                    return_by_value: Some(true),
                    ..blank()
                };
                self.call::<Evaluated>(&session, unwrap)?.returned()
            });
        match result {
            Ok(remote) => {
                self.outcome.value = remote.value.or(remote.unserializable_value.map(Value::from))
            }
            // The script navigated away from its own result.
            Err(error) if is_gone(&error) => {}
            Err(error) => {
                if error.is::<TimedOut>() || self.caller.is_cancelled() {
                    self.send(&session, Runtime::TerminateExecution(None));
                }
                return Err(error.context("the script failed"));
            }
        }
        Ok(())
    }
}

/// A `blob:` page belongs to the origin that made it.
fn live_url(tab: &Tab) -> Url {
    Url::parse(&tab.url.origin().ascii_serialization()).unwrap_or_else(|_| tab.url.clone())
}
