//! Lines as the rows of a table.

use anyhow::Result;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::cell;
use super::lines::Line;

pub struct Row {
    /// The number of its first line.
    pub line: usize,
    pub cells: Vec<String>,
    pub has_quotes: bool,
    /// False if the text ended inside a quoted cell.
    pub is_whole: bool,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |text| cell::bare(text))
    }

    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        (0..self.cells.len()).map(|at| (at, self.cell(at))).filter(|(_, text)| !text.is_empty())
    }

    pub fn has_url(&self) -> bool {
        self.filled().any(|(_, text)| cell::is_url(text))
    }
}

pub struct Rows {
    pub delimiter: char,
    reader: Reader,
}

impl Rows {
    pub fn split_at(delimiter: char) -> Self {
        Self { delimiter, reader: ReaderBuilder::new().delimiter(delimiter as u8).build() }
    }

    /// The next row that isn't blank or a comment. A quoted cell may take in several lines.
    pub fn next(&mut self, mut lines: impl FnMut() -> Result<Option<Line>>) -> Result<Option<Row>> {
        while let Some((line, text)) = lines()? {
            // `#` also heads a column of numbers, and starts them.
            let is_cell =
                |rest: &str| rest.starts_with(|c: char| c == self.delimiter || c.is_numeric());
            if text.trim().is_empty()
                || text.trim().strip_prefix('#').is_some_and(|it| !is_cell(it))
            {
                continue;
            }
            let has_quotes = text.contains('"');
            let mut row = Row { line, cells: vec![String::new()], has_quotes, is_whole: false };
            // A quote opens a cell only at its very start, where people often type a space.
            let delimiter = self.delimiter;
            self.read(
                &text
                    .trim_start_matches(' ')
                    .replace(&format!("{delimiter} \""), &format!("{delimiter}\"")),
                &mut row,
            );
            while !row.is_whole
                && let Some((_, text)) = lines()?
            {
                self.read(&text, &mut row);
            }
            if row.filled().next().is_some() || !row.is_whole {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    fn read(&mut self, line: &str, row: &mut Row) {
        let line = format!("{line}\n");
        let (mut input, mut output) = (line.as_bytes(), vec![0; line.len()]);
        while !input.is_empty() {
            let (result, used, written) = self.reader.read_field(input, &mut output);
            input = &input[used..];
            if let Some(last) = row.cells.last_mut() {
                *last += &String::from_utf8_lossy(&output[..written]);
            }
            match result {
                ReadFieldResult::Field { record_end: true } => row.is_whole = true,
                ReadFieldResult::Field { .. } => row.cells.push(String::new()),
                _ => {}
            }
        }
    }
}
