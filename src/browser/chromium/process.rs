//! Chromium's process, and the watchdog that outlives us to clean up after it.

use std::fs::{self, File};
use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use command_fds::{CommandFdExt, FdMapping};

use super::options::Options;
use super::pipe::Pipe;
use super::scratch::{self, Scratch};
use super::{flags, network_flags, profile};
use crate::disk::Lock;
use crate::text::excerpt;

/// Waits for its input to close, which happens however we end, even by SIGKILL. Then it kills
/// Chromium's process group and removes the scratch folder.
///
/// It keeps the debugging pipe open meanwhile. A browser that lost its debugger first would let
/// go of the requests that are being held.
const WATCHDOG: &str = r#"trap '' HUP INT TERM; read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2" || { sleep 1; rm -rf -- "$2"; }"#;

/// Dropping it ends the browser.
pub struct Process {
    chromium: Child,
    watchdog: Child,
    log: PathBuf,
    profile: PathBuf,
    _claims: [Option<Lock>; 2],
}

/// Starts a browser whose throw-away files are in a new folder under `parent`.
pub fn launch(options: &Options, parent: &Path) -> Result<(Process, Pipe, PipeReader)> {
    let scratch = Scratch::create(parent).context("cannot make a folder for the browser")?;
    let claim = options
        .profile
        .as_ref()
        .map(|kept| profile::claim(kept, options.jar.as_deref()))
        .transpose()?;
    let folder = options.profile.clone().unwrap_or_else(|| scratch.path().join("profile"));
    profile::prepare(&folder, network_flags::proxy_preference(&options.network))
        .with_context(|| format!("cannot prepare {}", folder.display()))?;

    let (their_input, commands) = io::pipe()?;
    let (messages, their_output) = io::pipe()?;
    let log = scratch.path().join("log");
    let mut command = Command::new(&options.executable);
    scratch.lend_to(&mut command);
    // Chromium would fall back on these, and the choice of a proxy has been made already.
    for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    // It may hold a password.
    command.env_remove("HARNERY_STORE");
    let chromium = command
        .args(flags::all(options, &folder)?)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&log)?)
        .fd_mappings(as_3_and_4(their_input.into(), their_output.into()))?
        .process_group(0)
        .spawn()
        .with_context(|| format!("cannot run {}", options.executable.display()))?;
    let watchdog = Command::new("/bin/sh")
        .args(["-c", WATCHDOG, "watchdog", &chromium.id().to_string()])
        .arg(scratch.path())
        .env("PATH", "/usr/bin:/bin")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .fd_mappings(as_3_and_4(commands.try_clone()?.into(), messages.try_clone()?.into()))?
        .process_group(0)
        .spawn()
        .context("cannot run /bin/sh")?;
    let _claims = [claim, Some(scratch.leave_to_watchdog())];
    scratch::clear_abandoned(parent);
    let process = Process { chromium, watchdog, log, profile: folder, _claims };
    Ok((process, Pipe::new(commands), messages))
}

fn as_3_and_4(three: OwnedFd, four: OwnedFd) -> Vec<FdMapping> {
    vec![FdMapping { parent_fd: three, child_fd: 3 }, FdMapping { parent_fd: four, child_fd: 4 }]
}

impl Process {
    pub fn downloads(&self) -> PathBuf {
        self.log.with_file_name("downloads")
    }

    /// False for a running browser that has a private view of the files, as a snap has.
    pub fn sees_profile(&self) -> bool {
        profile::is_in_use(&self.profile)
    }

    /// Chromium's own account of why it didn't start.
    pub fn failure_to_start(&self) -> String {
        let log = String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned();
        let telling =
            |line: &&str| ["FATAL", "Missing X server", "sandbox"].iter().any(|w| line.contains(w));
        let line =
            log.lines().find(telling).or(log.lines().next_back()).unwrap_or("it said nothing");
        let words = line.split_once("] ").map_or(line, |(_, words)| words);
        format!("the browser did not start ({})", excerpt(words))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // `wait` closes the watchdog's input. Chromium is reaped last, so its id can't be reused
        // before the watchdog has killed its group.
        let _ = self.watchdog.wait();
        let _ = self.chromium.kill();
        let _ = self.chromium.wait();
    }
}
