//! A display for a browser's window.

use rustix::process::Signal;

use super::process::{Running, Start};
use super::{User, eventually};

pub struct Screen {
    /// For `DISPLAY`.
    pub name: String,
    xvfb: Running,
}

impl Screen {
    pub fn of(user: &User) -> Self {
        let xvfb = user
            .program("sh")
            .args(["-c", "exec Xvfb -displayfd 3 -nolisten tcp 3>display"])
            .start();
        eventually("Xvfb is up", || {
            std::fs::read_to_string(user.path("display")).is_ok_and(|number| number.ends_with('\n'))
        });
        Self { name: format!(":{}", user.read("display").trim()), xvfb }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // Killed, it would leave its socket behind.
        self.xvfb.signal(Signal::TERM);
        eventually("Xvfb has ended", || self.xvfb.has_ended());
    }
}
