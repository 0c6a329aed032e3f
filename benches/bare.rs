//! The floor under `fetch`: ureq alone, with no gate, jar or order. `benches/run` runs it.
//!
//! It prints the body of each URL on the lines of a file.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::{env, thread};

const JOBS: usize = 16;

fn main() -> Result<(), Box<dyn Error>> {
    let list = fs::read_to_string(env::args().nth(1).ok_or("usage: bare FILE")?)?;
    let urls: Vec<&str> = list.lines().collect();
    let config = ureq::Agent::config_builder()
        .input_buffer_size(64 << 10)
        .output_buffer_size(16 << 10)
        .max_idle_connections(JOBS)
        .max_idle_connections_per_host(JOBS);
    let agent = config.build().new_agent();
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let print = |urls: &[&str]| {
        for url in urls {
            let body = agent.get(*url).call().and_then(|reply| reply.into_body().read_to_vec());
            (&stdout).write_all(&body.expect("the fetch failed")).expect("the write failed");
        }
    };
    let mut shares = urls.chunks(urls.len().div_ceil(JOBS));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        for share in shares {
            scope.spawn(|| print(share));
        }
        print(own);
    });
    Ok(())
}
