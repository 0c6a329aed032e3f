//! A real Redis or Valkey server on loopback. `REDIS_SERVER` names the program.

use std::process::Command;

use tempfile::TempDir;

use super::process::{Running, Start};
use super::{eventually, free_port};

pub struct Redis {
    pub port: u16,
    pub process: Running,
    _folder: TempDir,
}

impl Redis {
    pub fn new() -> Self {
        // Another test may take a free port first.
        std::iter::repeat_with(|| Self::on(free_port(), &[]))
            .take(5)
            .flatten()
            .next()
            .expect("Redis starts")
    }

    /// `None` if it doesn't start.
    pub fn on(port: u16, args: &[&str]) -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let mut server =
            Command::new(std::env::var("REDIS_SERVER").unwrap_or("redis-server".into()));
        server.args([
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--port",
            &port.to_string(),
            "--logfile",
            "/dev/stderr",
        ]);
        let mut process = server.args(args).current_dir(folder.path()).start();
        eventually("Redis listens", || {
            process.has_ended() || process.stderr().contains("Ready to accept")
        });
        (!process.has_ended()).then_some(Self { port, process, _folder: folder })
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    #[track_caller]
    pub fn ask<T: redis::FromRedisValue>(&self, command: &str) -> T {
        let mut connection = redis::Client::open(self.url()).unwrap().get_connection().unwrap();
        redis::Cmd::new()
            .arg(command.split(' ').collect::<Vec<_>>())
            .query(&mut connection)
            .unwrap()
    }
}
