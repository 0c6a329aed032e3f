//! Waiting for a site's turn before doing something that may reach it.

use anyhow::{Result, ensure};
use url::Url;

use super::run::{Run, Scene};
use crate::browser::machine::{ClaimState, Phase, VerbEvent};
use crate::pace::Origin;

/// What the gate's log shows in the place of a method.
pub const ACTION: &str = "ACTION";

pub fn has_queued_load(scene: Scene) -> bool {
    scene.tab().is_some_and(|tab| matches!(tab.phase, Phase::Queued { .. }))
}

impl Run<'_> {
    /// Whether the tab's site is paced.
    pub fn has_gap(&self) -> bool {
        let url = self.tab(|tab| tab.live_url());
        url.is_ok_and(|url| !self.caller.gate.policy().usual_gap(&url).is_zero())
    }

    /// Joins the queue of the URL's site, and says whether its turn came at once.
    pub fn claim(&self, url: &Url, method: &'static str) -> Result<bool> {
        let earlier = self.look(|scene| scene.verb.claims.len());
        self.tell(VerbEvent::Claims { url: url.clone(), method });
        self.until(|scene| scene.verb.claims.iter().all(|it| it.state != ClaimState::Asked))?;
        self.check_claims(earlier + 1)?;
        Ok(!self.look(|scene| scene.verb.has_unmet_claim()))
    }

    /// Waits for the turn that was claimed, for as long as the tab stays at its origin.
    pub fn await_turn(&self) -> Result<()> {
        let origin = self.tab(|tab| Origin::of(&tab.live_url()))?;
        let claims = self.look(|scene| scene.verb.claims.len());
        let has_left =
            |scene: Scene| scene.tab().is_none_or(|it| Origin::of(&it.live_url()) != origin);
        self.until(|scene| !scene.verb.has_unmet_claim() || has_left(scene))?;
        ensure!(!self.look(has_left), "the tab left {origin} during the wait, so nothing was done");
        self.check_claims(claims)
    }

    /// A claim that has gone was refused.
    fn check_claims(&self, expected: usize) -> Result<()> {
        let refusal =
            self.look(|it| it.verb.trouble.clone().filter(|_| it.verb.claims.len() < expected));
        refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
    }
}
