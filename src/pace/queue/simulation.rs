//! Drives the real queue and rules through seeded random schedules, on a fake clock.
//!
//! The checks keep their own record of what the server saw and asked for, in true time, which
//! never steps back. `SCHEDULES=1000000 cargo test --release simulation` runs more of them.

use fastrand::Rng;

use super::*;
use crate::pace::rule::{self, Rule};
use crate::pace::signal::Signal;
use crate::pace::{Cause, Site, Trigger, parse_url};

const ORIGINS: [&str; 2] = ["www.example.com", "api.example.com"];
const CAUSE: Cause = Cause { status: 429, trigger: Trigger::RetryAfter };

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Waiting,
    InFlight,
    Gone,
}

struct Process {
    claim: Claim,
    blank_rule: Rule,
    origin: usize,
    phase: Phase,
    wakes_at: Duration,
    last_look: Option<Duration>,
    /// Its rank among arrivals, and how often the clock had stepped back by then.
    arrival: (usize, usize),
}

#[derive(Clone, Copy)]
enum Fault {
    Kill,
    Suspend,
    Forget,
    StepClockBack,
}

#[derive(Default)]
struct World {
    queue: Queue,
    rules: Rules,
    processes: Vec<Process>,
    time: Duration,
    clock_lag: Duration,
    clock_steps: usize,
    arrivals: usize,
    /// What the server asked of each origin, in true time.
    asked_until: [Duration; 2],
    /// The last paced load: who sent it, and when.
    in_flight: Option<(usize, Duration)>,
    last_headers: Option<Duration>,
    last_write: [Option<Duration>; 2],
}

impl World {
    fn now(&self) -> Moment {
        Moment::EPOCH + (Duration::from_secs(1_000_000) + self.time - self.clock_lag)
    }

    fn spawn(&mut self, random: &mut Rng, window: Window) {
        let origin = usize::from(random.u8(..4) == 0);
        let url = parse_url(ORIGINS[origin]).unwrap();
        let window = (random.u8(..6) > 0).then_some(window);
        let writes = random.u8(..5) == 0;
        self.processes.push(Process {
            claim: Claim { origin: Origin::of(&url), window, writes, number: None },
            blank_rule: Rule::new(Site::of(&url), Origin::of(&url), CAUSE),
            origin,
            phase: Phase::Waiting,
            wakes_at: millis(random.u64(..20_000)),
            last_look: None,
            arrival: (0, 0),
        });
    }

    fn look(&mut self, index: usize, random: &mut Rng, window: Window) {
        let now = self.now();
        let process = &mut self.processes[index];
        if process.last_look.replace(self.time).is_none() {
            self.arrivals += 1;
            process.arrival = (self.arrivals, self.clock_steps);
        }
        match self.queue.step(&mut process.claim, &self.rules, now, window.at(random.f64())) {
            Some(hold) => {
                assert!(!hold.nap.is_zero() && hold.nap <= LONGEST_NAP, "a waiter spins or lapses");
                process.wakes_at = self.time + ((now + hold.nap) - now);
            }
            None => {
                let slow = random.u8(..8) == 0;
                process.phase = Phase::InFlight;
                process.wakes_at = self.time + millis(random.u64(1..if slow { 9000 } else { 200 }));
                self.check_release(index);
            }
        }
    }

    fn check_release(&mut self, index: usize) {
        let process = &self.processes[index];
        assert!(self.time >= self.asked_until[process.origin], "released inside a deadline");
        let interval = self.rules.interval(&process.claim.origin, self.now());
        if process.claim.writes {
            let last = self.last_write[process.origin].replace(self.time);
            assert!(last.is_none_or(|last| self.time >= last + interval), "a write came too soon");
        }
        let Some(window) = process.claim.window else { return };

        let gap = window.min.max(interval);
        assert!(self.last_headers.is_none_or(|at| self.time >= at + gap), "released inside a gap");
        if let Some((_, sent)) = self.in_flight.replace((index, self.time)) {
            assert!(self.time >= sent + LEASE, "released while a turn was in flight");
        }
        for other in &self.processes {
            let alive = other.last_look.is_some_and(|look| self.time < look + LEASE);
            let clear = self.rules.deadline(&other.claim.origin, self.now()).is_none();
            let earlier = other.arrival.0 < process.arrival.0;
            let comparable = other.arrival.1 == process.arrival.1 && other.claim.window.is_some();
            let overtaken = other.phase == Phase::Waiting && alive && clear && earlier;
            assert!(!(overtaken && comparable), "released out of order");
        }
    }

    fn respond(&mut self, index: usize, random: &mut Rng, window: Window) {
        let now = self.now();
        let process = &mut self.processes[index];
        if random.u8(..6) == 0 {
            let stated = random.bool().then(|| millis(random.u64(1..12_000)));
            let signal = Signal { cause: CAUSE, stated, raises_interval: true };
            let before = self.rules.deadline(&process.claim.origin, now);
            rule::entry(&mut self.rules.0, &process.blank_rule).raise(signal, Some(window), now);
            assert!(
                self.rules.deadline(&process.claim.origin, now) >= before,
                "deadline shortened"
            );
            let asked = &mut self.asked_until[process.origin];
            *asked = (*asked).max(self.time + stated.unwrap_or(millis(5000)));
        }
        self.queue.finish(&process.claim, now, Some(window.at(random.f64())));
        process.phase = Phase::Gone;
        if process.claim.window.is_some() {
            self.last_headers = Some(self.time);
            self.in_flight.take_if(|(sender, _)| *sender == index);
        }
    }

    fn inflict(&mut self, fault: Fault, random: &mut Rng) {
        let victim = random.usize(..self.processes.len());
        match fault {
            Fault::Kill => self.processes[victim].phase = Phase::Gone,
            Fault::Suspend => {
                // Several at once, which then resume together.
                let until = self.time + millis(random.u64(..15_000));
                for process in self.processes.iter_mut().skip(victim).take(4) {
                    process.wakes_at = process.wakes_at.max(until);
                }
            }
            Fault::Forget => {
                self.queue.forget();
                self.rules.0.clear();
                (self.asked_until, self.last_write, self.last_headers) = Default::default();
            }
            Fault::StepClockBack => {
                self.clock_lag += millis(random.u64(..60_000));
                self.clock_steps += 1;
            }
        }
    }
}

fn run(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let min = millis([0, 100, 1000, 3000][random.usize(..4)]);
    let window = Window { min, max: min * random.u32(1..4) };
    let mut world = World::default();
    for _ in 0..random.usize(2..16) {
        world.spawn(&mut random, window);
    }
    let kinds = [Fault::Kill, Fault::Suspend, Fault::Forget, Fault::StepClockBack];
    let mut faults: Vec<_> = (0..random.usize(..6))
        .map(|_| (millis(random.u64(..40_000)), kinds[random.usize(..kinds.len())]))
        .collect();
    faults.sort_by_key(|(time, _)| std::cmp::Reverse(*time));

    // Each process can cost the rest a lease, a slow answer, a deadline and an interval.
    let patience = Duration::from_secs(360 + 80 * world.processes.len() as u64);
    loop {
        let live = world.processes.iter().enumerate().filter(|(_, p)| p.phase != Phase::Gone);
        let Some((wakes_at, index)) = live.map(|(index, p)| (p.wakes_at, index)).min() else {
            return;
        };
        assert!(wakes_at < patience, "a waiter starved");
        if let Some((time, fault)) = faults.pop_if(|(time, _)| *time <= wakes_at) {
            world.time = world.time.max(time);
            world.inflict(fault, &mut random);
            continue;
        }
        // No two looks share an instant, since each holds the lock.
        world.time = wakes_at.max(world.time + Duration::from_micros(1));
        match world.processes[index].phase {
            Phase::Waiting => world.look(index, &mut random, window),
            _ => world.respond(index, &mut random, window),
        }
    }
}

#[test]
fn no_schedule_breaks_a_promise() {
    let schedules = std::env::var("SCHEDULES").map_or(5000, |count| count.parse().unwrap());
    for seed in 0..schedules {
        assert!(std::panic::catch_unwind(|| run(seed)).is_ok(), "schedule {seed} failed");
    }
}
