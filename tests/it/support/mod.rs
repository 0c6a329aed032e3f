//! What the tests share: a user with a home of their own, and a server that records arrivals.

mod agent;
pub mod certificate;
mod process;
mod redis;
mod reply;
#[cfg(target_os = "linux")]
mod screen;
mod server;
mod user;

pub use agent::Agent;
pub use process::{Running, Start};
pub use redis::Redis;
pub use reply::{Reply, gzip};
#[cfg(target_os = "linux")]
pub use screen::Screen;
pub use server::{Arrival, Responder, Server};
pub use user::User;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long anything may take before a test calls it a hang. It is no measure of speed.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// A gap in milliseconds that outlasts the patience, so whatever finishes did not wait for it.
pub const ENDLESS: u64 = 3_600_000;

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(ms(5));
    }
}

#[track_caller]
pub fn assert_apart(arrivals: &[Arrival], least: Duration) {
    for pair in arrivals.windows(2) {
        let gap = pair[1].at - pair[0].at;
        assert!(gap >= least, "{} came {gap:?} after {}", pair[1].path, pair[0].path);
    }
}

/// Every file below a folder.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries =
        std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}

/// A loopback port on which nothing listens.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
