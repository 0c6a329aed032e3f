//! Tidying up when the process is told to stop.

use std::sync::{Mutex, Once};
use std::thread;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::sync::Guarded;

static CLEANUPS: Mutex<Vec<Box<dyn FnOnce() + Send>>> = Mutex::new(Vec::new());

/// Runs `cleanup` on Ctrl-C, SIGTERM or SIGHUP. The signal then ends the process as it would have.
///
/// The listening thread starts at the first call, so commands with nothing to tidy don't pay for it.
pub fn on_interrupt(cleanup: impl FnOnce() + Send + 'static) {
    static LISTENING: Once = Once::new();
    CLEANUPS.guard().push(Box::new(cleanup));
    LISTENING.call_once(|| {
        let wanted = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|signal| !is_ignored(*signal));
        let Ok(mut signals) = Signals::new(wanted) else { return };
        thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                let mut cleanups = CLEANUPS.guard();
                cleanups.drain(..).rev().for_each(|cleanup| cleanup());
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    });
}

/// Blocks for good if an interrupt is being handled, so that the signal gives the exit status.
pub fn yield_to_interrupt() {
    drop(CLEANUPS.guard());
}

/// `nohup` works by having SIGHUP ignored, and a handler would undo that.
#[cfg(target_os = "linux")]
fn is_ignored(signal: i32) -> bool {
    let status = (signal == SIGHUP).then(|| std::fs::read_to_string("/proc/self/status").ok());
    let status = status.flatten().unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Without a safe way to ask, SIGHUP is left as it is.
#[cfg(not(target_os = "linux"))]
fn is_ignored(signal: i32) -> bool {
    signal == SIGHUP
}
