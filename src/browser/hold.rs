//! Waiting at the gate, for a request or for an action.

use std::time::Duration;

use anyhow::Result;

use super::core::Core;
use super::state::State;
use crate::pace::{Poll, Turn, Waiter};

impl Core {
    /// Waits at the gate for as long as `is_wanted`, and shows the wait if `is_shown`.
    pub(super) fn hold(
        &self,
        mut waiter: Waiter,
        is_wanted: impl Fn(&State) -> bool,
        is_shown: impl Fn(&State) -> bool,
    ) -> Result<Option<Turn>> {
        let is_dropped = |state: &State| state.is_closing || state.has_ended || !is_wanted(state);
        let audience = || self.state.read(|state| state.caller().filter(|_| is_shown(state)));
        let mut nap = Duration::ZERO;
        while !self.state.wait_for(nap, is_dropped) {
            match waiter.poll()? {
                Poll::Pending(wait) => {
                    nap = wait.poll_in;
                    audience().inspect(|caller| caller.show_wait(wait));
                }
                Poll::Ready(turn) => {
                    audience().filter(|_| !nap.is_zero()).inspect(|caller| caller.end_wait());
                    return Ok((!self.state.read(is_dropped)).then_some(turn));
                }
            }
        }
        Ok(None)
    }
}
