//! Asks the person at the terminal for a password.

use std::fs::OpenOptions;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::sync::Arc;

use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use super::interrupt::on_interrupt;
use crate::text::one_line;

/// `None` if nobody is there to ask.
pub fn ask_password(user: &str) -> io::Result<Option<Vec<u8>>> {
    let is_watched = io::stdin().is_terminal() || io::stderr().is_terminal();
    let opened = is_watched.then(|| OpenOptions::new().read(true).write(true).open("/dev/tty"));
    let Some(Ok(terminal)) = opened else { return Ok(None) };
    let (terminal, mut typed) = (Arc::new(terminal), Vec::new());
    let usual = tcgetattr(&terminal)?;
    let mut silent = usual.clone();
    silent.local_modes = (usual.local_modes - LocalModes::ECHO) | LocalModes::ECHONL;
    let restore = {
        let terminal = Arc::clone(&terminal);
        move || tcsetattr(&terminal, OptionalActions::Now, &usual).unwrap_or(())
    };
    on_interrupt(restore.clone());
    tcsetattr(&terminal, OptionalActions::Now, &silent)?;
    let asked = write!(&*terminal, "Password for {}: ", one_line(user));
    let read = asked.and_then(|()| BufReader::new(&*terminal).read_until(b'\n', &mut typed));
    restore();
    read?;
    typed.pop_if(|last| *last == b'\n');
    Ok(Some(typed))
}
