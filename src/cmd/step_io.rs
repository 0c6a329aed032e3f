//! A step in a shell: its standard input, its files and its output.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::Engine;

use super::step::{Output, Step};
use crate::browser::{Action, Verb};
use crate::failure::Exit;
use crate::output::{AtomicFile, Printer};
use crate::page::Page;
use crate::text::input;

/// Reads standard input for `-`, and finds a file that can't be used before anything is done.
pub fn prepare(mut step: Step) -> Result<Step> {
    let Verb::Act { action, .. } = &mut step.verb else { return Ok(step) };
    match (action, &step.output.file) {
        (Action::Fill(_, text) | Action::Type(_, text) | Action::Eval(text), _) if text == "-" => {
            *text = standard_input()?;
        }
        (Action::Upload(_, files), _) => {
            *files = files.iter().map(|file| readable(file)).collect::<Result<_>>()?;
        }
        (Action::Download(_), Some(file)) => drop(AtomicFile::create(file)?),
        _ => {}
    }
    Ok(step)
}

/// The browser would send a file that it can't read as an empty one.
fn readable(file: &Path) -> Result<PathBuf> {
    let check = || {
        ensure!(fs::metadata(file)?.is_file(), "it is not a regular file");
        File::open(file)?;
        Ok(path::absolute(file)?)
    };
    check().with_context(|| format!("cannot read {}", file.display()))
}

/// Without the line end that `echo` and editors add.
fn standard_input() -> Result<String> {
    let text = input::text(Path::new("-"))?;
    let line = text.strip_suffix('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
    Ok(line.unwrap_or(&text).into())
}

fn move_download(download: &Path, file: &Path) -> Result<String> {
    let mut source =
        BufReader::with_capacity(1 << 20, File::open(download).context("the download has gone")?);
    fs::remove_file(download)?;
    let mut saved = AtomicFile::create(file)?;
    while let chunk @ [_, ..] = source.fill_buf()? {
        saved.write(chunk)?;
        let length = chunk.len();
        source.consume(length);
    }
    saved.publish()
}

/// Saves the page's picture or download, if it has one, and prints the rest.
pub fn print(mut page: Page, output: &Output, printer: &Printer) -> Result<Exit> {
    let file = output.file.as_deref();
    page.cut(output.portion);
    printer.console.clear();
    if let Some((picture, file)) = page.picture.take().zip(file) {
        let picture = base64::engine::general_purpose::STANDARD.decode(picture)?;
        page.file = Some(AtomicFile::save(file, &picture)?);
    }
    if let Some((download, file)) = page.download.take().zip(file) {
        page.file = Some(move_download(&download, file)?);
    }
    page.notes.iter().flatten().for_each(|note| printer.console.note(note));
    printer.print(page)
}
