//! One file for each command: options in, calls down, output out.

mod browse;
mod browser_options;
mod cookies;
mod curl_data;
mod curl_flags;
mod curl_form;
mod curl_url;
mod fetch;
mod fetch_output;
mod fetcher;
mod generate;
mod mcp;
mod options;
mod pace;
mod pace_log;
mod pace_ls;
mod sandbox;
mod session;
mod step;
mod step_io;

use std::ffi::OsString;

use anyhow::Result;

use crate::cli::{Args, CommandId, commands, flags, help};
use crate::failure::Exit;
use crate::output::{self, Console, Printer, interrupt};
use crate::page::Page;

/// Runs a command line, and reports its failure if it has one.
pub fn run(words: &[OsString]) -> Exit {
    if let [first, socket] = words
        && first == crate::session::SERVE
    {
        return crate::session::serve(socket.into()).map_or(Exit::Failed, |()| Exit::Done);
    }
    let args = Args::parse(&commands::HARNERY, words.iter().cloned());
    let has = |flag| args.as_ref().is_ok_and(|args| args.has(flag));
    let json = has(&flags::JSON) || (args.is_err() && words.iter().any(|word| word == "--json"));
    let printer = Printer::new(json, Console::new(has(&flags::QUIET) || has(&flags::SILENT)));
    let result = args.and_then(|args| dispatch(&args, &printer));
    interrupt::yield_to_interrupt();
    printer.console.clear();
    let exit = result.or_else(|error| printer.print(Page::failed(error))).unwrap_or(Exit::Failed);
    if printer.console.has_complained() && exit != Exit::Usage {
        sandbox::advice().inspect(|advice| printer.console.warn(advice));
    }
    exit
}

fn dispatch(args: &Args, printer: &Printer) -> Result<Exit> {
    let (done, console) = (|result: Result<()>| result.map(|()| Exit::Done), &printer.console);
    match args.route.command().id {
        _ if args.has(&flags::VERSION) && !args.has(&flags::HELP) => {
            done(output::print(concat!("harnery ", env!("CARGO_PKG_VERSION")).into()))
        }
        _ if args.has(&flags::HELP) => done(output::print(help::of(&args.route))),
        CommandId::Group => done(output::print(help::of(&args.route))),
        CommandId::Fetch => fetch::run(args, printer),
        CommandId::Browse => browse::run(args, printer),
        CommandId::Verb(_) => session::verb(args, printer),
        CommandId::SessionLs => done(session::ls(args, console)),
        CommandId::SessionClose => done(session::close(args, console)),
        CommandId::PaceLs => done(pace_ls::run(args, console)),
        CommandId::PaceLog => done(pace_log::run(args, console)),
        CommandId::PaceForget => done(pace::forget(args, console)),
        CommandId::PaceWait => pace::wait(args, printer),
        CommandId::CookiesLs => done(cookies::ls(args)),
        CommandId::CookiesImport => cookies::import(args, console),
        CommandId::CookiesExport => done(cookies::export(args)),
        CommandId::CookiesClear => done(cookies::clear(args)),
        CommandId::Mcp => done(mcp::run(args, console)),
        CommandId::Generate => done(generate::run(args, console)),
    }
}
