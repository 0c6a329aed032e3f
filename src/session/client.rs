//! Finding, starting and talking to sessions.

use std::io::{self, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::Mode;

use super::protocol::{self, Frame, Request, SERVE, Status};
use crate::browser::Notice;
use crate::disk::{Home, Lock};
use crate::page::Page;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(String);

impl Name {
    pub fn parse(text: &str) -> Result<Self> {
        let is_safe =
            text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
        ensure!(
            is_safe && (1..=64).contains(&text.len()),
            "a name is 1 to 64 letters, digits, '-', '_' or '.'"
        );
        Ok(Self(text.into()))
    }

    fn socket(&self) -> PathBuf {
        format!("session-{self}.sock").into()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The folder that holds the sockets.
pub struct Sessions(PathBuf);

impl Sessions {
    pub fn of(home: &Home) -> Self {
        Self(home.state.clone())
    }

    pub fn names(&self) -> Vec<Name> {
        let name = |entry: fs::DirEntry| {
            Name::parse(
                entry.file_name().to_str()?.strip_prefix("session-")?.strip_suffix(".sock")?,
            )
            .ok()
        };
        let mut names: Vec<_> =
            fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(name).collect();
        names.sort();
        names
    }

    /// `None` if the session isn't running.
    pub fn connect(&self, name: &Name) -> Result<Option<Connection>> {
        match self.dial(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
                self.under_lock(name, |_| Ok(None))
            }
            dialled => {
                dialled.map(Some).with_context(|| format!("cannot reach the session '{name}'"))
            }
        }
    }

    pub fn connect_or_start(&self, name: &Name) -> Result<Connection> {
        let start = |sessions: &Self| sessions.start(name).map(Some);
        let running =
            self.connect(name)?.map_or_else(|| self.under_lock(name, start), |c| Ok(Some(c)));
        running?.context("the session did not start")
    }

    /// Connects if the session runs after all. Otherwise it clears away the socket of a killed
    /// one, and calls `otherwise`. The lock makes racing commands start one browser.
    fn under_lock(
        &self,
        name: &Name,
        otherwise: impl FnOnce(&Self) -> Result<Option<Connection>>,
    ) -> Result<Option<Connection>> {
        let lock = Lock::on(&self.0.join("sessions.lock"), Duration::from_secs(60));
        let _lock = lock.with_context(|| format!("cannot use {}", self.0.display()))?;
        if let Ok(connection) = self.dial(name) {
            return Ok(Some(connection));
        }
        let _ = fs::remove_file(self.0.join(name.socket()));
        otherwise(self)
    }

    /// The socket is listening before the server runs, so there is nothing to wait for.
    fn start(&self, name: &Name) -> Result<Connection> {
        let umask = rustix::process::umask(Mode::from_raw_mode(0o177));
        let listener = self.by_short_path(name, |socket| UnixListener::bind(socket));
        rustix::process::umask(umask);
        let listener =
            listener.with_context(|| format!("cannot make a socket in {}", self.0.display()))?;
        let connection = self.dial(name)?;
        Command::new(env::current_exe()?)
            .arg(SERVE)
            .arg(self.0.join(name.socket()))
            .current_dir("/")
            .stdin(OwnedFd::from(listener))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start the session")?;
        Ok(connection)
    }

    fn dial(&self, name: &Name) -> io::Result<Connection> {
        let socket = self.by_short_path(name, |socket| UnixStream::connect(socket))?;
        Ok(Connection { name: name.clone(), socket: BufReader::with_capacity(64 << 10, socket) })
    }

    /// A socket's path may have about a hundred bytes, so a longer one is reached from its folder.
    fn by_short_path<T>(
        &self,
        name: &Name,
        use_path: impl FnOnce(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        let path = self.0.join(name.socket());
        if path.as_os_str().len() < 100 {
            return use_path(&path);
        }
        let previous = env::current_dir()?;
        env::set_current_dir(&self.0)?;
        let result = use_path(&name.socket());
        env::set_current_dir(previous).and(result)
    }
}

pub struct Connection {
    name: Name,
    socket: BufReader<UnixStream>,
}

impl Connection {
    pub fn run(mut self, request: &Request, on_notice: impl Fn(Notice)) -> Result<Page> {
        // If the session has gone, the read says so better.
        let _ = protocol::write(self.socket.get_ref(), request);
        loop {
            match protocol::read(&mut self.socket)? {
                Some(Frame::Notice(notice)) => on_notice(notice),
                Some(Frame::Outcome(outcome)) => return Ok(*outcome),
                _ => bail!(
                    "the session '{}' has ended: it was closed or killed, or its browser crashed",
                    self.name
                ),
            }
        }
    }

    /// `None` if the session has just ended, or is suspended.
    pub fn status(mut self) -> Option<Status> {
        self.socket.get_ref().set_read_timeout(Some(Duration::from_secs(5))).ok()?;
        protocol::write(self.socket.get_ref(), &Request::Status).ok()?;
        match protocol::read(&mut self.socket) {
            Ok(Some(Frame::Status(status))) => Some(status),
            _ => None,
        }
    }
}
