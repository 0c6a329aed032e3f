//! What passes over a session's socket: one request, then frames, each a line of JSON.
//!
//! A client that hangs up cancels its request. No request can set a rule.

use std::io::{BufRead, Write};

use anyhow::{Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::launch::Launch;
use crate::browser::{Notice, Settings, Verb};
use crate::page::Page;
use crate::text::input;

/// The first argument of the background process. The second is its socket, which is its input.
pub const SERVE: &str = "--serve-session";

/// It goes up when a verb, a setting or a result changes its shape or its meaning. `Status` and
/// `Close` never do, so that a session of any release can be listed and closed.
pub const PROTOCOL_VERSION: u32 = 2;
pub const OTHER_VERSION: &str =
    "the session runs another version of harnery; close it and open it again";

#[derive(Serialize, Deserialize)]
pub enum Request {
    Run {
        version: u32,
        verb: Verb,
        settings: Box<Settings>,
        /// With `open`: what to start the browser with, if it isn't running.
        launch: Option<Box<Launch>>,
    },
    Status,
    Close,
}

#[derive(Serialize, Deserialize)]
pub enum Frame {
    Notice(Notice),
    Outcome(Box<Page>),
    Status(Status),
}

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub headed: bool,
    pub busy: bool,
    pub urls: Vec<String>,
}

pub fn write(mut to: impl Write, message: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(to.write_all(&line)?)
}

/// `None` if the other side has hung up.
pub fn read<T: DeserializeOwned>(from: impl BufRead) -> Result<Option<T>> {
    let mut line = Vec::new();
    let complete =
        from.take(input::LIMIT).read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n");
    ensure!(
        complete || (line.len() as u64) < input::LIMIT,
        "a message is over {} MiB",
        input::LIMIT >> 20
    );
    // The parser's own words could quote a password.
    let unreadable = |_| anyhow!(OTHER_VERSION);
    complete.then(|| serde_json::from_slice(&line).map_err(unreadable)).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::{Action, Target};
    use crate::disk::Home;
    use crate::pace::Policy;
    use crate::testing::mutations;

    fn line(message: &impl Serialize) -> String {
        let mut bytes = Vec::new();
        write(&mut bytes, message).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn a_damaged_request_is_refused_or_reads_the_same_twice() {
        let settings = Box::new(Settings {
            home: Home::at("/a".into()),
            policy: Policy::default(),
            lasting_policy: Policy::default(),
            timeout: std::time::Duration::from_secs(1),
            implies_snapshots: false,
        });
        let action = Action::Fill(Target::Ref(3), "hunter2\n".into());
        let fill = line(&Request::Run {
            version: PROTOCOL_VERSION,
            verb: Verb::Act { action, confirms: false },
            settings,
            launch: None,
        });
        assert_eq!(fill.lines().count(), 1);

        for text in mutations(&[&fill, &line(&Request::Close)]) {
            match read::<Request>(text.as_bytes()) {
                Ok(Some(request)) => {
                    let again: Request = read(line(&request).as_bytes()).unwrap().unwrap();
                    assert_eq!(line(&again), line(&request));
                }
                Ok(None) => assert!(!text.contains('\n')),
                Err(error) => assert!(!format!("{error:#}").contains("hunter2")),
            }
        }
    }
}
