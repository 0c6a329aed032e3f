//! `harnery fetch`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use url::Url;

use super::curl_data::Data;
use super::curl_url::{self, Additions};
use super::fetch_output::{self, CookieOutput};
use super::{curl_flags, fetcher, options};
use crate::cli::flags::*;
use crate::cli::{Args, Flag};
use crate::failure::{Exit, Failure};
use crate::fetch::pages::{self, NextAt};
use crate::fetch::single::{Saving, Single};
use crate::fetch::urls::{Column, ListPosition, UrlFile};
use crate::fetch::{Destination, Presentation, list};
use crate::http::Fetcher;
use crate::output::Printer;
use crate::page::Page;

const DEFAULT_JOBS: usize = 16;
const MOST_JOBS: usize = 256;

/// What `fetch` was asked to do.
enum Task {
    /// Each URL in turn, to a place of its own.
    Singles(Vec<Destination>),
    Pages(NextAt),
    /// The URLs of the command line, and then those of the files.
    List,
}

pub fn run(args: &Args, printer: &Printer) -> Result<Exit> {
    let (urls, console) = (curl_url::given(args)?, &printer.console);
    mistake(args, urls.len()).map(Failure::usage).map_or(Ok(()), Err)?;
    let (task, jobs) = (task(args, &urls)?, args.parse_last(&JOBS, jobs)?.unwrap_or(DEFAULT_JOBS));
    let (Data { body, query }, condition) =
        (Data::of(args)?, curl_flags::condition(args, console)?);
    let (template, spellings) = curl_flags::template(args, body, condition)?;
    let mut fetcher = fetcher::of(args, template, spellings, fetcher::timeouts(args)?, console)?;
    if matches!(task, Task::List) {
        let listener = console.clone();
        fetcher.gate = fetcher.gate.on_event(move |event| listener.event_under_progress(event));
    }
    let (fetcher, additions) = (Arc::new(fetcher), Additions::of(args, query));
    let urls: Vec<_> = urls.into_iter().map(|url| additions.add_to(url)).collect();
    let presentation = fetch_output::presentation(args, condition)?;
    let cookie_output =
        args.path(&SAVE_COOKIES).map(|path| CookieOutput::open(&path)).transpose()?;

    let job = FetchCommand { args, printer, fetcher: &fetcher, presentation };
    let exit = match task {
        Task::Singles(destinations) => job.singles(urls, destinations),
        Task::Pages(next_at) => {
            let single = job.single(urls[0].clone(), Destination::Stdout);
            pages::run(single, &next_at, args.path(&OUTPUT_DIR))
        }
        Task::List => job.list(urls, additions, jobs),
    };
    cookie_output.map_or(Ok(()), |output| output.write(&fetcher.cookies.used()))?;
    exit
}

fn mistake(args: &Args, urls: usize) -> Option<&'static str> {
    let any = |flags: &[Flag]| flags.iter().any(|flag| args.has(flag));
    let (names_files, paginates) = (fetch_output::names_files(args), any(&[PAGINATE, NEXT_AT]));
    let has_folder = args.has(&OUTPUT_DIR);
    let resumes = args.last(&CONTINUE_AT);
    Some(match () {
        () if urls == 0 && !args.has(&URLS) => "fetch needs a URL or --urls",
        () if names_files && (paginates || args.has(&URLS)) => {
            "-o and -O hold one body; give a list or pages --output-dir"
        }
        () if args.has(&SKIP_EXISTING) && !names_files && !has_folder => {
            "--skip-existing needs --output-dir or -o"
        }
        () if has_folder && !names_files && args.has(&HEAD) => "-I has no body for --output-dir",
        () if !any(&[MARKDOWN, MAIN]) && any(PORTION) => {
            "--max-chars and --offset cut --markdown or --main, and never a raw body"
        }
        () if args.has(&COLUMN) && !args.has(&URLS) => "--column needs --urls",
        () if paginates && (urls > 1 || any(&[URLS, SKIP_EXISTING])) => {
            "--paginate and --next-at start from one URL, and can skip no page"
        }
        () if args.has(&JSON)
            && (args.has(&WRITE_OUT) || args.all(&DUMP_HEADER).any(|it| it == "-")) =>
        {
            "-w and -D - would break --json's lines, which hold the status and the headers"
        }
        () if args.has(&FAIL) && args.has(&FAIL_WITH_BODY) => {
            "give -f or --fail-with-body, not both"
        }
        () if args.has(&REMOTE_HEADER_NAME) && !names_files => "-J needs -O",
        () if resumes.is_some_and(|offset| offset != "-") => {
            "-C takes only '-', which checks the version; -r N- asks for the bytes from N on"
        }
        () if resumes.is_some() && !names_files => {
            "-C - needs -o or -O; a list has --skip-existing"
        }
        () if resumes.is_some()
            && any(&[
                REMOTE_HEADER_NAME,
                RANGE,
                UPLOAD_FILE,
                INCLUDE,
                SHOW_HEADERS,
                HEAD,
                MARKDOWN,
                MAIN,
            ]) =>
        {
            "-C - resumes a plain download, without -J, -r, -T, -i, -I or --markdown"
        }
        () => return None,
    })
}

fn task(args: &Args, urls: &[Url]) -> Result<Task> {
    let pointer = |text: &str| {
        ensure!(text.starts_with('/'), "it is a JSON pointer, such as /next or /links/next");
        Ok(NextAt::Body(text.into()))
    };
    let next_at = args.parse_last(&NEXT_AT, pointer)?;
    Ok(match next_at.or(args.has(&PAGINATE).then_some(NextAt::LinkHeader)) {
        Some(next_at) => Task::Pages(next_at),
        None if fetch_output::names_files(args) => {
            Task::Singles(fetch_output::destinations(args, urls)?)
        }
        None if urls.len() > 1 || args.has(&URLS) || args.has(&OUTPUT_DIR) => Task::List,
        None => Task::Singles(vec![Destination::Stdout]),
    })
}

fn jobs(text: &str) -> Result<usize> {
    let jobs =
        options::count(text).map_err(|it| it.context("-j is not curl's, but a number of jobs"))?;
    ensure!((1..=MOST_JOBS).contains(&jobs), "it must be from 1 to {MOST_JOBS}");
    Ok(jobs)
}

struct FetchCommand<'a> {
    args: &'a Args,
    printer: &'a Printer,
    fetcher: &'a Arc<Fetcher>,
    presentation: Presentation,
}

impl FetchCommand<'_> {
    fn single(&self, url: Url, destination: Destination) -> Single<'_> {
        let Self { args, printer, fetcher, presentation } = self;
        let saving = Saving {
            skip_existing: args.has(&SKIP_EXISTING),
            resumes: args.has(&CONTINUE_AT),
            creates_folders: args.has(&CREATE_DIRS) || !fetch_output::names_files(args),
        };
        let template = fetcher.template.clone();
        Single { fetcher, presentation, printer, saving, url, template, destination }
    }

    fn singles(&self, urls: Vec<Url>, destinations: Vec<Destination>) -> Result<Exit> {
        let (mut exit, are_several) = (Exit::Done, urls.len() > 1);
        for ((number, url), destination) in (1..).zip(urls).zip(destinations) {
            let say_which = |page: &mut Page| {
                if let Some(failure) = page.failure.as_mut().filter(|_| are_several) {
                    failure.message.insert_str(0, &format!("{}: ", ListPosition::Operand(number)));
                }
            };
            exit = exit.max(self.single(url, destination).run(&mut |_, _| Ok(()), say_which)?);
        }
        Ok(exit)
    }

    fn list(self, urls: Vec<Url>, additions: Additions, jobs: usize) -> Result<Exit> {
        let Self { args, printer, fetcher, presentation } = self;
        let column = args.text(&COLUMN)?.as_deref().map(Column::parse);
        let files = args.all(&URLS).map(|path| UrlFile::open(Path::new(path), column.as_ref()));
        let files = files.collect::<Result<Vec<_>>>()?;
        let options = list::Options {
            presentation,
            folder: args.path(&OUTPUT_DIR),
            skip_existing: args.has(&SKIP_EXISTING),
            jobs: jobs.min(fetcher::room_for_files().0),
            is_streamed: files.iter().any(UrlFile::is_pipe),
        };
        let given =
            (1..).zip(urls).map(|(number, url)| Ok((ListPosition::Operand(number), Ok(url))));
        let read = files.into_iter().flatten().map(move |entry| {
            entry.map(|(place, url)| (place, url.map(|url| additions.add_to(url))))
        });
        list::run(Arc::clone(fetcher), given.chain(read), options, printer.clone())
    }
}
