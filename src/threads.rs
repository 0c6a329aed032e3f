//! Threads that are kept for the next job, since starting one is much of the cost of a short job.

use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::{io, thread};

use crate::sync::Guarded;

const MOST_IDLE: usize = 16;

type Job = Box<dyn FnOnce() + Send>;

static IDLE: Mutex<Vec<Sender<Job>>> = Mutex::new(Vec::new());

/// Starts the job at once, on a thread that has nothing else to do until it ends.
pub fn run(job: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let idle = IDLE.guard().pop();
    let worker = idle.map_or_else(start, Ok)?;
    let own = worker.clone();
    let job_then_idle = move || {
        job();
        let mut idle = IDLE.guard();
        if idle.len() < MOST_IDLE {
            idle.push(own);
        }
    };
    worker.send(Box::new(job_then_idle)).map_err(|_| io::Error::other("a thread has died"))
}

/// The thread ends when nobody can send it a job.
fn start() -> io::Result<Sender<Job>> {
    let (worker, jobs) = mpsc::channel::<Job>();
    thread::Builder::new().spawn(|| jobs.into_iter().for_each(|job| job()))?;
    Ok(worker)
}
