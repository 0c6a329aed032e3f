//! `harnery fetch`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use url::Url;

use super::{curl_flags, options};
use crate::cli::Args;
use crate::cli::flags::*;
use crate::cookies::{Jar, JarFile};
use crate::failure::{Exit, Failure};
use crate::fetch::single::Single;
use crate::fetch::{Presentation, list, urls};
use crate::http::{Client, Fetcher, RobotsClient, Trust, header};
use crate::net::Network;
use crate::output::{Console, Printer};
use crate::page::Page;
use crate::text::input;

const DEFAULT_JOBS: usize = 16;
const MOST_JOBS: usize = 256;
const DEFAULT_REDIRECTS: usize = 20;

/// What `fetch` was asked to do.
enum Request {
    Single(Single),
    /// The URLs of the command line, and then those of the files.
    List {
        urls: Vec<Url>,
        files: Vec<PathBuf>,
        options: list::Options,
    },
}

pub fn run(args: &Args, printer: &Printer) -> Result<Exit> {
    let (request, fetcher) = (request(args)?, fetcher(args, &printer.console)?);
    match request {
        Request::Single(single) => printer.print(single.run(&fetcher)),
        Request::List { mut urls, files, options } => {
            let mut exit = Exit::Done;
            for file in files {
                exit = exit.max(read_list(&file, &mut urls, printer)?);
            }
            Ok(exit.max(list::run(fetcher, urls, options, printer.clone())?))
        }
    }
}

fn request(args: &Args) -> Result<Request> {
    let mut urls = args.parse_operands(urls::parse_one)?;
    urls.extend(args.parse_all(&URL, urls::parse_one)?);
    let file = args.path(&OUTPUT).filter(|file| file != Path::new("-"));
    let folder = args.path(&OUTPUT_DIR);
    let is_list = urls.len() > 1 || args.has(&URLS);
    let skip_existing = args.has(&SKIP_EXISTING);
    let jobs = args.parse_last(&JOBS, jobs)?.unwrap_or(DEFAULT_JOBS);
    let markdown = options::markdown_scope(args);
    let mistake = match () {
        () if urls.is_empty() && !is_list => Some("fetch needs a URL or --urls"),
        () if is_list && file.is_some() => Some("-o holds one body; give a list --output-dir"),
        () if skip_existing && file.is_none() && folder.is_none() => {
            Some("--skip-existing needs --output-dir or -o")
        }
        () if folder.is_some() && file.is_none() && args.has(&HEAD) => {
            Some("-I has no body for --output-dir")
        }
        () if markdown.is_none() && PORTION.iter().any(|flag| args.has(flag)) => {
            Some("--max-chars and --offset cut --markdown or --main, and never a raw body")
        }
        () => None,
    };
    mistake.map(Failure::usage).map_or(Ok(()), Err)?;

    let presentation = Presentation {
        json: args.has(&JSON),
        with_heads: args.has(&INCLUDE) || args.has(&HEAD),
        without_error_bodies: args.has(&FAIL),
        markdown,
        portion: options::portion(args)?,
    };
    if !is_list && (folder.is_none() || file.is_some()) {
        let file = file.map(|file| folder.unwrap_or_default().join(file));
        return Ok(Request::Single(Single {
            url: urls.remove(0),
            presentation,
            file,
            skip_existing,
        }));
    }
    let options = list::Options { presentation, folder, skip_existing, jobs };
    Ok(Request::List { urls, files: args.all(&URLS).map(PathBuf::from).collect(), options })
}

fn jobs(text: &str) -> Result<usize> {
    let jobs = options::count(text)?;
    ensure!((1..=MOST_JOBS).contains(&jobs), "it must be from 1 to {MOST_JOBS}");
    Ok(jobs)
}

fn fetcher(args: &Args, console: &Console) -> Result<Fetcher> {
    let network = options::network(args)?;
    let trust = match args.path(&CACERT) {
        _ if network.insecure => Trust::Anyone,
        Some(file) => Trust::from_file(&file)?,
        None => Trust::System,
    };
    // curl's -1 means no limit, which would let a loop hammer its site.
    let redirects = |text: &str| if text == "-1" { Ok(100) } else { options::count(text) };
    let max_redirects = args.parse_last(&MAX_REDIRS, redirects)?.unwrap_or(DEFAULT_REDIRECTS);
    let (template, timeout) = (curl_flags::template(args)?, options::timeout(args)?);
    let (gate, client) = (
        options::gate(options::policy(args)?, console)?,
        Client::new(&network, trust.clone(), timeout),
    );
    let user_agent =
        template.headers.get(header::USER_AGENT).and_then(|it| it.to_str().ok()).map(Into::into);
    gate.fetch_robots_with(RobotsClient {
        network: Network { user_agent, ..network },
        trust,
        timeout,
    });
    Ok(Fetcher {
        gate,
        client,
        jar: options::wanted_jar_path(args)?.map(|path| Jar::new(JarFile::new(path))),
        max_redirects: (!args.has(&NO_FOLLOW)).then_some(max_redirects),
        retries: args.parse_last(&RETRY, options::count)?.unwrap_or(0),
        template,
        lent_cookies: curl_flags::lent_cookies(args, console)?.into(),
    })
}

/// Adds the good lines to `urls`, and reports the bad ones.
fn read_list(path: &Path, urls: &mut Vec<Url>, printer: &Printer) -> Result<Exit> {
    let mut exit = Exit::Done;
    let text = input::text(path)?;
    ensure!(
        text.lines().count() <= urls::MOST,
        "{} has more than {} lines",
        path.display(),
        urls::MOST
    );
    for (number, url) in urls::parse_list(&text) {
        match url {
            Ok(url) => urls.push(url),
            Err(error) => {
                let error = error.context(format!("{}, line {number}", input::name(path)));
                exit = printer.print(Page::failed(error))?;
            }
        }
    }
    Ok(exit)
}
