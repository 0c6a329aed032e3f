//! `harnery browse`.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::step::{self, Output, Step};
use super::{browser_options, options, step_io};
use crate::browser::{Action, Browser, Caller, Condition, Navigation, Target, Verb, View};
use crate::cli::Args;
use crate::cli::flags::*;
use crate::failure::Exit;
use crate::output::{Printer, interrupt};
use crate::pace::{Policy, Site};
use crate::page::Page;

/// What to do with the page, in order.
struct Plan {
    arrival: Verb,
    wait: Option<Verb>,
    batch: Vec<Step>,
    results: Vec<Verb>,
    output: Output,
}

pub fn run(args: &Args, printer: &Printer) -> Result<Exit> {
    let url = args.parse_operand(step::page_url)?;
    let plan = Plan::of(args, &url)?;
    let settings = browser_options::owners_settings(args)?;
    let console = &printer.console;
    if let Some(refusal) = settings.refusal_of(&url) {
        return printer.print(refusal);
    }

    let listener = console.clone();
    let caller = Caller::new(settings, move |notice| browser_options::show(&listener, notice));
    let browser = Arc::new(Browser::launch(browser_options::launch(args)?, &caller)?);
    let (interrupted, console) = (Arc::clone(&browser), console.clone());
    interrupt::on_interrupt(move || {
        console.clear();
        let _ = interrupted.close();
    });
    let run = |verb: &Verb| {
        let outcome = browser.run(verb, &caller);
        interrupt::yield_to_interrupt();
        outcome
    };
    let exit = plan.carry_out(run, printer);
    browser.close()?;
    if args.has(&LOGIN) && matches!(exit, Ok(Exit::Done)) {
        options::gate(Policy::from_env()?, &printer.console)?.end_refusals(&Site::of(&url));
    }
    exit
}

impl Plan {
    fn of(args: &Args, url: &url::Url) -> Result<Self> {
        let batch: Vec<Step> = args.parse_all(&BATCH, parse_batch)?.into_iter().flatten().collect();
        let mut results = Vec::new();
        results.extend(
            args.text(&EVAL)?.map(|js| Verb::Act { action: Action::Eval(js), confirms: false }),
        );
        results.extend(step::views(args).into_iter().map(Verb::Read));
        let output = Output { file: args.path(&SCREENSHOT), portion: options::portion(args)? };
        results.extend(output.file.as_ref().map(|file| step::screenshot(file, args)));
        let wait = args.parse_last(&WAIT_FOR, Target::parse)?.map(Condition::Shown).map(Verb::Wait);
        if args.has(&LOGIN) {
            let is_alone =
                batch.is_empty() && results.is_empty() && wait.is_none() && !args.has(&NO_COOKIES);
            LOGIN.named_in(is_alone.then_some(()).context("it only signs in, and needs a jar"))?;
            return Ok(Self { arrival: Verb::HandOver(url.clone()), wait, batch, results, output });
        }
        if batch.is_empty() && results.is_empty() {
            results.push(Verb::Read(View::Text(None)));
        }
        let arrival = Verb::Navigate(Navigation::Open(url.clone()), Vec::new());
        Ok(Self { arrival, wait, batch, results, output })
    }

    /// Each step of a batch prints for itself. The page and its results print as one.
    fn carry_out(&self, run: impl Fn(&Verb) -> Page, printer: &Printer) -> Result<Exit> {
        let mut page = run(&self.arrival);
        let has_failed =
            |page: &Page| page.failure.as_ref().is_some_and(|f| f.exit == Exit::Failed);
        let failed_after_loading = has_failed(&page) && page.title.is_some();
        if let Some(wait) = self.wait.as_ref().filter(|_| page.failure.is_none()) {
            page.absorb(run(wait));
        }
        if let Some(signed_out) = page.signed_out().filter(|_| !self.batch.is_empty()) {
            // The batch may go on to sign in, and the results are then of another page.
            printer.console.warn(&signed_out.message);
            page.sign_in = None;
        }
        let has_arrived = page.failure.is_none();
        for step in self.batch.iter().filter(|_| has_arrived) {
            let result = run(&step.verb);
            page.follow(&result);
            let exit = step_io::print(result, &step.output, printer)?;
            if exit != Exit::Done {
                return Ok(exit);
            }
        }
        // An error page is still worth reading, but nothing is done to it. So is one that has
        // loaded, and whose cookies couldn't be saved.
        let is_readable = page.status.is_some() && (failed_after_loading || !has_failed(&page));
        for verb in &self.results {
            if page.failure.is_none() || (is_readable && !matches!(verb, Verb::Act { .. })) {
                page.absorb(run(verb));
            }
        }
        if self.results.is_empty() && page.failure.is_none() {
            page.notes.iter().flatten().for_each(|note| printer.console.note(note));
            return Ok(Exit::Done);
        }
        if page.sign_in.is_some() && page.picture.take().is_some() {
            page.refuse_sign_in_page();
        }
        if !printer.json {
            page.title = None;
        }
        step_io::print(page, &self.output, printer)
    }
}

fn parse_batch(text: &str) -> Result<Vec<Step>> {
    step::batch(text, |words| step_io::prepare(Step::of_words(words)?))
}
