//! One URL, streamed as it arrives.

use std::io::Write;
use std::path::PathBuf;
use std::thread;

use anyhow::Result;
use url::Url;

use super::deliver::{self, Presentation};
use crate::failure::Failure;
use crate::http::{Fetcher, Load, Progress};
use crate::output::{self, AtomicFile};
use crate::page::Page;

pub struct Single {
    pub url: Url,
    pub presentation: Presentation,
    pub file: Option<PathBuf>,
    pub skip_existing: bool,
}

impl Single {
    pub fn run(&self, fetcher: &Fetcher) -> Page {
        if let Some(file) = self.file.as_ref().filter(|file| self.skip_existing && file.exists()) {
            return deliver::skipped(&self.url, file);
        }
        let mut page = Page { waited_ms: Some(0), ..Page::of(&self.url) };
        let fetched = self.fetch(fetcher, &mut page);
        page.fail_if(fetched);
        page
    }

    fn fetch(&self, fetcher: &Fetcher, page: &mut Page) -> Result<()> {
        // An output that can't be written shouldn't cost the site a load.
        let file = self.file.as_deref().map(AtomicFile::create).transpose()?;
        let mut load = Load::new(fetcher, &self.url)?;
        let (response, saved) = loop {
            // A hop's cookies are on disk before the next leaves. A failure comes up again below.
            let progress = load.advance(fetcher, || drop(fetcher.save_cookies()));
            let saved = fetcher.save_cookies();
            page.waited_ms = Some(load.waited().as_millis() as u64);
            match progress? {
                Progress::Held(wait) => thread::sleep(wait.poll_in),
                Progress::Done(response) => break (*response, saved),
            }
        };
        let mut stdout = output::raw_stdout()?;
        let print = |bytes: &[u8]| stdout.write_all(bytes).map_err(Failure::of_stdout);
        self.presentation.deliver(response, file, page, print).and(saved)
    }
}
