//! Verbs beginning and ending, and their clocks.

use super::event::VerbEvent;
use super::ids::{GateTicket, VerbId};
use super::lane::Lane;
use super::state::Machine;
use super::tab::Phase;
use super::verb::{ActiveVerb, ClaimState, Clock, Dialogs, Script};

impl Machine {
    pub(super) fn on_verb(&mut self, id: VerbId, event: VerbEvent) {
        match event {
            VerbEvent::Began { drives } => self.begin_verb(id, self.current.clone(), drives),
            VerbEvent::BeganWithoutTab => self.begin_verb(id, None, true),
            VerbEvent::Claims { url, method } => self.claim(id, &url, method),
            VerbEvent::DropsClaims => self.end_claims(id),
            VerbEvent::Ended => self.end_verb(id),
            other => self.update_verb(id, other).unwrap_or_default(),
        }
    }

    fn begin_verb(&mut self, id: VerbId, tab: Option<String>, drives: bool) {
        let mut verb = ActiveVerb::new(id, tab, drives, self.now);
        verb.earlier_trouble = self.unreported.take();
        self.verbs.push(verb);
    }

    fn update_verb(&mut self, id: VerbId, event: VerbEvent) -> Option<()> {
        let now = self.now;
        let verb = self.verb_mut(id)?;
        let tab = verb.tab().map(String::from);
        match event {
            VerbEvent::MovedTo(tab) => {
                verb.home = Some(tab.clone());
                self.current = Some(tab);
            }
            VerbEvent::Acts(dialogs) => {
                (verb.is_acting, verb.dialogs) = (true, dialogs);
                // What the page did during the wait for a turn is not the action's doing.
                (verb.loads, verb.response, verb.download, verb.trouble) = (0, None, None, None);
                verb.awaited.clear();
                if self.tab(&tab?)?.is_script_distrusted {
                    // What it leads to takes turns, so it has to wait for them as a script does.
                    self.verb_mut(id)?.script = Some(Script::Returned(now));
                }
            }
            VerbEvent::HandsOver => (verb.dialogs, verb.trouble) = (Dialogs::LeaveToPerson, None),
            VerbEvent::TracesCalls => self.tab_mut(&tab?)?.is_traced = true,
            VerbEvent::DistrustsScript => self.distrust_script(&tab?),
            VerbEvent::RunsScript => {
                verb.script = Some(Script::Running);
                let tab = self.tab_mut(&tab?)?;
                tab.has_script = true;
                // The new script can't be told from the old, which in an agent's page stays cancelled.
                tab.is_script_cancelled &= tab.is_script_distrusted;
            }
            VerbEvent::ScriptReturned => verb.script = Some(Script::Returned(now)),
            VerbEvent::Navigates => {
                self.drop_queued_load(tab.as_ref()?);
                self.tab_mut(&tab?)?.announce(now);
            }
            VerbEvent::ExpectsDownload => self.tab_mut(&tab?)?.announce(now),
            VerbEvent::WantsFile => verb.wants_file = true,
            VerbEvent::RefusesLoads => {
                verb.refuses_loads = true;
                // A read leaves alone the load of a verb that drives its tab.
                let tab = tab.filter(|tab| self.verb_in(tab).is_some_and(|it| it.id == id))?;
                self.drop_queued_load(&tab);
            }
            VerbEvent::LeftTimer(left) => {
                let sent_nothing = verb.claims.iter().any(|it| it.state == ClaimState::Granted);
                self.tab_mut(&tab?)?.owes_turn_until = sent_nothing.then(|| now + left);
            }
            VerbEvent::Described => {
                let tab = self.tab_mut(&tab?)?;
                tab.described = Some(tab.place.clone());
            }
            VerbEvent::Notes(note) => verb.note(note),
            VerbEvent::GaveUp => self.give_up(id),
            _ => {}
        }
        Some(())
    }

    fn give_up(&mut self, id: VerbId) {
        let Some(verb) = self.verb(id).filter(|verb| self.verb_before(verb).is_none()) else {
            return;
        };
        let has_script = verb.script.is_some();
        let tabs = [verb.home.clone(), verb.popup.clone()].into_iter().flatten();
        for tab in tabs.filter(|_| verb.drives).collect::<Vec<_>>() {
            self.drop_queued_load(&tab);
            self.tab_mut(&tab).into_iter().for_each(|tab| tab.is_script_cancelled |= has_script);
        }
        if let Some(verb) = self.verb_mut(id) {
            verb.refuses_loads = verb.drives;
        }
        self.end_claims(id);
        self.withdraw_unsent(|subresource| subresource.verb == Some(id));
    }

    fn end_verb(&mut self, id: VerbId) {
        self.end_claims(id);
        let is_behind = |verb: &&ActiveVerb| self.verb_before(verb).is_some_and(|it| it.id == id);
        let behind: Vec<_> = self.verbs.iter().filter(is_behind).map(|verb| verb.id).collect();
        self.verbs.retain(|verb| verb.id != id);
        // A verb times out behind another that is stuck, but not in a queue that moves.
        for verb in self.verbs.iter_mut().filter(|verb| behind.contains(&verb.id)) {
            verb.clock = Clock::new(self.now);
        }
    }

    /// What the verb is waiting for at the gate.
    pub(super) fn held_tickets(&self, verb: &ActiveVerb) -> impl Iterator<Item = GateTicket> {
        let claims = verb.claims.iter().filter(|claim| claim.state == ClaimState::Held);
        let load = verb.tab().and_then(|tab| match &self.tab(tab)?.phase {
            Phase::Queued { load, is_held: true } => Some(load.ticket),
            _ => None,
        });
        // A verb that has met a block doesn't sit out the deadline for the page's assets.
        let lanes =
            self.lanes.iter().filter(|lane| verb.trouble.is_none() && waits_for(verb, lane));
        let lanes = lanes.filter_map(|lane| lane.at_gate).filter(|at_gate| at_gate.is_held);
        claims.map(|claim| claim.ticket).chain(load).chain(lanes.map(|at_gate| at_gate.ticket))
    }

    pub(super) fn set_clocks(&mut self) {
        for index in 0..self.verbs.len() {
            let verb = &self.verbs[index];
            let is_held =
                self.held_tickets(self.verb_before(verb).unwrap_or(verb)).next().is_some();
            self.verbs[index].clock.set_stopped(is_held, self.now);
        }
    }
}

fn waits_for(verb: &ActiveVerb, lane: &Lane) -> bool {
    let Some(first) = lane.waiting.front().filter(|_| lane.key.tab.as_deref() == verb.tab()) else {
        return false;
    };
    // A script can leave a timer that fills its lane for ever.
    let is_its_call =
        first.verb == Some(verb.id) && verb.script.is_some_and(|it| it.covers(first.made));
    !lane.key.takes_turns || is_its_call
}
