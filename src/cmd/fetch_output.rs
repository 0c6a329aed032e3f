//! Where the results of a `fetch` go and how they look, from its flags.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result};
use url::Url;

use super::options;
use crate::cli::Args;
use crate::cli::flags::*;
use crate::cookies::{Cookie, netscape};
use crate::failure::Failure;
use crate::fetch::{Destination, ErrorBodies, HeadDump, Presentation, TimeCondition, WriteOut};
use crate::output::{self, AtomicFile};
use crate::text::input;

pub fn presentation(args: &Args, condition: Option<TimeCondition>) -> Result<Presentation> {
    let error_bodies = match () {
        () if args.has(&FAIL_WITH_BODY) => ErrorBodies::Saved,
        () if args.has(&FAIL) => ErrorBodies::Dropped,
        () => ErrorBodies::Printed,
    };
    let write_out = |format: &str| match format.strip_prefix('@') {
        Some(path) => WriteOut::parse(&input::text(Path::new(path))?.replace(['\r', '\n'], "")),
        None => WriteOut::parse(format),
    };
    Ok(Presentation {
        json: args.has(&JSON),
        with_heads: args.has(&INCLUDE) || args.has(&SHOW_HEADERS) || args.has(&HEAD),
        is_file_named: names_files(args),
        error_bodies,
        markdown: options::markdown_scope(args),
        portion: options::portion(args)?,
        condition,
        write_out: args.parse_last(&WRITE_OUT, write_out)?,
        head_dump: args.path(&DUMP_HEADER).map(|path| head_dump(&path, args)).transpose()?,
        refuses_binary: io::stdout().is_terminal() && !args.all(&OUTPUT).any(|file| file == "-"),
    })
}

fn head_dump(path: &Path, args: &Args) -> Result<HeadDump> {
    if path == Path::new("-") || path == Path::new("/dev/stdout") {
        return Ok(HeadDump::Stdout);
    }
    if args.has(&CREATE_DIRS) {
        AtomicFile::prepare_folder(path)?;
    }
    // Opening it afresh would empty a log that standard error is being added to.
    let is_stderr = path == Path::new("/dev/stderr");
    let file = if is_stderr { File::options().append(true).open(path) } else { File::create(path) };
    file.map(HeadDump::File).with_context(|| format!("cannot write {}", path.display()))
}

/// Whether `-o` or `-O` says where a body goes.
pub fn names_files(args: &Args) -> bool {
    args.all(&OUTPUT).any(|file| file != "-")
        || args.has(&REMOTE_NAME)
        || args.has(&REMOTE_NAME_ALL)
}

/// As in curl, the first `-o` or `-O` is for the first URL, and so on.
pub fn destinations(args: &Args, urls: &[Url]) -> Result<Vec<Destination>> {
    let is_output = |long| [OUTPUT.long, REMOTE_NAME.long].contains(&long);
    let outputs = args.given().filter(|(flag, _)| is_output(flag.long));
    let mut files: Vec<_> = outputs.map(|(flag, file)| flag.value.and(Some(file))).collect();
    if args.has(&REMOTE_NAME_ALL) && files.len() < urls.len() {
        files.resize(urls.len(), None);
    }
    if files.len() != urls.len() {
        let advice = "-o and -O hold one body each; give one for each URL, or --output-dir alone";
        return Err(Failure::usage(advice).into());
    }
    let folder = args.path(&OUTPUT_DIR).unwrap_or_default();
    let destination = |(file, url): (Option<_>, _)| {
        Ok(match file {
            Some(file) if file == "-" => Destination::Stdout,
            Some(file) => Destination::File(folder.join::<&std::ffi::OsStr>(file)),
            None if args.has(&REMOTE_HEADER_NAME) => Destination::OfferedName(folder.clone()),
            None => {
                Destination::File(folder.join(REMOTE_NAME.named_in(Destination::name_in(url))?))
            }
        })
    };
    files.into_iter().zip(urls).map(destination).collect()
}

/// `-c`. Its file is opened first, so that a sign-in isn't spent on one that can't be written.
pub enum CookieOutput {
    Stdout,
    File(AtomicFile),
}

impl CookieOutput {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        let file = AtomicFile::create(path)?;
        file.make_private().map(|()| Self::File(file))
    }

    pub fn write(self, cookies: &[Cookie]) -> Result<()> {
        let text = netscape::as_curl_writes(cookies);
        match self {
            Self::Stdout => output::print_raw(&text),
            Self::File(mut file) => file.write(&text).and_then(|()| file.publish()).map(drop),
        }
    }
}
