//! An action's turn, and the traffic by which a verb tells that its page is at rest.

use url::Url;

use super::command::{Command, Want};
use super::ids::{TicketId, VerbId};
use super::request::{Kind, Report};
use super::state::Machine;
use super::verb::{ActiveVerb, Awaited, Claim, ClaimState};
use crate::failure::Failure;
use crate::pace::Site;
use crate::text::address;

impl Machine {
    pub(super) fn claim(&mut self, id: VerbId, url: &Url, method: &str) {
        let ticket = self.queue(url, Want::Load { method: method.into(), after: None }, Some(id));
        let claim = Claim { ticket, site: Site::of(url), state: ClaimState::Asked };
        if let Some(verb) = self.verb_mut(id) {
            verb.claims.push(claim);
        }
    }

    pub(super) fn set_claim(&mut self, ticket: TicketId, state: ClaimState) {
        let mut claims = self.verbs.iter_mut().flat_map(|verb| &mut verb.claims);
        if let Some(claim) = claims.find(|claim| claim.ticket == ticket) {
            claim.state = state;
        }
    }

    pub(super) fn refuse_claim(&mut self, ticket: TicketId, failure: &Failure) {
        for verb in &mut self.verbs {
            if verb.claims.extract_if(.., |claim| claim.ticket == ticket).count() > 0 {
                verb.report(failure.clone());
            }
        }
    }

    fn action_in(&mut self, tab: &str) -> Option<&mut ActiveVerb> {
        self.verb_in_mut(tab).filter(|verb| verb.is_acting)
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
    pub(super) fn take_claim_for_load(&mut self, tab: &str, url: &Url) -> Option<TicketId> {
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
    ) -> Option<TicketId> {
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

    pub(super) fn note_start(&mut self, session: &str, report: Report) {
        let page = self.tab_of_session(session).filter(|_| address::is_web(&report.url));
        let Some(page) = page else { return };
        // A top-level load takes a turn in any case.
        let is_load = report.kind == Kind::Document && report.frame == page.id;
        let is_from_eval = !is_load && self.is_scripts_doing(page, &report);
        let Report { id, url, kind, .. } = report;
        let (tab, now, site) = (page.id.clone(), self.now, Site::of(&url));
        let is_on_site = page.is_on(&site);
        let is_in_remote_frame = self.children.get(session).is_some_and(|it| it.frame.is_some());
        if let Some(page) = self.tab_mut(&tab).filter(|page| page.has_script) {
            page.is_from_eval.insert(id.clone(), is_from_eval);
        }
        if !is_from_eval {
            self.use_claim(&tab, &url);
        }
        let Some(verb) = self.verb_in_mut(&tab).filter(|verb| verb.tab() == Some(&tab)) else {
            return;
        };
        let is_own = is_on_site || verb.claims.iter().any(|claim| claim.site == site);
        let is_awaited = match kind {
            // What an earlier script has left running could go on for ever.
            _ if is_from_eval => verb.script.is_some(),
            // Other sites' frames are mostly adverts.
            Kind::Fetch | Kind::Xhr | Kind::Code => is_own || !is_in_remote_frame,
            Kind::Document => is_own,
            Kind::Stream | Kind::Beacon | Kind::Media | Kind::Other => false,
        };
        if is_awaited {
            verb.awaited.insert(id, Awaited { kind, is_own, since: verb.clock.elapsed(now) });
            verb.traffic += 1;
        }
    }

    /// The end of a body that the page doesn't read is never reported. If the page does read it, the
    /// watcher in the page waits for that.
    pub(super) fn note_response(&mut self, id: &str) {
        let ends_here = |it: &Awaited| !matches!(it.kind, Kind::Document | Kind::Xhr | Kind::Code);
        for verb in &mut self.verbs {
            if verb.awaited.get(id).is_some_and(ends_here) {
                verb.stop_awaiting(id);
            }
        }
    }

    pub(super) fn note_end(&mut self, id: &str) {
        self.verbs.iter_mut().for_each(|verb| verb.stop_awaiting(id));
    }
}
