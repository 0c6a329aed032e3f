//! The frames on their way to a client, which may be suspended and not reading.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::protocol::{self, Frame};
use crate::browser::Notice;
use crate::sync::Guarded;

/// Notices come from the thread that lets every tab's requests go, so they must not wait.
const PATIENCE: Duration = Duration::from_micros(1);

pub struct Outbox {
    client: Arc<UnixStream>,
    /// `None` once the client is being answered.
    unsent: Mutex<Option<Vec<u8>>>,
}

impl Outbox {
    pub fn new(client: Arc<UnixStream>) -> Arc<Self> {
        Arc::new(Self { client, unsent: Mutex::new(Some(Vec::new())) })
    }

    /// Sends as much as the client has room for, and keeps the rest for the next time.
    pub fn notify(&self, notice: Notice) {
        let Some(unsent) = &mut *self.unsent.guard() else { return };
        let _ = protocol::write(&mut *unsent, &Frame::Notice(notice));
        let _ = self.client.set_write_timeout(Some(PATIENCE));
        let sent = (&*self.client).write(unsent).unwrap_or(0);
        unsent.drain(..sent);
    }

    /// Sends the last frame, and waits until the client has room for everything or has gone.
    pub fn answer(&self, frame: &Frame) {
        let unsent = self.unsent.guard().take().unwrap_or_default();
        let _ = self.client.set_write_timeout(None);
        let _ = (&*self.client).write_all(&unsent);
        let _ = protocol::write(&*self.client, frame);
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    #[test]
    fn a_client_that_does_not_read_holds_up_no_notice_and_loses_none() {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let outbox = Outbox::new(Arc::new(ours));
        let notes: Vec<_> = (0..50).map(|n| format!("{n:50000}")).collect();
        notes.iter().for_each(|note| outbox.notify(Notice::Note(note.clone())));
        std::thread::spawn(move || outbox.answer(&Frame::Outcome(Box::default())));

        let mut frames = BufReader::new(theirs);
        let mut next = || protocol::read::<Frame>(&mut frames).unwrap().unwrap();
        for note in notes {
            assert!(matches!(next(), Frame::Notice(Notice::Note(read)) if read == note));
        }
        assert!(matches!(next(), Frame::Outcome(_)));
    }
}
