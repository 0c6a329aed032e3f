//! Running a command, and looking at what it did.

use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::eventually;

pub trait Start {
    fn start(&mut self) -> Running;
    fn input(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self;

    fn run(&mut self) -> Ran {
        self.start().finish()
    }
}

impl Start for Command {
    fn start(&mut self) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let to = |file: &NamedTempFile| Stdio::from(file.reopen().unwrap());
        let child = self.stdout(to(&stdout)).stderr(to(&stderr)).spawn();
        let child = child.unwrap_or_else(|error| {
            panic!("cannot run {:?}: {error}; see scripts/test", self.get_program())
        });
        Running { child, stdout: stdout.into_temp_path(), stderr: stderr.into_temp_path() }
    }

    fn input(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let mut file: File = tempfile::tempfile().unwrap();
        file.write_all(bytes.as_ref()).and_then(|()| file.rewind()).unwrap();
        self.stdin(file)
    }
}

/// Killed when dropped, so that a failed test leaves nothing running.
pub struct Running {
    child: Child,
    stdout: tempfile::TempPath,
    stderr: tempfile::TempPath,
}

impl Running {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.stderr).unwrap()).into_owned()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Returns once it has joined the queue, or has been through it.
    #[track_caller]
    pub fn until_waiting(mut self) -> Self {
        eventually("it waits", || self.stderr().contains("waiting") || self.has_ended());
        self
    }

    #[track_caller]
    pub fn finish(mut self) -> Ran {
        eventually("it ends", || self.has_ended());
        let status = self.child.wait().unwrap();
        let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap();
        Ran { code, bytes: std::fs::read(&self.stdout).unwrap(), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Ran {
    pub code: i32,
    pub bytes: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stderr: {}", self.stderr);
        self
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0).stdout()
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no {words:?} in: {}", self.stderr);
        self
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes)
            .unwrap_or_else(|_| panic!("not one object: {}", self.stdout()))
    }
}
