//! One file for each command: options in, calls down, output out.

mod browse;
mod browser_options;
mod cookies;
mod curl_flags;
mod fetch;
mod generate;
mod options;
mod pace;
mod session;
mod step;

use std::ffi::OsString;

use anyhow::Result;

use crate::cli::{Args, commands, flags, help};
use crate::failure::{ClosedPipe, Exit, Failure};
use crate::output::{self, Console, Summary, interrupt};

/// Runs a command line, and reports its failure if it has one.
pub fn run(words: &[OsString]) -> Exit {
    if let [first, socket] = words
        && first == crate::session::SERVE
    {
        return crate::session::serve(socket.into()).map_or(Exit::Failed, |()| Exit::Done);
    }
    let args = Args::parse(&commands::HARNERY, words.iter().cloned());
    let has = |flag| args.as_ref().is_ok_and(|args| args.has(flag));
    let console = Console::new(has(&flags::QUIET) || has(&flags::SILENT));
    let json = has(&flags::JSON) || (args.is_err() && words.iter().any(|word| word == "--json"));
    let result = args.and_then(|args| dispatch(&args, &console));
    interrupt::yield_to_interrupt();
    console.clear();
    match result {
        Ok(exit) => exit,
        Err(error) if error.is::<ClosedPipe>() => Exit::Done,
        Err(error) => {
            let mut line = Summary::default();
            let exit = line.fail(&Failure::from(&error), &console);
            if json {
                let _ = output::print_json(&line);
            }
            exit
        }
    }
}

fn dispatch(args: &Args, console: &Console) -> Result<Exit> {
    let done = |result: Result<()>| result.map(|()| Exit::Done);
    if args.has(&flags::HELP) {
        return done(output::print(help::of(&args.route)));
    }
    if args.has(&flags::VERSION) {
        return done(output::print(concat!("harnery ", env!("CARGO_PKG_VERSION")).into()));
    }
    match args.route.names()[1..] {
        ["fetch"] => fetch::run(args, console),
        ["browse"] => browse::run(args, console),
        ["session", "ls"] => done(session::ls(args, console)),
        ["session", "close"] => done(session::close(args, console)),
        ["session", _] => session::verb(args, console),
        ["pace", "ls"] => done(pace::ls(args, console)),
        ["pace", "forget"] => done(pace::forget(args, console)),
        ["pace", "wait"] => pace::wait(args, console),
        ["cookies", "ls"] => done(cookies::ls(args)),
        ["cookies", "import"] => cookies::import(args, console),
        ["cookies", "export"] => done(cookies::export(args)),
        ["cookies", "clear"] => done(cookies::clear(args)),
        ["generate"] => done(generate::run(args, console)),
        _ => unreachable!("the table has a command that nothing runs"),
    }
}
