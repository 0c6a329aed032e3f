//! Takes in the response to a document or to a page's own call.

use super::paused::Paused;
use crate::browser::core::Core;
use crate::browser::state::{Response, State};
use crate::failure::Failure;
use crate::pace::Verdict;

impl Paused {
    pub(super) fn on_response(&self, core: &Core) {
        let response = self.record(core);
        let block = response.verdict.as_ref().ok().and_then(Verdict::block).map(Failure::blocked);
        let ended_turn = core.state.change(|state| {
            if let Some(block) = block.filter(|_| self.concerns_the_verb(state)) {
                state.report(block);
            }
            if !response.redirects() {
                state.update_errand(|errand| errand.note_answer(self.call_id()));
            }
            self.is_load(state).then(|| state.answer_load(&self.frame_id, response))
        });
        self.resume(core, None);
        drop(ended_turn);
        core.save_cookies_soon();
    }

    /// Any rule holds every process before the page sees the response.
    fn record(&self, core: &Core) -> Response {
        let url = self.request.url.clone();
        let Some(status) = self.response_status_code else {
            let reason = self.response_error_reason.as_deref().unwrap_or_default();
            return Response { url, verdict: Err(format!("the load failed ({reason})")) };
        };
        let headers = self.response_headers.iter().map(|header| (&header.name, &header.value));
        // The turn leaves the state meanwhile, since recording may sync a file.
        let mut turn = core
            .state
            .change(|state| state.load_mut(&self.frame_id, &self.request_id)?.turn.take());
        let verdict = match &mut turn {
            Some(turn) => turn.record(status, headers),
            None => core.state.read(State::gate).record(&url, status, headers),
        };
        core.state.change(|state| {
            state.load_mut(&self.frame_id, &self.request_id).map(|load| load.turn = turn.take())
        });
        Response { url, verdict: Ok(verdict) }
    }
}
