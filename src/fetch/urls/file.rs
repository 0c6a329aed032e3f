//! `--urls`: the URLs of a file or a pipe, one by one.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use url::Url;

use super::cell;
use super::layout::{self, Column, Table};
use super::lines::Lines;
use super::rows::Row;
use crate::failure::Failure;
use crate::text::{address, input};

/// How many lines, from the first with a URL on, decide what kind of list it is.
const SAMPLE: usize = 200;

/// Where the user gave a URL. Messages leave out its query, so this is what tells it from others.
#[derive(Clone)]
pub enum ListPosition {
    /// From 1.
    Operand(usize),
    Line(Arc<str>, usize),
}

impl fmt::Display for ListPosition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Operand(number) => write!(f, "URL {number}"),
            Self::Line(file, number) => write!(f, "{file}, line {number}"),
        }
    }
}

/// A URL, or what is wrong with the text that should have been one.
pub type UrlOrError = (ListPosition, Result<Url>);

pub struct UrlFile {
    name: Arc<str>,
    lines: Lines,
    table: Option<Table>,
    /// `--column 0`.
    trusts_lines: bool,
    /// Until then, text that can't be a URL is a title or a heading.
    has_begun: bool,
}

impl UrlFile {
    /// From a pipe, it waits only for the first URL.
    pub fn open(path: &Path, column: Option<&Column>) -> Result<Self> {
        let name: Arc<str> = input::name(path).into();
        let cannot_read = || format!("cannot read {name}");
        let mut lines = Lines::open(path).with_context(cannot_read)?;
        let (mut searched, mut first) = (0, None);
        while first.is_none() && searched < SAMPLE && lines.read_more().with_context(cannot_read)? {
            first = (searched..lines.ready.len()).find(|at| layout::has_url(&lines.ready[*at]));
            searched = lines.ready.len();
        }
        let wanted = first.unwrap_or(0) + SAMPLE;
        while !lines.is_pipe
            && lines.ready.len() < wanted
            && lines.read_more().with_context(cannot_read)?
        {}
        let sample: Vec<_> = lines.ready.iter().take(wanted).cloned().collect();
        let table = layout::table_of(&sample, column).context(Arc::clone(&name));
        let trusts_lines = matches!(column, Some(Column::WholeLine));
        let has_begun = first.is_none();
        Ok(Self { name, lines, table: table.map_err(Failure::usage)?, trusts_lines, has_begun })
    }

    pub fn is_pipe(&self) -> bool {
        self.lines.is_pipe
    }

    fn next_line(&mut self) -> Result<Option<(usize, Result<Url>)>> {
        while let Some((number, line)) = self.lines.next()? {
            let text = cell::bare(&line);
            // A spreadsheet pads its empty rows.
            let is_blank = text.trim_matches([',', ';']).is_empty();
            if is_blank || (!self.has_begun && cell::is_heading(text)) {
                continue;
            }
            self.has_begun = true;
            let is_quoted = line.trim_start().starts_with('"') && !text.contains('"');
            if !self.trusts_lines && !is_quoted && layout::is_row(&(number, text.into())) {
                let problem = "it has several cells, unlike the list's first lines; \
                    --column 0 takes it whole";
                return Ok(Some((number, Err(anyhow!(problem)))));
            }
            return Ok(Some((number, cell::parse_line(text))));
        }
        Ok(None)
    }

    fn next_row(&mut self) -> Result<Option<(usize, Result<Url>)>> {
        let Some(table) = &mut self.table else { return self.next_line() };
        while let Some(row) = table.rows.next(|| self.lines.next())? {
            let text = row.cell(table.column);
            let is_title = !self.has_begun && table.heading.is_none() && cell::is_heading(text);
            let is_heading = row.line < table.first_line || table.heading.as_deref() == Some(text);
            // Without headings, a URL in another column may be the one that was meant.
            let is_blank = text.is_empty() && (table.heading.is_some() || !row.has_url());
            if !row.is_whole || !(is_title || is_heading || is_blank) {
                self.has_begun = true;
                return Ok(Some((row.line, url_in(&row, table))));
            }
        }
        Ok(None)
    }
}

fn url_in(row: &Row, table: &Table) -> Result<Url> {
    let (text, Table { width, rows, .. }) = (row.cell(table.column), table);
    ensure!(row.is_whole, "a quote is never closed, so the rest of the list is unread");
    ensure!(
        rows.delimiter == '\t' || row.filled().all(|(column, _)| column < *width),
        "it has more than {width} cells; put quotes around a cell that holds a '{}'",
        rows.delimiter
    );
    ensure!(cell::is_url(text), "'{}' is not a URL", address::brief_text(text));
    cell::parse_line(text)
}

/// An error ends the list.
impl Iterator for UrlFile {
    type Item = Result<UrlOrError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_row().with_context(|| format!("cannot read {}", self.name));
        let placed = |(number, url)| (ListPosition::Line(Arc::clone(&self.name), number), url);
        next.map(|entry| entry.map(placed)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutations;

    const UNTIDY: &str =
        "\u{feff}# mine\r\n\r\n  a.com/1 \r\n\"a.com/2,3\"\ra.com/4#top  # why\n\ta.com/5 6";

    /// Each URL's path and query, or `!` and its line.
    fn read(text: &str, column: Option<&str>) -> Result<String> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        let shown = |entry: Result<UrlOrError>| match entry.unwrap() {
            (_, Ok(url)) => url[url::Position::BeforePath..].to_owned(),
            (place, _) => format!("!{}", place.to_string().rsplit(' ').next().unwrap()),
        };
        let entries = UrlFile::open(file.path(), column.map(Column::parse).as_ref())?;
        Ok(entries.map(shown).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn lines_stay_whole() {
        for (text, paths) in [
            (UNTIDY, "/1 /2,3 /4#top /5%206"),
            ("URL\na.com\n\nftp://a.com\nnot a url\nlocalhost\nN/A\n1.5", "/ !4 !5 / !7 !8"),
            ("a.com/?ids=1,2\na.com/b", "/?ids=1,2 /b"),
            ("url\na.com/?ids=1,2", "/?ids=1,2"),
            ("a.com/w_1,h_2/x.jpg\na.com/b;jsessionid=1", "/w_1,h_2/x.jpg /b;jsessionid=1"),
            ("a.com/1\na.com/2\na.com/3,The title", "/1 /2 !3"),
            ("htp://a.com\nwiki/page\nhtp:/a.com\nhttp:/a.com/b", "!1 /page !3 /b"),
        ] {
            assert_eq!(read(text, None).unwrap(), paths, "{text:?}");
        }
    }

    #[test]
    fn a_table_gives_its_column_of_urls() {
        for (text, paths) in [
            ("URL,title\nhttp://a.com/1,One\n\"http://a.com/2,3\",Two", "/1 /2,3"),
            ("sep=;\nLinks, May;;\n;;\n#;Page;Price\n1;a.com/1,2;1,5\n2;;3\n3;n/a;4", "/1,2 !7"),
            ("a@b.com\tnotes.md\thttps://a.com/1\n\t\thttps://a.com/2", "/1 /2"),
            ("https://a.com/1,One\nhttps://a.com/2,Number two", "/1 /2"),
            ("https://a.com/1;One, two\nhttps://a.com/2;Three", "/1 /2"),
            ("note,url\n\"two\nlines\",a.com/1\nnote,url\nx, \"a.com/2,3\"", "/1 /2,3"),
            ("url,title\na.com/1,2,One\na.com/3\n\"a.com/4,x\na.com/5,y", "!2 /3 !4"),
        ] {
            assert_eq!(read(text, None).unwrap(), paths, "{text:?}");
        }
    }

    #[test]
    fn what_could_be_read_two_ways_needs_a_choice() {
        let (two, bare) = ("Page,Image\na.com/1,a.com/2", "a.com/1,One\na.com/2,Two");
        assert!(read(two, None).unwrap_err().to_string().contains("1 (Page) and 2 (Image)"));
        assert!(read(bare, None).unwrap_err().to_string().contains("--column 1"));
        for (text, column, paths) in [
            (two, "image", "/2"),
            (two, "1", "/1"),
            (bare, "1", "/1 /2"),
            (bare, "0", "/1,One /2,Two"),
        ] {
            assert_eq!(read(text, Some(column)).unwrap(), paths);
        }
        assert!(["3", "absent"].iter().all(|column| read(two, Some(column)).is_err()));
    }

    #[test]
    fn damage_to_a_list_costs_no_later_line_in_silence() {
        for text in mutations(&[UNTIDY, "https://me:pw@[::1]:80/a?b#c"]) {
            let Ok(paths) = read(&format!("{text}\nlast.com/end"), None) else { continue };
            assert!(paths.ends_with("/end") || paths.contains('!'), "{text:?}");
        }
    }
}
