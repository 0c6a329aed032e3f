//! Standard error: messages, wait lines, and a live area on a terminal.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use super::interrupt::on_interrupt;
use crate::pace::{Event, Reason, Wait};
use crate::sync::Guarded;
use crate::text::duration::show;
use crate::text::one_line;

const SKIP_HINT: &str = "--no-pace or HARNERY_PACE=off skips the gap";

#[derive(Clone)]
pub struct Console {
    quiet: bool,
    /// Whether a person is watching, so that lines can be redrawn.
    live: bool,
    /// How many lines the live area has now.
    drawn: Arc<Mutex<usize>>,
    has_complained: Arc<AtomicBool>,
}

/// What to say if the process is interrupted now.
static ADVICE: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Keeps a piece of advice in force until it is dropped.
pub struct Advice(());

impl Drop for Advice {
    fn drop(&mut self) {
        ADVICE.guard().pop();
    }
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        let live = io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|t| t != "dumb");
        Self { quiet, live, drawn: Arc::default(), has_complained: Arc::default() }
    }

    pub fn is_live(&self) -> bool {
        self.live && !self.quiet
    }

    pub fn error(&self, message: &str) {
        self.complain("31", "harnery:", message);
    }

    /// Like an error, a warning is not silenced by `-q`.
    pub fn warn(&self, message: &str) {
        self.complain("33", "harnery: warning:", message);
    }

    /// Whether there has been an error or a warning.
    pub fn has_complained(&self) -> bool {
        self.has_complained.load(Ordering::Relaxed)
    }

    pub fn note(&self, message: &str) {
        if !self.quiet {
            self.line("harnery:", message);
        }
    }

    /// A line as it is, even under `-q`.
    pub fn trace(&self, line: &str) {
        self.replace_live_area(&format!("{}\n", one_line(line)), 0);
    }

    pub fn retrying(&self, delay: Duration, why: &str) {
        self.note(&format!("{why}; trying again in {}", show(delay)));
    }

    pub fn if_interrupted(&self, advice: String) -> Advice {
        static LISTENING: Once = Once::new();
        let console = self.clone();
        LISTENING.call_once(|| {
            on_interrupt(move || ADVICE.guard().iter().for_each(|advice| console.warn(advice)));
        });
        ADVICE.guard().push(advice);
        Advice(())
    }

    pub fn event(&self, event: &Event) {
        match event {
            Event::Warning(warning) => self.warn(warning),
            Event::Released => self.clear(),
            Event::Waiting(wait) if self.live => self.draw(&countdown(wait)),
            Event::Waiting(wait) if wait.is_new => self.note(&wait_line(wait)),
            Event::Waiting(_) => {}
        }
    }

    /// As [`Self::event`], while the live area shows a list's progress.
    pub fn event_under_progress(&self, event: &Event) {
        match event {
            Event::Waiting(wait) if wait.is_new && !(self.live && wait.reason == Reason::Gap) => {
                self.note(&wait_line(wait));
            }
            Event::Warning(warning) => self.warn(warning),
            _ => {}
        }
    }

    /// Replaces the live area. Lines are cut to the width, since a wrapped one can't be redrawn.
    pub fn draw(&self, lines: &[String]) {
        if !self.is_live() {
            return;
        }
        let size = rustix::termios::tcgetwinsize(io::stderr()).ok();
        let columns = size.map(|size| usize::from(size.ws_col)).filter(|columns| *columns > 0);
        let cut = |line: &String| one_line(line).chars().take(columns.unwrap_or(80) - 1).collect();
        self.replace_live_area(
            &lines.iter().map(cut).collect::<Vec<String>>().join("\n"),
            lines.len(),
        );
    }

    pub fn clear(&self) {
        self.replace_live_area("", 0);
    }

    /// Runs `print` with the live area out of its way.
    pub fn suspended<T>(&self, print: impl FnOnce() -> T) -> T {
        if !self.live || !io::stdout().is_terminal() {
            return print();
        }
        let mut drawn = self.drawn.guard();
        write(&eraser(std::mem::take(&mut drawn)));
        print()
    }

    fn line(&self, label: &str, message: &str) {
        self.replace_live_area(&format!("{label} {}\n", one_line(message)), 0);
    }

    fn replace_live_area(&self, text: &str, live_lines: usize) {
        let mut drawn = self.drawn.guard();
        write(&(eraser(std::mem::replace(&mut drawn, live_lines)) + text));
    }

    fn complain(&self, colour: &str, label: &str, message: &str) {
        self.has_complained.store(true, Ordering::Relaxed);
        let plain = !self.live || env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        self.line(
            &if plain { label.into() } else { format!("\x1b[{colour}m{label}\x1b[0m") },
            message,
        );
    }
}

fn eraser(lines: usize) -> String {
    vec!["\r\x1b[K"; lines].join("\x1b[A")
}

fn write(text: &str) {
    // There is nowhere left to report a closed standard error.
    let _ = io::stderr().write_all(text.as_bytes());
}

fn wait_line(wait: &Wait) -> String {
    if wait.reason == Reason::Gap { format!("{wait} ({SKIP_HINT})") } else { wait.to_string() }
}

fn countdown(wait: &Wait) -> [String; 2] {
    let left = show(Duration::from_secs(wait.remaining.as_secs_f64().ceil() as u64));
    let place = wait.ahead + 1;
    let hint = if wait.reason == Reason::Gap { format!("; {SKIP_HINT}") } else { String::new() };
    [
        format!("{}: waiting {left}, place {place} in the queue (Ctrl-C cancels)", wait.site),
        format!("  for {}{hint}", wait.reason),
    ]
}
