//! Drives real waiters through seeded random schedules, over the store in memory and its fake clock.
//!
//! The checks keep their own record of what the servers saw and asked for, in true time, which
//! never steps back. `SCHEDULES=1000000 cargo test --release simulation` runs more of them.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::budget::Budget;
use super::moment::Moment;
use super::policy::HostPolicy;
use super::queue::{LEASE, LONGEST_NAP};
use super::store::Store;
use super::store::memory::MemoryStore;
use super::window::Window;
use super::{ForgetScope, Gate, Origin, Policy, Poll, Reason, Site, Turn, Url, Waiter, parse_url};
use crate::sync::Guarded;
use crate::text::duration;

/// Each origin, and the number of its site.
const ORIGINS: [(&str, usize); 3] =
    [("www.example.com", 0), ("api.example.com", 0), ("example.org", 1)];

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn url(origin: usize) -> Url {
    parse_url(ORIGINS[origin].0).unwrap()
}

fn any_origin() -> usize {
    [0, 0, 0, 1, 2][fastrand::usize(..5)]
}

enum Phase {
    Waiting(Waiter),
    InFlight(Turn),
    Gone,
}

struct Process {
    phase: Phase,
    keeps_gap: bool,
    method: &'static str,
    origin: usize,
    /// The origins that have redirected it.
    earlier: Vec<usize>,
    wakes_at: Duration,
    last_look: Option<Duration>,
    /// Whether a pause or a budget held it then.
    was_held: bool,
    /// Its rank among arrivals, and how often the clock had stepped back by then.
    arrival: (usize, usize),
}

impl Process {
    fn site(&self) -> usize {
        ORIGINS[self.origin].1
    }

    fn is_new_to_site(&self) -> bool {
        self.earlier.iter().all(|origin| ORIGINS[*origin].1 != self.site())
    }

    fn needs_a_turn(&self) -> bool {
        self.keeps_gap && self.is_new_to_site()
    }
}

/// What the servers have seen and asked for.
#[derive(Default)]
struct Record {
    asked_until: [Duration; 3],
    /// How many loads in a row each origin has refused, and the least pause that its run has earned.
    runs: [(u32, Duration); 3],
    last_write: [Option<Duration>; 3],
    last_headers: [Option<Duration>; 2],
}

#[derive(Default)]
struct World {
    store: Arc<MemoryStore>,
    least_gap: Duration,
    /// Whether its servers refuse most loads.
    is_hostile: bool,
    /// That of the first site, and when each of its loads left.
    budget: Option<Budget>,
    budgeted: Vec<Duration>,
    processes: Vec<Process>,
    record: Record,
    /// For each site, who sent the load that awaits its headers, and when.
    in_flight: [Option<(usize, Duration)>; 2],
    time: Duration,
    clock_lag: Duration,
    clock_steps: usize,
    arrivals: usize,
}

impl World {
    fn set_time(&mut self, time: Duration) {
        self.time = time;
        *self.store.now.guard() =
            Moment::EPOCH + (Duration::from_secs(1_000_000) + time - self.clock_lag);
    }

    /// An origin's learned interval, and whether the gate has it paused.
    fn rule_of(&self, origin: usize) -> (Duration, bool) {
        let ((state, now), origin) =
            (self.store.read(&Site::of(&url(origin))), Origin::of(&url(origin)));
        (
            state.brakes.rules.interval(&origin, now),
            state.brakes.rules.deadline(&origin, now).is_some(),
        )
    }

    fn spawn(&mut self, gate: &Gate) {
        let (origin, keeps_gap) = (any_origin(), fastrand::u8(..6) > 0);
        let method = if fastrand::u8(..5) == 0 { "POST" } else { "GET" };
        let gate = if keeps_gap { gate.clone() } else { gate.clone().without_gap() };
        let phase = Phase::Waiting(gate.enter_load(&url(origin), method));
        let (wakes_at, (earlier, last_look, was_held, arrival)) =
            (millis(fastrand::u64(..20_000)), Default::default());
        self.processes.push(Process {
            phase,
            keeps_gap,
            method,
            origin,
            earlier,
            wakes_at,
            last_look,
            was_held,
            arrival,
        });
    }

    fn look(&mut self, index: usize, mut waiter: Waiter) -> Phase {
        let (interval, is_paused) = self.rule_of(self.processes[index].origin);
        let process = &mut self.processes[index];
        let is_first_look = process.last_look.replace(self.time).is_none();
        if is_first_look {
            self.arrivals += 1;
            process.arrival = (self.arrivals, self.clock_steps);
        }
        match waiter.poll().unwrap() {
            Poll::Pending(wait) => {
                assert!(
                    !wait.poll_in.is_zero() && wait.poll_in <= LONGEST_NAP,
                    "a waiter spins or lapses"
                );
                let is_budgeted =
                    self.budget.is_some() && process.site() == 0 && process.is_new_to_site();
                let is_braked =
                    is_paused || is_budgeted || (process.method == "POST" && !interval.is_zero());
                assert!(process.needs_a_turn() || is_braked || !is_first_look, "held for nothing");
                self.in_flight[process.site()].take_if(|(sender, _)| *sender == index);
                process.was_held = matches!(wait.reason, Reason::Deadline(_) | Reason::Budget(_));
                process.wakes_at = self.time + ((Moment::EPOCH + wait.poll_in) - Moment::EPOCH);
                Phase::Waiting(waiter)
            }
            Poll::Ready(turn) => {
                let longest = if fastrand::u8(..8) == 0 { 9000 } else { 200 };
                process.wakes_at = self.time + millis(fastrand::u64(1..longest));
                self.check_release(index, interval);
                Phase::InFlight(turn)
            }
        }
    }

    fn check_release(&mut self, index: usize, interval: Duration) {
        let (process, time) = (&self.processes[index], self.time);
        assert!(time >= self.record.asked_until[process.origin], "released inside a deadline");
        if process.method == "POST" {
            let last = self.record.last_write[process.origin].replace(time);
            assert!(last.is_none_or(|last| time >= last + interval), "a write came too soon");
        }
        if let Some(budget) =
            self.budget.filter(|_| process.site() == 0 && process.is_new_to_site())
        {
            self.budgeted.push(time);
            let within = self.budgeted.iter().filter(|sent| time < **sent + budget.window);
            assert!(within.count() <= budget.loads as usize, "a budget was overdrawn");
        }
        if !process.needs_a_turn() {
            return;
        }
        let (site, gap) = (process.site(), self.least_gap.max(interval));
        assert!(
            self.record.last_headers[site].is_none_or(|at| time >= at + gap),
            "released inside a gap"
        );
        let before = self.in_flight[site].replace((index, time));
        assert!(
            before.is_none_or(|(_, sent)| time >= sent + LEASE),
            "released during another's turn"
        );
        for other in
            self.processes.iter().filter(|other| other.site() == site && other.needs_a_turn())
        {
            let is_waiting = matches!(other.phase, Phase::Waiting(_))
                && other.last_look.is_some_and(|look| time < look + LEASE);
            let came_first =
                other.arrival.0 < process.arrival.0 && other.arrival.1 == process.arrival.1;
            let is_held =
                self.rule_of(other.origin).1 || (other.was_held && other.origin != process.origin);
            assert!(!is_waiting || !came_first || is_held, "released out of order");
        }
    }

    fn respond(&mut self, index: usize, mut turn: Turn) -> Phase {
        let was_paused = self.rule_of(self.processes[index].origin).1;
        let process = &mut self.processes[index];
        let (site, next) = (process.site(), any_origin());
        let (status, header) = match fastrand::u8(..12) {
            0 => (429, None),
            1 => (429, Some(("retry-after", format!("{}ms", fastrand::u64(1..12_000))))),
            2..5 => (307, Some(("location", url(next).to_string()))),
            5..9 if self.is_hostile => (403, None),
            _ => (200, None),
        };
        turn.record(status, header.clone());
        let stated =
            header.filter(|_| status == 429).map(|(_, time)| duration::parse(&time).unwrap());
        let (refusals, pause) = &mut self.record.runs[process.origin];
        *refusals += u32::from(status == 403);
        let is_inferred = (status == 429 && stated.is_none()) || (status == 403 && *refusals >= 3);
        if is_inferred {
            *pause = (*pause * if was_paused { 1 } else { 2 }).max(millis(5000));
        }
        let asked = stated.or(is_inferred.then_some(*pause)).unwrap_or_default();
        for origin in process.earlier.iter().chain([&process.origin]) {
            if ORIGINS[*origin].1 == site {
                let until = &mut self.record.asked_until[*origin];
                *until = (*until).max(self.time + asked);
            }
            if status == 200 {
                self.record.runs[*origin] = Default::default();
            }
        }
        if process.keeps_gap && (status != 307 || ORIGINS[next].1 != site) {
            self.record.last_headers[site] = Some(self.time);
            self.in_flight[site].take_if(|(sender, _)| *sender == index);
        }
        if status != 307 {
            return Phase::Gone;
        }
        process.earlier.push(std::mem::replace(&mut process.origin, next));
        process.last_look = None;
        Phase::Waiting(Waiter::after(turn, &url(next), process.method))
    }

    fn inflict_a_fault(&mut self, gate: &Gate) {
        let victim = fastrand::usize(..self.processes.len());
        match fastrand::u8(..4) {
            0 => {
                // A killed process tidies nothing up.
                let states = self.store.states.guard().clone();
                self.processes[victim].phase = Phase::Gone;
                *self.store.states.guard() = states;
            }
            1 => {
                // Several are suspended at once, and then resume together.
                let until = self.time + millis(fastrand::u64(..15_000));
                for process in self.processes.iter_mut().skip(victim).take(4) {
                    process.wakes_at = process.wakes_at.max(until);
                }
            }
            2 => {
                gate.forget(&ForgetScope::All).unwrap();
                self.record = Record::default();
            }
            _ => {
                (self.clock_lag, self.clock_steps) =
                    (self.clock_lag + millis(fastrand::u64(..60_000)), self.clock_steps + 1)
            }
        }
    }
}

fn run(seed: u64) {
    fastrand::seed(seed);
    let least_gap = [0, 100, 1000, 3000][fastrand::usize(..4)];
    let window = Window { min: millis(least_gap), max: millis(least_gap * fastrand::u64(1..4)) };
    let budget = Budget { loads: fastrand::u32(1..6), window: millis(fastrand::u64(1..40_000)) };
    let budget = fastrand::bool().then_some(budget);
    let own = HostPolicy { budgets: budget.map(|budget| vec![budget]), ..HostPolicy::default() };
    let hosts = [("example.com".into(), own)].into();
    let policy =
        Policy { window, hosts, max_wait: millis(1 << 30), logs: false, ..Policy::default() };
    let mut world =
        World { least_gap: window.min, is_hostile: fastrand::bool(), budget, ..World::default() };
    let gate = Gate::over(world.store.clone(), Path::new("unused"), policy);
    (0..fastrand::usize(2..16)).for_each(|_| world.spawn(&gate));
    let mut faults: Vec<_> =
        (0..fastrand::usize(..6)).map(|_| millis(fastrand::u64(..40_000))).collect();
    faults.sort_by(|early, late| late.cmp(early));

    // Each process can cost the rest a lease, a slow answer, a doubled pause and a budget's window.
    let patience = Duration::from_secs(360 + 2000 * world.processes.len() as u64);
    loop {
        let live =
            world.processes.iter().enumerate().filter(|(_, it)| !matches!(it.phase, Phase::Gone));
        let Some((wakes_at, index)) = live.map(|(index, it)| (it.wakes_at, index)).min() else {
            return;
        };
        assert!(wakes_at < patience, "a waiter starved");
        let fault = faults.pop_if(|time| *time <= wakes_at);
        // No two looks share an instant, since each holds the lock.
        world.set_time(fault.unwrap_or(wakes_at).max(world.time + Duration::from_micros(1)));
        if fault.is_some() {
            world.inflict_a_fault(&gate);
            continue;
        }
        world.processes[index].phase =
            match std::mem::replace(&mut world.processes[index].phase, Phase::Gone) {
                Phase::Waiting(waiter) => world.look(index, waiter),
                Phase::InFlight(turn) => world.respond(index, turn),
                Phase::Gone => Phase::Gone,
            };
    }
}

#[test]
fn no_schedule_breaks_a_promise() {
    let schedules = std::env::var("SCHEDULES").map_or(5000, |count| count.parse().unwrap());
    for seed in 0..schedules {
        assert!(std::panic::catch_unwind(|| run(seed)).is_ok(), "schedule {seed} failed");
    }
}

#[test]
fn a_turn_that_is_given_back_costs_neither_a_gap_nor_a_load() {
    let own =
        HostPolicy { budgets: Some(vec![Budget::parse("1/1d").unwrap()]), ..HostPolicy::default() };
    let policy =
        Policy { hosts: [("example.com".into(), own)].into(), logs: false, ..Policy::default() };
    let gate = Gate::over(Arc::new(MemoryStore::default()), Path::new("unused"), policy);
    let turn = || match gate.enter_load(&url(0), "POST").poll()? {
        Poll::Ready(turn) => Ok(turn),
        Poll::Pending(wait) => panic!("held by {:?}", wait.reason),
    };
    turn().unwrap().give_back();
    drop(turn().unwrap());
    assert!(matches!(turn(), Err(super::Error::BudgetSpent(_))));
}
