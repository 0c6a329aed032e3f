//! Prints the microseconds that one turn through the library's gate takes. `benches/run` runs it.

use std::time::Instant;

use harnery::pace::{Error, Gate};

const TURNS: u32 = 5000;

fn main() -> Result<(), Error> {
    let gate = Gate::new()?;
    let start = Instant::now();
    for _ in 0..TURNS {
        drop(gate.wait("https://example.com/")?);
    }
    println!("{}", (start.elapsed() / TURNS).as_micros());
    Ok(())
}
