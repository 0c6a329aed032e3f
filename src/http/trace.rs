//! What the steps below ureq saw of the exchange that this thread is making.
//!
//! ureq runs them on the caller's thread, and has no way to hand their findings up.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::time::Instant;

use super::head::Head;

#[derive(Default)]
pub struct Trace {
    pub has_proxy: bool,
    /// These three stay empty for a connection that was kept from an earlier exchange.
    pub resolved: Option<Instant>,
    pub connected: Option<Instant>,
    pub secured: Option<Instant>,
    pub asked: Option<Instant>,
    pub answered: Option<Instant>,
    pub peer: Option<SocketAddr>,
    /// As much of the response's head as came, even if the exchange then failed.
    pub head: Option<Head>,
}

thread_local! {
    static CURRENT: RefCell<Trace> = RefCell::default();
}

pub fn note<T>(change: impl FnOnce(&mut Trace) -> T) -> T {
    CURRENT.with_borrow_mut(change)
}

pub fn take() -> Trace {
    CURRENT.take()
}
