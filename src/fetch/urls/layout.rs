//! Tells from a list's first lines whether it is a table, and which column has the URLs.
//!
//! A URL may hold commas and semicolons of its own, so it takes more than those to make a table.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};

use super::cell;
use super::lines::Line;
use super::rows::{Row, Rows};
use crate::text::excerpt;

/// Of two that fit equally well, the later is the likelier.
const DELIMITERS: [char; 4] = [',', '|', ';', '\t'];

/// `--column`.
#[derive(Clone)]
pub enum Column {
    WholeLine,
    /// From 0.
    At(usize),
    Named(String),
}

impl Column {
    pub fn parse(text: &str) -> Self {
        match text.trim().parse::<usize>() {
            Ok(0) => Self::WholeLine,
            Ok(number) => Self::At(number - 1),
            Err(_) => Self::Named(text.trim().into()),
        }
    }
}

pub struct Table {
    pub rows: Rows,
    pub column: usize,
    /// How many cells a row has.
    pub width: usize,
    /// The number of the first line below its title and headings.
    pub first_line: usize,
    pub heading: Option<String>,
}

pub fn has_url(line: &Line) -> bool {
    DELIMITERS.iter().any(|delimiter| Interpretation::of([line], *delimiter).is_some())
}

/// Whether a line that was to be a URL alone plainly has other cells.
pub fn is_row(line: &Line) -> bool {
    let reading =
        |delimiter| line.1.contains(delimiter).then(|| Interpretation::of([line], delimiter))?;
    line.1.contains([' ', '"'])
        && DELIMITERS.into_iter().filter_map(reading).any(|it| it.is_certain())
}

/// `None` for a URL to a line.
pub fn table_of(sample: &[Line], chosen: Option<&Column>) -> Result<Option<Table>> {
    if matches!(chosen, Some(Column::WholeLine)) {
        return Ok(None);
    }
    let readings =
        DELIMITERS.into_iter().filter_map(|delimiter| Interpretation::of(sample, delimiter));
    let best = readings.filter(Interpretation::is_possible).max_by_key(Interpretation::fit);
    let Some(best) = best else {
        let is_heading =
            |name: &str| sample.iter().any(|it| cell::bare(&it.1).eq_ignore_ascii_case(name));
        return match chosen {
            Some(Column::At(1..)) => bail!("it has only one column"),
            Some(Column::Named(name)) if !is_heading(name) => bail!(no_such_column(name)),
            _ => Ok(None),
        };
    };
    let column = match chosen {
        Some(Column::At(column)) if *column >= best.width() => {
            bail!("it has only {} columns", best.width())
        }
        Some(Column::At(column)) => *column,
        Some(Column::Named(name)) => {
            best.column_named(name).with_context(|| no_such_column(name))?
        }
        _ if best.is_certain() => best.only_column_of_urls()?,
        _ if best.body.iter().any(|row| row.cells.len() < 2) || best.is_headed_as_urls() => {
            return Ok(None);
        }
        _ => bail!(
            "line {}: the '{}' may be part of the URL, or end it; \
             --column 1 takes what is before it, and --column 0 whole lines",
            best.body[0].line,
            best.delimiter
        ),
    };
    Ok(Some(best.into_table(column)))
}

fn no_such_column(name: &str) -> String {
    format!("no column is headed '{}'", excerpt(name))
}

/// The sample as it reads with one delimiter.
struct Interpretation {
    delimiter: char,
    /// Titles and headings.
    top: Vec<Row>,
    /// From the first row with a URL on.
    body: Vec<Row>,
}

impl Interpretation {
    fn of<'a>(sample: impl IntoIterator<Item = &'a Line>, delimiter: char) -> Option<Self> {
        let (mut lines, mut rows) = (sample.into_iter(), Rows::split_at(delimiter));
        let next = || rows.next(|| Ok(lines.next().cloned())).ok()?;
        let mut top: Vec<_> = std::iter::from_fn(next).collect();
        let body = top.split_off(top.iter().position(Row::has_url)?);
        Some(Self { delimiter, top, body })
    }

    fn headings(&self) -> Option<&Row> {
        let is_full = |row: &&Row| row.cells.len() > 1 && row.filled().count() == row.cells.len();
        let as_wide = |row: &&Row| row.cells.len() == self.body[0].cells.len();
        let last = self.top.last().filter(|row| row.cells.len() > 1);
        last.and(self.top.iter().filter(is_full).rfind(as_wide).or(last))
    }

    fn width(&self) -> usize {
        self.headings().unwrap_or(&self.body[0]).cells.len()
    }

    /// Whether the line above the URLs has a cell such as `URL` or `Link`.
    fn is_headed_as_urls(&self) -> bool {
        let is_name =
            |text: &str| ["url", "uri", "link", "address"].contains(&&*text.to_lowercase());
        self.top.last().is_some_and(|row| row.filled().any(|(_, text)| is_name(text)))
    }

    fn is_split(&self, row: &Row) -> bool {
        // As in `;jsessionid=1` and `/w_100,h_100/a.jpg`.
        let goes_on = |text: &String| {
            let word = text.split(char::is_whitespace).next().unwrap_or_default();
            word.contains(['=', '/', '&'])
                && word.contains(char::is_alphabetic)
                && !cell::is_url(word)
        };
        match self.delimiter {
            '\t' => row.filled().count() > 1,
            _ if self.headings().is_some() || row.has_quotes => row.cells.len() > 1,
            _ if !cell::is_url(row.cell(0)) => row.cells.len() > 1,
            _ => row.cells.len() > 1 && !row.cells[1..].iter().any(goes_on),
        }
    }

    fn is_possible(&self) -> bool {
        let rows = || self.body.iter().filter(|row| row.has_url());
        let split = rows().filter(|row| self.is_split(row)).count();
        split * 2 > rows().count()
            || (split > 0 && self.delimiter == '\t')
            || (self.headings().is_some() && self.is_headed_as_urls())
    }

    fn is_certain(&self) -> bool {
        let is_no_tail =
            |text: &String| text.is_empty() || text.contains(' ') || cell::has_scheme(text);
        let is_plain = |row: &Row| {
            row.has_quotes || !cell::is_url(row.cell(0)) || row.cells[1..].iter().any(is_no_tail)
        };
        let mut split = self.body.iter().filter(|row| row.has_url() && self.is_split(row));
        self.headings().is_some() || split.any(|row| self.delimiter == '\t' || is_plain(row))
    }

    fn fit(&self) -> impl Ord + use<> {
        let is_even = self.body.iter().all(|row| row.cells.len() == self.width());
        (self.headings().is_some(), self.delimiter == '\t', is_even, self.is_certain())
    }

    fn column_named(&self, name: &str) -> Option<usize> {
        let is_it = |(_, text): &(_, &str)| text.to_lowercase() == name.to_lowercase();
        self.top.iter().rev().find_map(|row| Some(row.filled().find(is_it)?.0))
    }

    fn only_column_of_urls(&self) -> Result<usize> {
        let columns_with = |is_url: fn(&str) -> bool| -> BTreeSet<_> {
            let cells = self.body.iter().flat_map(Row::filled);
            cells.filter(|(_, text)| is_url(text)).map(|(column, _)| column).collect()
        };
        // Beside whole URLs, a bare `example.com` or `notes.md` is only a name.
        let whole =
            columns_with(|it| cell::is_url(it) && (it.contains('/') || it.starts_with("www.")));
        let columns = if whole.is_empty() { columns_with(cell::is_url) } else { whole };
        if let (Some(column), 1) = (columns.first(), columns.len()) {
            return Ok(*column);
        }
        let label = |column: &usize| match self.headings().map(|row| row.cell(*column)) {
            Some(name) if !name.is_empty() => format!("{} ({})", column + 1, excerpt(name)),
            _ => (column + 1).to_string(),
        };
        let labels: Vec<_> = columns.iter().map(label).collect();
        bail!("columns {} hold URLs; choose one with --column", labels.join(" and "))
    }

    fn into_table(self, column: usize) -> Table {
        let below_headings = self.headings().map(|row| row.line + 1);
        Table {
            rows: Rows::split_at(self.delimiter),
            column,
            width: self.width(),
            first_line: below_headings.unwrap_or(0),
            heading: self.headings().map(|row| row.cell(column).into()),
        }
    }
}
