//! Prints the microseconds that one turn through the library's gate takes. `benches/run` runs it.
//!
//! Its argument is how many sites to go round, of which there is otherwise one.

use std::time::Instant;

use harnery::pace::{Error, Gate};

const TURNS: u32 = 5000;

fn main() -> Result<(), Error> {
    let sites = std::env::args().nth(1).and_then(|count| count.parse().ok()).unwrap_or(1);
    let gate = Gate::new()?;
    let start = Instant::now();
    for _ in 0..TURNS {
        drop(gate.wait(&format!("https://turn{}.com/", fastrand::u32(..sites)))?);
    }
    println!("{}", (start.elapsed() / TURNS).as_micros());
    Ok(())
}
