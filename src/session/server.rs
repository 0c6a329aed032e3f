//! The background process of a session.

use std::io::{self, BufReader, Read};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};
use std::{fs, process, thread};

use anyhow::{Context, Result, anyhow};

use super::launch::Launch;
use super::outbox::Outbox;
use super::protocol::{self, Frame, OTHER_VERSION, PROTOCOL_VERSION, Request, Status};
use crate::browser::{Browser, Caller, Verb};
use crate::output::interrupt::on_interrupt;
use crate::page::Page;
use crate::sync::Guarded;

const IDLE_LIMIT: Duration = Duration::from_secs(3600);
/// How often an idle session checks that it can still be reached.
const CHECK_EVERY: Duration = Duration::from_secs(60);

struct Server {
    socket: PathBuf,
    inode: Option<u64>,
    browser: OnceLock<Browser>,
    launching: Mutex<()>,
    activity: Mutex<Activity>,
}

struct Activity {
    connections: usize,
    verbs: usize,
    last_verb: Instant,
}

pub fn serve(socket: PathBuf) -> Result<()> {
    // Leaves the terminal, whose Ctrl-C and hang-up are for the client alone.
    let _ = rustix::process::setsid();
    let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    let server: &Server = Box::leak(Box::new(Server {
        inode: fs::metadata(&socket).ok().map(|file| file.ino()),
        socket,
        browser: OnceLock::new(),
        launching: Mutex::default(),
        activity: Mutex::new(Activity { connections: 0, verbs: 0, last_verb: Instant::now() }),
    }));
    on_interrupt(|| drop(server.shut_down()));
    let listener: &UnixListener = Box::leak(Box::new(listener));
    // Each client finds a thread waiting, which saves a quick verb the time to start one.
    loop {
        let (accepted, outcome) = mpsc::channel();
        thread::Builder::new().spawn(move || match listener.accept() {
            Ok((client, _)) => {
                server.activity.guard().connections += 1;
                let _ = accepted.send(Ok(()));
                server.attend(&Arc::new(client));
            }
            Err(error) => drop(accepted.send(Err(error))),
        })?;
        outcome.recv()??;
    }
}

impl Server {
    fn attend(&'static self, client: &Arc<UnixStream>) {
        let outbox = Outbox::new(Arc::clone(client));
        let finish = |result: Result<Page>| {
            outbox.answer(&Frame::Outcome(Box::new(result.unwrap_or_else(Page::failed))));
        };
        match protocol::read(BufReader::new(&**client)) {
            Ok(Some(Request::Run { version: PROTOCOL_VERSION, verb, settings, launch })) => {
                self.activity.guard().verbs += 1;
                let listener = Arc::clone(&outbox);
                let caller = Caller::new(*settings, move |notice| listener.notify(notice));
                let outcome = self.run(&verb, &caller, launch, client);
                let mut activity = self.activity.guard();
                (activity.verbs, activity.last_verb) = (activity.verbs - 1, Instant::now());
                if self.browser.get().is_none() && activity.connections == 1 {
                    // Before the answer, so that its reader finds nothing left behind.
                    let _ = self.shut_down();
                }
                drop(activity);
                finish(outcome);
            }
            Ok(Some(Request::Run { .. })) => finish(Err(anyhow!(OTHER_VERSION))),
            Ok(Some(Request::Status)) => outbox.answer(&Frame::Status(self.status())),
            Ok(Some(Request::Close)) => {
                let _no_launch = self.launching.guard();
                finish(self.shut_down().map(|()| Page::default()));
                process::exit(0);
            }
            Ok(None) => {}
            Err(error) => finish(Err(error)),
        }
        let _ = client.shutdown(Shutdown::Both);
        let mut activity = self.activity.guard();
        activity.connections -= 1;
        if activity.connections == 0 && self.browser.get().is_none() {
            self.end();
        }
    }

    fn run(
        &'static self,
        verb: &Verb,
        caller: &Arc<Caller>,
        launch: Option<Box<Launch>>,
        client: &Arc<UnixStream>,
    ) -> Result<Page> {
        let browser = self.browser(launch, caller)?;
        let (watched, cancelled) = (Arc::clone(client), Arc::clone(caller));
        thread::Builder::new().spawn(move || {
            // The client says nothing more, so this returns when it hangs up or has been answered.
            let _ = (&*watched).read(&mut [0]);
            browser.cancel(&cancelled);
        })?;
        Ok(browser.run(verb, caller))
    }

    fn browser(
        &'static self,
        launch: Option<Box<Launch>>,
        caller: &Caller,
    ) -> Result<&'static Browser> {
        let _launching = self.launching.guard();
        if let Some(browser) = self.browser.get() {
            launch.map_or(Ok(()), |launch| launch.check_against(browser.options(), caller))?;
            return Ok(browser);
        }
        let browser = Browser::launch(
            launch.context("the session's browser is not running")?.options,
            caller,
        )?;
        let browser = self.browser.get_or_init(|| browser);
        thread::spawn(move || {
            while !browser.await_end(CHECK_EVERY) && self.is_reachable() && !self.has_idled(browser)
            {
            }
            // `close` holds this while it answers.
            let _no_close = self.launching.guard();
            self.end();
        });
        Ok(browser)
    }

    fn has_idled(&self, browser: &Browser) -> bool {
        let activity = self.activity.guard();
        !browser.options().headed
            && activity.verbs == 0
            && activity.last_verb.elapsed() >= IDLE_LIMIT
    }

    /// False once the socket has been deleted, or has become another session's.
    fn is_reachable(&self) -> bool {
        fs::metadata(&self.socket).is_ok_and(|file| Some(file.ino()) == self.inode)
    }

    fn status(&self) -> Status {
        let browser = self.browser.get();
        Status {
            pid: process::id(),
            headed: browser.is_some_and(|browser| browser.options().headed),
            busy: self.activity.guard().verbs > 0,
            urls: browser.map(Browser::urls).unwrap_or_default(),
        }
    }

    fn shut_down(&self) -> Result<()> {
        if self.is_reachable() {
            let _ = fs::remove_file(&self.socket);
        }
        self.browser.get().map_or(Ok(()), Browser::close)
    }

    fn end(&self) -> ! {
        let _ = self.shut_down();
        process::exit(0)
    }
}
