//! The requests that a verb waits for, by which it tells that its page is at rest.

use super::request::{RequestStart, ResourceKind};
use super::state::Machine;
use super::verb::Awaited;
use crate::pace::Site;
use crate::text::address;

impl Machine {
    pub(super) fn note_start(&mut self, session: &str, start: RequestStart) {
        let page = self.tab_of_session(session).filter(|_| address::is_web(&start.url));
        let Some(page) = page else { return };
        // A top-level load takes a turn in any case.
        let is_load = start.kind == ResourceKind::Document && start.frame == page.id;
        let is_from_eval = !is_load && self.is_scripts_doing(page, &start);
        let RequestStart { id, url, kind, .. } = start;
        let (tab, now, site) = (page.id.clone(), self.now, Site::of(&url));
        let is_on_site = page.is_on(&site);
        let is_in_remote_frame = self.children.get(session).is_some_and(|it| it.frame.is_some());
        if let Some(page) = self.tab_mut(&tab).filter(|page| page.has_script) {
            page.is_from_eval.insert(id.clone(), is_from_eval);
        }
        if !is_from_eval {
            self.use_claim(&tab, &url);
        }
        let Some(verb) = self.verb_showing(&tab) else {
            return;
        };
        let is_own = is_on_site || verb.claims.iter().any(|claim| claim.site == site);
        let is_awaited = match kind {
            // What an earlier script has left running could go on for ever.
            _ if is_from_eval => verb.script.is_some(),
            // Other sites' frames are mostly adverts.
            ResourceKind::Fetch | ResourceKind::Xhr | ResourceKind::Code => {
                is_own || !is_in_remote_frame
            }
            ResourceKind::Document => is_own,
            ResourceKind::Stream
            | ResourceKind::Beacon
            | ResourceKind::Media
            | ResourceKind::Other => false,
        };
        if is_awaited {
            verb.awaited.insert(id, Awaited { kind, is_own, since: verb.clock.elapsed(now) });
            verb.traffic += 1;
        }
    }

    /// The end of a body that the page doesn't read is never reported. If the page does read it, the
    /// watcher in the page waits for that.
    pub(super) fn note_response(&mut self, id: &str) {
        let ends_here = |it: &Awaited| {
            !matches!(it.kind, ResourceKind::Document | ResourceKind::Xhr | ResourceKind::Code)
        };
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
