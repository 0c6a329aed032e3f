//! An action's turn: claimed before it acts, and used or given back.

use url::Url;

use super::command::{Command, Want};
use super::ids::{GateTicket, VerbId};
use super::state::Machine;
use super::verb::{ClaimState, TurnClaim};
use crate::failure::Failure;
use crate::pace::Site;

impl Machine {
    pub(super) fn claim(&mut self, id: VerbId, url: &Url, method: &str) {
        let ticket = self.queue(url, Want::Load { method: method.into(), after: None }, Some(id));
        let claim = TurnClaim { ticket, site: Site::of(url), state: ClaimState::Asked };
        if let Some(verb) = self.verb_mut(id) {
            verb.claims.push(claim);
        }
    }

    pub(super) fn set_claim(&mut self, ticket: GateTicket, state: ClaimState) {
        let mut claims = self.verbs.iter_mut().flat_map(|verb| &mut verb.claims);
        if let Some(claim) = claims.find(|claim| claim.ticket == ticket) {
            claim.state = state;
        }
    }

    pub(super) fn refuse_claim(&mut self, ticket: GateTicket, failure: &Failure) {
        for verb in &mut self.verbs {
            if verb.claims.extract_if(.., |claim| claim.ticket == ticket).count() > 0 {
                verb.report(failure.clone());
            }
        }
    }

    /// Notes that the tab's action has reached the URL's site.
    pub(super) fn use_claim(&mut self, tab: &str, url: &Url) {
        let site = Site::of(url);
        let claims = self.action_in(tab).into_iter().flat_map(|verb| &mut verb.claims);
        claims.filter(|claim| claim.site == site).for_each(|claim| claim.state = ClaimState::Used);
    }

    /// Chromium doesn't say where a socket's message goes.
    pub(super) fn use_every_claim(&mut self, session: &str) {
        let Some(tab) = self.tab_of_session(session).map(|tab| tab.id.clone()) else { return };
        let claims = self.action_in(&tab).into_iter().flat_map(|verb| &mut verb.claims);
        claims.for_each(|claim| claim.state = ClaimState::Used);
    }

    /// The first load that an action leads to shares its turn. If that is of another site, the action
    /// is over, and must not hold up its own site while the load waits.
    pub(super) fn take_claim_for_load(&mut self, tab: &str, url: &Url) -> Option<GateTicket> {
        let site = Site::of(url);
        let verb = self.action_in(tab)?;
        let shared = verb.claims.extract_if(.., |claim| claim.site == site).last();
        if verb.home.as_deref() == Some(tab) {
            let id = verb.id;
            self.end_claims(id);
        }
        shared.map(|claim| claim.ticket)
    }

    /// A script's first call has the turn of its `eval`, if nothing else has used that.
    pub(super) fn take_claim_for_call(
        &mut self,
        id: Option<VerbId>,
        url: &Url,
    ) -> Option<GateTicket> {
        let site = Site::of(url);
        let verb = self.verb_mut(id?).filter(|verb| verb.is_acting)?;
        let claim = verb.claims.extract_if(.., |claim| claim.site == site).last()?;
        if claim.state == ClaimState::Used {
            self.commands.push(Command::Finish(claim.ticket));
            return None;
        }
        Some(claim.ticket)
    }

    pub(super) fn end_claims(&mut self, id: VerbId) {
        let claims = self.verb_mut(id).map(|verb| std::mem::take(&mut verb.claims));
        self.commands.extend(claims.into_iter().flatten().map(|claim| match claim.state {
            ClaimState::Used => Command::Finish(claim.ticket),
            _ => Command::GiveBack(claim.ticket),
        }));
    }

    /// An action that loads a page in its own tab has that for its result, and not its popup.
    pub(super) fn prefer_home(&mut self, tab: &str) {
        let Some(verb) = self.action_in(tab).filter(|verb| verb.home.as_deref() == Some(tab))
        else {
            return;
        };
        // After the popup's answer it is too late: the opener is only moving on.
        if let Some(popup) = verb.popup.take_if(|_| verb.response.is_none()) {
            verb.loads = 0;
            self.current.iter_mut().filter(|id| **id == popup).for_each(|id| *id = tab.into());
        }
    }
}
