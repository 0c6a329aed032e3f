//! A single download's progress, on a terminal.

use std::time::{Duration, Instant};

use crate::output::Console;
use crate::text::duration::show;

/// Also the time before the first, so that a quick fetch draws nothing.
const BETWEEN_DRAWS: Duration = Duration::from_millis(250);

/// Takes the count of bytes received, of `length`. `earlier` came in an earlier run.
pub fn meter(console: Console, earlier: u64, length: Option<u64>) -> impl FnMut(u64) {
    let (began, mut drawn) = (Instant::now(), Instant::now());
    move |received| {
        if drawn.elapsed() >= BETWEEN_DRAWS {
            drawn = Instant::now();
            console.draw(&[line(earlier, received, length, began.elapsed())]);
        }
    }
}

fn line(earlier: u64, received: u64, length: Option<u64>, spent: Duration) -> String {
    let speed = ((received as f64 / spent.as_secs_f64()) as u64).max(1);
    let (done, rate) = (size(earlier + received), size(speed));
    let Some(length) = length else { return format!("{done} at {rate}/s") };
    let left = show(Duration::from_secs(length.saturating_sub(received).div_ceil(speed)));
    format!("{done} of {} at {rate}/s, about {left} left", size(earlier.saturating_add(length)))
}

fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog10() / 3).clamp(1, 4);
    let unit = ["kB", "MB", "GB", "TB"][power as usize - 1];
    format!("{:.1} {unit}", bytes as f64 / 1000f64.powi(power as i32))
}
