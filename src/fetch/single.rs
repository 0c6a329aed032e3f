//! One URL, streamed as it arrives.

use std::io::Write;
use std::path::Path;
use std::thread;

use anyhow::Result;
use url::Url;

use super::deliver::{Line, Presentation};
use crate::failure::{ClosedPipe, Exit, Failure};
use crate::http::{Fetcher, Load, Step};
use crate::output::{self, Console, Draft};

pub struct Single<'a> {
    pub fetcher: &'a Fetcher,
    pub presentation: Presentation,
    pub file: Option<&'a Path>,
    pub skip_existing: bool,
}

impl Single<'_> {
    pub fn run(&self, url: &Url, console: &Console) -> Result<Exit> {
        let mut line = Line::new(url);
        let exit = match self.fetch(url, &mut line) {
            Ok(()) => Exit::Done,
            Err(error) if error.is::<ClosedPipe>() => return Err(error),
            Err(error) => line.summary.fail(&Failure::from(&error), console),
        };
        if self.presentation.json {
            output::print_json(&line)?;
        }
        Ok(exit)
    }

    fn fetch(&self, url: &Url, line: &mut Line) -> Result<()> {
        if let Some(file) = self.file.filter(|file| self.skip_existing && file.exists()) {
            line.set_skipped(file);
            return Ok(());
        }
        // An output that can't be written shouldn't cost the site a load.
        let draft = self.file.map(Draft::create).transpose()?;
        let mut load = Load::new(self.fetcher, url)?;
        let (response, saved) = loop {
            // A hop's cookies are on disk before the next leaves. A failure comes up again below.
            let step = load.advance(self.fetcher, || drop(self.fetcher.save_cookies()));
            let saved = self.fetcher.save_cookies();
            line.summary.waited_ms = Some(load.waited().as_millis() as u64);
            match step? {
                Step::Held(wait) => thread::sleep(wait.poll_in),
                Step::Done(response) => break (*response, saved),
            }
        };
        let mut stdout = output::raw_stdout()?;
        let print = |bytes: &[u8]| stdout.write_all(bytes).map_err(ClosedPipe::or_other);
        self.presentation.deliver(response, draft, line, print).and(saved)
    }
}
