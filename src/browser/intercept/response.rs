//! Takes in the response to a document or to a page's own call.

use super::Paused;
use crate::browser::Core;
use crate::browser::state::{Response, State};
use crate::failure::Failure;

impl Paused {
    pub(super) fn on_response(&self, core: &Core) {
        let response = self.record(core);
        let block =
            response.pause.as_ref().filter(|pause| pause.cause.is_block()).map(Failure::blocked);
        let ended_turn = core.state.change(|state| {
            if let Some(block) = block.filter(|_| self.concerns_the_verb(state)) {
                state.report(block);
            }
            if !response.redirects {
                state.update_errand(|errand| errand.note_answer(self.call_id()));
            }
            self.is_load(state).then(|| state.answer_load(&self.frame_id, response))
        });
        self.resume(core, None);
        drop(ended_turn);
        core.save_cookies_soon();
    }

    /// Any rule is on disk before the page sees the response.
    fn record(&self, core: &Core) -> Response {
        let url = self.request.url.clone();
        let Some(status) = self.response_status_code else {
            let reason = self.response_error_reason.as_deref().unwrap_or_default();
            return Response {
                url,
                status: Err(format!("the load failed ({reason})")),
                redirects: false,
                pause: None,
            };
        };
        let headers = || self.response_headers.iter().map(|header| (&header.name, &header.value));
        let pause = core.state.read(State::gate).record(&url, status, headers());
        let has_location = headers().any(|(name, _)| name.eq_ignore_ascii_case("location"));
        Response {
            url,
            status: Ok(status),
            redirects: (300..400).contains(&status) && has_location,
            pause,
        }
    }
}
