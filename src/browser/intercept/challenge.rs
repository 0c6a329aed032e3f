//! Requests for a user name and password.

use headless_chrome::protocol::cdp::Fetch;
use serde_json::Value;

use crate::browser::core::Core;
use crate::text::address;

/// Gives a proxy the credentials of its URL. A site's own challenge is for a person to answer.
pub fn on_challenge(core: &Core, params: &Value) {
    use Fetch::AuthChallengeResponseResponse as Answer;

    let url = params["request"]["url"].as_str().and_then(|url| url.parse().ok());
    let proxy = url.filter(|_| params["authChallenge"]["source"] == "Proxy");
    let proxy = proxy.and_then(|url| core.options.network.proxies.for_url(&url));
    let request_id = params["requestId"].as_str().unwrap_or_default().to_owned();
    // A second challenge for one request means that the credentials are wrong.
    let is_first =
        core.state.change(|state| state.last_challenged.replace(request_id.clone())).as_ref()
            != Some(&request_id);
    let (username, password) = proxy.and_then(address::credentials).filter(|_| is_first).unzip();
    let response = match username {
        Some(_) => Answer::ProvideCredentials,
        None if core.options.headed => Answer::Default,
        None => Answer::CancelAuth,
    };
    let auth_challenge_response = Fetch::AuthChallengeResponse { response, username, password };
    core.pipe.send(None, Fetch::ContinueWithAuth { request_id, auth_challenge_response });
}
