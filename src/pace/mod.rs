//! The gate, for programs with their own HTTP client.
//!
//! A [`Gate`] shares its queue with every other harnery process of the user. It spaces the loads of
//! a site, keeps to the user's budgets, and obeys the pauses that `fetch` and the browser have met.
//! It uses no network, prints nothing, and has no way to set a rule.
//!
//! ```
//! use harnery::pace::{Event, Gate, Policy};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # fn send(_url: &str) {}
//! // `Gate::new()` is the user's own gate. This one keeps to a folder of its own.
//! let gate = Gate::at(folder.path(), Policy::default()).on_event(|event| {
//!     if let Event::Waiting(wait) = event {
//!         eprintln!("{}: {:?} to go", wait.site, wait.remaining);
//!     }
//! });
//!
//! for url in ["https://www.example.com/a", "https://example.org/b"] {
//!     let turn = gate.wait(url)?;
//!     assert!(turn.waited().is_zero(), "the first load of each site is free");
//!     send(url);
//!     drop(turn); // The response headers are in, so the gap starts.
//! }
//!
//! // A caller can opt out of the gap, but not out of a server's deadline.
//! let turn = gate.without_gap().wait("https://example.com/c")?;
//! assert_eq!(turn.site().unwrap().as_str(), "example.com");
//! # Ok(())
//! # }
//! ```

mod budget;
mod context;
mod error;
mod fence;
mod gate;
mod headers;
mod judge;
mod local;
mod log;
mod moment;
mod place;
mod policy;
mod queue;
mod quota;
mod report;
mod request;
mod robots;
mod rule;
mod rules;
mod settings;
mod sign_in;
mod signal;
#[cfg(test)]
mod simulation;
mod site;
mod state;
mod status;
mod store;
mod turn;
mod typed_url;
mod waiter;
mod window;

pub use error::Error;
pub use gate::Gate;
pub use place::Poll;
pub use policy::Policy;
pub use report::{Event, Pause, Reason, SpentBudget, Wait};
pub use request::Access;
pub use signal::{Cause, Trigger};
pub use site::{Origin, Site};
pub use turn::Turn;
pub use url::Url;
pub use waiter::Waiter;

pub(crate) use fence::Fence;
pub(crate) use local::ip_of;
pub(crate) use log::LogLine;
pub(crate) use report::{Verdict, rfc3339, time_until};
pub(crate) use robots::{LARGEST_FILE as LARGEST_ROBOTS_FILE, RobotsResponse, RobotsSource};
pub(crate) use site::{public_suffix, site_name};
pub(crate) use status::{BudgetStatus, ForgetScope, RuleStatus, SiteStatus};
pub(crate) use typed_url::{parse_host, parse_url};
