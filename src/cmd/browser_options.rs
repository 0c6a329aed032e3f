//! Options that `browse` and `session` share.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};

use super::options;
use crate::browser::{Notice, Options, Settings, Viewport};
use crate::cli::Args;
use crate::cli::flags::*;
use crate::disk::Home;
use crate::failure::Failure;
use crate::output::Console;
use crate::pace::Policy;

pub fn launch(args: &Args) -> Result<Options> {
    let extra_flags = env::var("HARNERY_BROWSER_ARGS").unwrap_or_default();
    let extra_flags = shlex::split(&extra_flags)
        .ok_or_else(|| Failure::usage("HARNERY_BROWSER_ARGS: a quote is not closed"))?;
    let headed = args.has(&HEADED) || args.has(&LOGIN);
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_screen = !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    ensure!(
        !headed || has_screen || !extra_flags.is_empty(),
        "a window needs a display, and DISPLAY is not set; `harnery cookies import` signs in without one"
    );
    Ok(Options {
        extra_flags,
        network: options::network(args)?,
        jar: options::wanted_jar_path(args)?,
        profile: PROFILE
            .named_in(args.path(&PROFILE).map(path::absolute).transpose().map_err(Into::into))?,
        headed,
        is_for_person: args.has(&LOGIN),
        viewport: args.parse_last(&VIEWPORT, Viewport::parse)?,
        executable: executable()?,
    })
}

fn executable() -> Result<PathBuf> {
    const ADVICE: &str =
        "install Chromium (apt install chromium) or Google Chrome, or set CHROME to its path";
    // The search would pass over a mistyped CHROME, and run some other browser.
    match env::var_os("CHROME").filter(|chrome| !chrome.is_empty()).map(PathBuf::from) {
        Some(name) if name.components().count() == 1 && !name.exists() => Ok(name),
        Some(path) => {
            ensure!(
                path.exists(),
                "CHROME names {}, which does not exist; {ADVICE}",
                path.display()
            );
            Ok(path::absolute(path)?)
        }
        None => headless_chrome::browser::default_executable()
            .ok()
            .with_context(|| format!("no browser was found; {ADVICE}")),
    }
}

/// For a command that is its browser's whole life, so that its flags hold between its steps too.
pub fn owners_settings(args: &Args) -> Result<Settings> {
    let (home, policy) = (Home::from_env()?, options::policy(args)?);
    let policy = if args.has(&LOGIN) { policy.for_person() } else { policy };
    Ok(Settings {
        home,
        lasting_policy: policy.clone(),
        policy,
        timeout: options::timeout(args)?,
        implies_snapshots: true,
    })
}

/// For one verb of a session.
pub fn settings(args: &Args) -> Result<Settings> {
    Ok(Settings {
        home: Home::from_env()?,
        policy: options::policy(args)?,
        lasting_policy: Policy::from_env()?.with_gap(true),
        timeout: options::timeout(args)?,
        implies_snapshots: false,
    })
}

pub fn show(console: &Console, notice: Notice) {
    match notice {
        Notice::Gate(event) => console.event(&event),
        Notice::Note(note) => console.note(&note),
    }
}
