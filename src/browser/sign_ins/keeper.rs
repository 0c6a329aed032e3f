//! When the jar and the browser are brought into step: for a request, for a verb, and twice a second.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use url::Url;

use super::cookie_store::CookieStore;
use super::cookies::CookieSync;
use super::jar_copy::JarCopy;
use super::storage::{StorageChange, StorageSync};
use crate::browser::chromium::{Options, Pipe};
use crate::cookies::JarFile;
use crate::pace::Site;
use crate::sync::Guarded;

/// Chromium doesn't tell of a cookie that a script has set, so it has to be asked.
const SAVE_EVERY: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    /// Brings in what other processes have changed, and saves local storage, which costs no call.
    In,
    /// Also saves the cookies that pages have changed. Where both changed one thing, the jar wins.
    Both,
}

type Job = (Flow, Box<dyn FnOnce(Result<()>) + Send>);

pub struct SignIns {
    /// `None` under `--no-cookies`.
    state: Option<Mutex<State>>,
    /// Apart from the state, since the reader of the pipe must not wait for that.
    storage_changes: Mutex<Vec<StorageChange>>,
    blank_path: String,
    jobs: mpsc::Sender<Job>,
}

struct State {
    jar: JarCopy,
    cookies: CookieSync,
    storage: StorageSync,
    /// A kept profile's cookies may be all that there are.
    may_recall: bool,
}

impl State {
    fn refresh_cookies(&mut self) -> Result<()> {
        if self.jar.refresh()? { self.cookies.pull(&self.jar) } else { Ok(()) }
    }
}

impl SignIns {
    /// Its thread ends when it is dropped. `open_urls` gives those of the tabs.
    pub fn start(
        options: &Options,
        pipe: &Arc<Pipe>,
        open_urls: impl Fn() -> Vec<Url> + Send + 'static,
    ) -> Result<Arc<Self>> {
        let blank_path = format!("/harnery-{:016x}", fastrand::u64(..));
        let jar = options.jar.clone().map(JarFile::new).map(JarCopy::read).transpose()?;
        let state = jar.map(|jar| State {
            jar,
            cookies: CookieSync::new(CookieStore::new(Arc::clone(pipe))),
            storage: StorageSync::new(Arc::clone(pipe), blank_path.clone()),
            may_recall: options.profile.is_none(),
        });
        let (jobs, inbox) = mpsc::channel::<Job>();
        let (state, storage_changes) = (state.map(Mutex::new), Mutex::default());
        let sign_ins = Arc::new(Self { state, storage_changes, blank_path, jobs });
        let weak = Arc::downgrade(&sign_ins);
        thread::spawn(move || work(&weak, &inbox, open_urls));
        Ok(sign_ins)
    }

    /// On another thread, so that the caller can give up on a browser that doesn't answer.
    pub fn request(&self, flow: Flow, then: impl FnOnce(Result<()>) + Send + 'static) {
        match self.state {
            Some(_) => drop(self.jobs.send((flow, Box::new(then)))),
            None => then(Ok(())),
        }
    }

    /// True if it can be told without waiting that [`Flow::In`] would do nothing for this page.
    pub fn is_in_step_at(&self, url: &Url) -> bool {
        let is_in_step =
            |state: &State| state.jar.is_current() && state.storage.is_current(&state.jar, url);
        self.storage_changes.guard().is_empty()
            && self
                .state
                .as_ref()
                .is_none_or(|state| state.try_lock().is_ok_and(|it| is_in_step(&it)))
    }

    fn with_state(&self, work: impl FnOnce(&mut State) -> Result<()>) -> Result<()> {
        self.state.as_ref().map_or(Ok(()), |state| work(&mut state.guard()))
    }

    fn sync(&self, flow: Flow, open_urls: &[Url]) -> Result<()> {
        self.with_state(|state| {
            // First, since it needs nothing of a browser that may have crashed.
            self.push_storage(state)?;
            state.refresh_cookies()?;
            open_urls.iter().try_for_each(|url| state.storage.lend(&state.jar, url))?;
            if flow == Flow::Both {
                state.cookies.push(&state.jar)?;
            }
            if flow == Flow::Both && state.may_recall {
                state
                    .cookies
                    .recall(&open_urls.iter().map(|url| Site::of(url).to_string()).collect())?;
            }
            Ok(())
        })
    }

    fn push_storage(&self, state: &mut State) -> Result<()> {
        let mut changes = std::mem::take(&mut *self.storage_changes.guard());
        let pushed = state.storage.push(&state.jar, &mut changes);
        self.storage_changes.guard().splice(..0, changes);
        pushed
    }

    pub fn start_from_profile(&self) -> Result<()> {
        self.with_state(|state| state.cookies.start_from_profile())
    }

    pub fn lend_cookies(&self, url: &Url, is_load: bool) -> Result<()> {
        self.with_state(|state| {
            state.refresh_cookies()?;
            state.cookies.lend(&state.jar, Site::of(url).as_str(), is_load)
        })
    }

    pub fn lend_storage(&self, url: &Url) -> Result<()> {
        self.with_state(|state| state.storage.lend(&state.jar, url))
    }

    pub fn note_storage_change(&self, change: StorageChange) {
        self.storage_changes.guard().extend(change.origin().is_some().then_some(change));
    }

    /// Whether this is the empty page through which an origin's storage is written.
    pub fn is_blank_page(&self, url: &Url) -> bool {
        url.path() == self.blank_path
    }
}

fn work(sign_ins: &Weak<SignIns>, jobs: &mpsc::Receiver<Job>, open_urls: impl Fn() -> Vec<Url>) {
    let mut last_save = Instant::now();
    loop {
        let (flow, tell): Job =
            match jobs.recv_timeout(SAVE_EVERY.saturating_sub(last_save.elapsed())) {
                Ok(job) => job,
                // If this fails, the next verb tries again, and has someone to tell.
                Err(RecvTimeoutError::Timeout) => (Flow::Both, Box::new(drop)),
                Err(RecvTimeoutError::Disconnected) => return,
            };
        if flow == Flow::Both {
            last_save = Instant::now();
        }
        if let Some(sign_ins) = sign_ins.upgrade() {
            tell(sign_ins.sync(flow, &open_urls()));
        }
    }
}
