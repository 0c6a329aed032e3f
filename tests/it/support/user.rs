//! Someone with an empty home, for whom every host is the test's server.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Redis, Server};

pub struct User {
    folder: TempDir,
    ports: Vec<u16>,
    gap_ms: u64,
    /// For `HARNERY_STORE`.
    store: Option<String>,
    _own_server: Option<Redis>,
}

impl User {
    /// With no gap, until [`Self::gap`] sets one.
    pub fn of(server: &Server) -> Self {
        Self::of_ports(&[server.port])
    }

    pub fn of_ports(ports: &[u16]) -> Self {
        // Directly under /tmp, since Chromium puts a socket in TMPDIR and its path must be short.
        let folder = tempfile::Builder::new().prefix("t").tempdir_in("/tmp").unwrap();
        fs::create_dir(folder.path().join("tmp")).unwrap();
        // With `STORE=redis`, the same tests run on the other store.
        let own_server =
            std::env::var("STORE").is_ok_and(|store| store == "redis").then(Redis::new);
        let store = own_server.as_ref().map(Redis::url);
        // The usual ports are pinned too, so that nothing can leave this machine.
        Self {
            folder,
            ports: [ports, &[80, 443]].concat(),
            gap_ms: 0,
            store,
            _own_server: own_server,
        }
    }

    /// For a machine that shares its gate.
    pub fn store(mut self, url: &str) -> Self {
        self.store = Some(url.into());
        self
    }

    /// For a test of the files themselves.
    pub fn on_files(mut self) -> Self {
        self.store = None;
        self
    }

    pub fn gap(mut self, gap_ms: u64) -> Self {
        self.gap_ms = gap_ms;
        self
    }

    /// The folder that commands run in.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Any program, in this user's environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.folder()).stdin(Stdio::null());
        let binaries = Path::new(env!("CARGO_BIN_EXE_harnery")).parent().unwrap().display();
        command.env("PATH", format!("{binaries}:{}:/usr/sbin", std::env::var("PATH").unwrap()));
        command.envs(std::env::var_os("CHROME").map(|chrome| ("CHROME", chrome)));
        command.env("HOME", self.folder()).env("TMPDIR", self.path("tmp"));
        command.envs(self.store.iter().map(|store| ("HARNERY_STORE", store)));
        command.env("HARNERY_HOME", self.path("state"));
        command.envs(
            ["HARNERY_PACE_MIN_MS", "HARNERY_PACE_MAX_MS"]
                .map(|name| (name, self.gap_ms.to_string())),
        );
        command
    }

    pub fn harnery(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_harnery"));
        command.args(args);
        command
    }

    pub fn pins(&self) -> Vec<String> {
        self.ports
            .iter()
            .flat_map(|port| ["--resolve".into(), format!("*:{port}:127.0.0.1")])
            .collect()
    }

    /// A command that connects, with every host pinned to loopback.
    pub fn pinned(&self, words: &[&str], args: &[&str]) -> Command {
        let mut command = self.harnery(words);
        command.args(self.pins()).args(args);
        command
    }

    pub fn browse(&self, args: &[&str]) -> Command {
        self.pinned(&["browse"], args)
    }

    pub fn open(&self, args: &[&str]) -> Command {
        self.pinned(&["session", "open"], args)
    }

    pub fn session(&self, args: &[&str]) -> Command {
        self.harnery(&[&["session"], args].concat())
    }

    /// The ids and command lines of the processes that mention this user's folder.
    pub fn processes(&self) -> Vec<(i32, String)> {
        let listing =
            Command::new("ps").args(["-A", "-ww", "-o", "pid=,args="]).output().unwrap().stdout;
        let own = format!("{}/", self.folder().display());
        let entry = |line: &str| {
            line.trim().split_once(' ').map(|(id, words)| (id.parse().unwrap(), words.into()))
        };
        String::from_utf8_lossy(&listing)
            .lines()
            .filter(|line| line.contains(&own))
            .filter_map(entry)
            .collect()
    }

    pub fn fetch(&self, args: &[&str]) -> Command {
        self.pinned(&["fetch"], args)
    }
}

impl Drop for User {
    fn drop(&mut self) {
        for entry in fs::read_dir(self.path("state")).into_iter().flatten().flatten() {
            let file = entry.file_name().to_string_lossy().into_owned();
            if let Some(name) =
                file.strip_prefix("session-").and_then(|rest| rest.strip_suffix(".sock"))
            {
                let _ = self.session(&["close", "--name", name]).output();
            }
        }
    }
}
