//! One verb, from its start to its result.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result};

use super::refs::Refs;
use super::request::{Navigation, Verb};
use super::run::{Run, Scene};
use crate::browser::caller::Caller;
use crate::browser::chromium::cdp;
use crate::browser::driver::Driver;
use crate::browser::machine::{Tab, VerbEvent};
use crate::browser::sign_ins::{Flow, SignIns};
use crate::failure::Exit;
use crate::page::Page;

pub fn run(
    driver: &Arc<Driver>,
    sign_ins: &SignIns,
    refs: &Mutex<Refs>,
    verb: &Verb,
    caller: &Arc<Caller>,
) -> Page {
    let beginning = match verb {
        Verb::Navigate(Navigation::Open(_), _) | Verb::HandOver(_) => VerbEvent::BeganWithoutTab,
        Verb::Navigate(..) | Verb::Act { .. } => VerbEvent::Began { drives: true },
        _ => VerbEvent::Began { drives: false },
    };
    let id = driver.begin_verb(caller, beginning);
    let mut run = Run {
        driver,
        refs,
        caller,
        id,
        page: Page::default(),
        first_round: Cell::default(),
        has_cut_text: false,
        has_set_cookies: false,
        parting_calls: Vec::new(),
    };
    if let Some(failure) = run.look(|scene| scene.verb.earlier_trouble.clone()) {
        caller.warn(format!("since the last command: {failure}"));
    }
    let done = run.perform(verb, sign_ins);
    run.end(done)
}

impl Run<'_> {
    fn perform(&mut self, verb: &Verb, sign_ins: &SignIns) -> Result<()> {
        match verb {
            // These need nothing of a page, so they answer whatever its tab is doing.
            Verb::Tabs => self.list_tabs(),
            Verb::SwitchTab(number) => self.switch_tab(*number),
            Verb::CloseTab(number) => {
                self.close_tab(*number).and_then(|()| self.sync(sign_ins, Flow::Both))
            }
            Verb::HandOver(url) => self.hand_over(url),
            Verb::Read(view) => self.read_with(|run| run.view(view)),
            Verb::Screenshot(picture) => self.read_with(|run| run.screenshot(*picture)),
            Verb::Wait(condition) => self.drive_with(sign_ins, |run| {
                run.wait(condition).and_then(|()| run.describe_if_moved())
            }),
            Verb::Navigate(to, views) => self.drive_with(sign_ins, |run| run.navigate(to, views)),
            Verb::Act { action, confirms } => {
                self.drive_with(sign_ins, |run| run.act(action, *confirms))
            }
        }
    }

    fn read_with(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.await_earlier_verbs()?;
        // A page answers only after any load of its own, and a block's reload waits out the deadline.
        if self.tab(Tab::shows_block).unwrap_or_default() {
            self.tell(VerbEvent::RefusesLoads);
        }
        read(self)?;
        self.describe_if_moved()
    }

    /// For a verb during which cookies may be used or changed.
    fn drive_with(
        &mut self,
        sign_ins: &SignIns,
        drive: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.await_earlier_verbs()?;
        self.sync(sign_ins, Flow::In)?;
        let done = drive(self);
        self.tell(VerbEvent::DropsClaims);
        // Asking the browser for its cookies would add a tenth to a click that did nothing.
        let is_idle_action = self.look(|Scene { verb, .. }| {
            verb.is_acting && verb.loads == 0 && verb.traffic == 0 && verb.script.is_none()
        });
        let flow = if is_idle_action && !self.has_set_cookies { Flow::In } else { Flow::Both };
        done.and(self.sync(sign_ins, flow))
    }

    fn await_earlier_verbs(&self) -> Result<()> {
        let is_first = |scene: Scene| scene.machine.verb_before(scene.verb).is_none();
        if !self.look(is_first) {
            self.caller.note("waiting for the session's earlier command");
        }
        self.until(is_first)
    }

    fn sync(&self, sign_ins: &SignIns, flow: Flow) -> Result<()> {
        if flow == Flow::In && self.tab(Tab::live_url).is_ok_and(|url| sign_ins.is_in_step_at(&url))
        {
            return Ok(());
        }
        let (synced, supply) = self.expect();
        sign_ins.request(flow, supply);
        self.until(|_| synced.has_come()).context("cannot bring the cookies up to date")?;
        synced.take().unwrap_or(Ok(()))
    }

    fn end(mut self, done: Result<()>) -> Page {
        let is_driving =
            self.look(|it| it.verb.drives && it.machine.verb_before(it.verb).is_none());
        if done.is_err() && is_driving && (self.has_timed_out() || self.caller.is_cancelled()) {
            // A load may be on its way to the gate, and must not go after we have left.
            self.tell(VerbEvent::GaveUp);
            if let Ok(session) = self.session() {
                self.driver.pipe.send(Some(&session), cdp!(Page::StopLoading));
            }
        }
        for (session, call) in self.parting_calls.drain(..) {
            self.driver.pipe.send(session.as_deref(), call);
        }
        let (waited, trouble, mut notes) = self.look(|Scene { verb, .. }| {
            (verb.clock.waited(Instant::now()), verb.trouble.clone(), verb.notes.clone())
        });
        let was_cut_short = trouble.as_ref().is_some_and(|it| it.exit == Exit::Paused)
            || (done.is_err() && self.caller.is_cancelled());
        if was_cut_short && self.look(|scene| scene.verb.is_acting) {
            notes.push(
                "the action itself was done, so look at the page before you repeat it".into(),
            );
        }
        self.driver.end_verb(self.id);
        self.page.add_wait(waited);
        self.page.notes = Some(notes).filter(|notes| !notes.is_empty());
        // Of failures of one rank, what the gate or the site said explains the rest.
        let found = std::mem::replace(&mut self.page.failure, trouble);
        self.page.fail(found);
        self.page.fail_if(done);
        self.page
    }
}
