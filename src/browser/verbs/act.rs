//! What every action does: it takes its site's turn, acts, and waits for the page's response.

use anyhow::{Result, bail};
use serde_json::json;
use url::Url;

use super::request::{Action, Target};
use super::run::Run;
use super::settle::Expectation;
use super::turn::{ACTION, has_queued_load};
use crate::browser::chromium::SessionId;
use crate::browser::machine::{Dialogs, VerbEvent};
use crate::pace::{Origin, Site};

/// A frame of another origin than its tab's, which holds an action's target.
struct ForeignFrame {
    url: Url,
    session: SessionId,
}

impl Run<'_> {
    pub fn act(&mut self, action: &Action, confirms: bool) -> Result<()> {
        // The page would take the action only after a load that is being held, wherever it leads.
        self.until(|scene| !has_queued_load(scene))?;
        if let Action::SetChecked(target, wanted) = action
            && self.is_checked(target, *wanted)? == *wanted
        {
            return Ok(());
        }
        // An agent's script costs its page more than a turn, so this is worth trying even if one is free.
        if let Action::Eval(script) = action
            && self.driver.options.is_for_agent()
            && self.eval_if_harmless(script)?
        {
            return self.describe_if_moved();
        }
        let frame = self.foreign_frame(action)?;
        if !self.take_turns(action, frame.as_ref().map(|frame| &frame.url))? {
            return self.describe_if_moved();
        }
        self.bring_forward();
        let is_typing = matches!(action, Action::Fill(..) | Action::Type(..) | Action::Press(_));
        // Our script does it for these two, in the one origin that it can reach.
        let resets_itself =
            matches!(action, Action::Click(_) | Action::Fill(..)) && frame.is_none();
        let expectation = self.begin_action(
            if confirms { Dialogs::Confirm } else { Dialogs::Cancel },
            frame.map(|frame| frame.session),
        )?;
        if !resets_itself {
            self.reset_watchers(expectation.frame.as_ref())?;
        }
        self.dispatch(action)?;
        self.settle(&Expectation { is_typing, ..expectation })?;
        let stayed = self.expect_load().document == expectation.document;
        match action {
            Action::Download(target) => return self.finish_download(target),
            Action::Fill(target, text) if stayed && self.has_cut_text => bail!(
                "{target}: it did not keep all {} characters; if it wants them key by key, use type",
                text.chars().count()
            ),
            Action::SetChecked(target, wanted) if stayed => self.confirm_check(target, *wanted)?,
            Action::Scroll(direction, target) if stayed => {
                self.page.more = Some(self.has_more(*direction, target.as_ref())?);
            }
            _ => {}
        }
        self.describe_if_moved()
    }

    fn dispatch(&mut self, action: &Action) -> Result<()> {
        match action {
            Action::Click(target) | Action::SetChecked(target, _) => self.click(target),
            Action::Hover(target) => self.hover(target),
            Action::Scroll(direction, target) => self.scroll(*direction, target.as_ref()),
            Action::Upload(target, files) => self.upload(target, files),
            Action::Download(target) => self.start_download(target),
            Action::Fill(target, text) => self.fill(target, text),
            Action::Type(target, text) => self.type_keys(target, text),
            Action::Select(target, value) => self.select(target, value),
            Action::Press(key) => self.press(key),
            Action::Eval(script) => self.eval(script),
        }
    }

    /// Waits for the turn of the tab's site, and of the frame's. Says whether there is still anything
    /// to do.
    fn take_turns(&mut self, action: &Action, frame: Option<&Url>) -> Result<bool> {
        loop {
            let url = self.tab(|tab| tab.live_url())?;
            let other_site = frame.filter(|frame| Site::of(frame) != Site::of(&url));
            for url in [&url].into_iter().chain(other_site) {
                if self.claim(url, ACTION)? {
                    continue;
                }
                match (action, action.target()) {
                    // An agent's script has been tried already.
                    (Action::Eval(script), _)
                        if !self.driver.options.is_for_agent()
                            && self.eval_if_harmless(script)? =>
                    {
                        return Ok(false);
                    }
                    // A bad target is refused before the wait rather than after it.
                    (_, Some(target)) => {
                        let may_be_disabled =
                            matches!(action, Action::Hover(_) | Action::Scroll(..));
                        self.invoke_at(target, "check", json!([target, may_be_disabled]))?
                    }
                    _ => {}
                }
                self.await_turn()?;
            }
            // One origin may have asked for a pause during the wait for the other's turn.
            let both = frame.into_iter().flat_map(|frame| [frame, &url]);
            let paused = both.map(|url| Ok(self.caller.gate.pause(url)?.map(|_| url)));
            let paused = paused.collect::<Result<Vec<_>>>()?.into_iter().flatten().next();
            if paused.is_none() && !self.look(has_queued_load) {
                return Ok(true);
            }
            self.tell(VerbEvent::DropsClaims);
            if let Some(url) = paused {
                self.claim(url, ACTION).and_then(|_| self.await_turn())?;
                self.tell(VerbEvent::DropsClaims);
            }
            self.until(|scene| !has_queued_load(scene))?;
        }
    }

    fn foreign_frame(&mut self, action: &Action) -> Result<Option<ForeignFrame>> {
        let Some(target @ Target::Ref(_)) = action.target() else { return Ok(None) };
        let (tab, own) = self.tab(|tab| (tab.id.clone(), Origin::of(&tab.live_url())))?;
        self.at_target(target, |run, world| {
            if world.frame == tab {
                return Ok(None);
            }
            let url = run.invoke::<String>(world, "origin", json!([]))?.parse().ok();
            let url = url.filter(|url| Origin::of(url) != own);
            Ok(url.map(|url| ForeignFrame { url, session: world.session.clone() }))
        })
    }
}
