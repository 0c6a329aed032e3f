//! Writing to Chromium's pipe, in order, without ever waiting for a browser that has stopped reading.

use std::io::{PipeWriter, Write};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use rustix::io::ioctl_fionbio;

use crate::sync::Guarded;

pub struct Outbox {
    writer: Arc<PipeWriter>,
    overflow: mpsc::Sender<Vec<u8>>,
    /// How many messages are with the thread that writes what the pipe had no room for.
    overflowed: Arc<Mutex<usize>>,
}

impl Outbox {
    pub fn new(writer: PipeWriter) -> Self {
        let (overflow, messages) = mpsc::channel::<Vec<u8>>();
        let outbox = Self { writer: Arc::new(writer), overflow, overflowed: Arc::default() };
        let (writer, overflowed) = (Arc::clone(&outbox.writer), Arc::clone(&outbox.overflowed));
        let _ = ioctl_fionbio(&writer, true);
        thread::spawn(move || {
            for message in messages {
                let _ = ioctl_fionbio(&writer, false);
                // If the browser has gone, the reader is about to find out.
                let _ = (&*writer).write_all(&message);
                let _ = ioctl_fionbio(&writer, true);
                *overflowed.guard() -= 1;
            }
        });
        outbox
    }

    pub fn send(&self, mut message: Vec<u8>) {
        let mut overflowed = self.overflowed.guard();
        if *overflowed == 0 {
            message.drain(..(&*self.writer).write(&message).unwrap_or(0));
        }
        if !message.is_empty() {
            *overflowed += 1;
            let _ = self.overflow.send(message);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn what_the_pipe_has_no_room_for_follows_in_order() {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let (outbox, mut read) = (Outbox::new(writer), Vec::new());
        let messages: Vec<_> = (0..100).map(|byte| vec![byte; 10_000]).collect();
        messages.iter().for_each(|message| outbox.send(message.clone()));
        drop(outbox);
        reader.read_to_end(&mut read).unwrap();
        assert!(read == messages.concat());
    }
}
