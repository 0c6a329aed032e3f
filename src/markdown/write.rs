//! Writes blocks as Markdown.

use super::document::{Block, Line};
use super::escape;
use super::write_line::{LineContext, write_line};

pub fn write(blocks: &[Block]) -> String {
    let mut writer = Writer::default();
    writer.blocks(blocks, false);
    writer.out
}

#[derive(Default)]
struct Writer {
    out: String,
    /// What each line starts with, for the lists and quotes around it.
    indent: String,
    /// The markers of the items and quotes that start on the next line. They end its indent.
    markers: String,
}

impl Writer {
    fn line(&mut self, text: &str) {
        let indent = &self.indent[..self.indent.len() - self.markers.len()];
        self.out.extend([indent, &self.markers, text]);
        if text.is_empty() {
            self.out.truncate(self.out.trim_end_matches(' ').len());
        }
        self.out.push('\n');
        self.markers.clear();
    }

    fn blocks(&mut self, blocks: &[Block], in_item: bool) {
        let mut other_marker = false;
        for (index, block) in blocks.iter().enumerate() {
            let previous = blocks[..index].last();
            // A list may follow its item's text directly, unless it starts at another number.
            let is_sublist = matches!(
                (previous, block),
                (Some(Block::Paragraph(_)), Block::List { start: None | Some(1), .. })
            );
            if previous.is_some() && !(in_item && is_sublist) {
                self.line("");
            }
            // Two lists in a row stay two only if their markers differ.
            other_marker = !other_marker
                && matches!((previous, block),
                    (Some(Block::List { start: one, .. }), Block::List { start: other, .. })
                    if one.is_some() == other.is_some());
            self.block(block, other_marker);
        }
    }

    fn block(&mut self, block: &Block, other_marker: bool) {
        match block {
            Block::Paragraph(line) => {
                for text in write_line(line, LineContext::Paragraph).lines() {
                    self.line(&escape::line_start(text));
                }
            }
            Block::Heading(level, line) => {
                let mut text = write_line(line, LineContext::Heading);
                let before_hashes = text.trim_end_matches('#');
                if before_hashes.is_empty() || before_hashes.ends_with(' ') {
                    text.insert(before_hashes.len(), '\\');
                }
                self.line(&format!("{} {text}", "#".repeat(*level)));
            }
            Block::Code { language, text } => {
                let fence = escape::fence(text, 3);
                self.line(&format!("{fence}{language}"));
                text.lines().for_each(|line| self.line(line));
                self.line(&fence);
            }
            Block::Quote(blocks) => self.indented("> ", "> ", blocks),
            Block::List { start, items } => {
                let (bullet, dot) = if other_marker { ('+', ')') } else { ('-', '.') };
                for (index, item) in (0..).zip(items) {
                    let marker = match start {
                        Some(start) => format!("{}{dot} ", start + index),
                        None => format!("{bullet} "),
                    };
                    self.indented(&marker, &" ".repeat(marker.len()), item);
                }
            }
            Block::Table { header, rows } => {
                self.row(header);
                self.line(&format!("|{}", "---|".repeat(header.len())));
                rows.iter().for_each(|row| self.row(row));
            }
            // Dashes would join a bullet before them.
            Block::Rule => self.line(if self.markers.is_empty() { "---" } else { "***" }),
        }
    }

    fn indented(&mut self, marker: &str, indent: &str, blocks: &[Block]) {
        self.markers.push_str(marker);
        self.indent.push_str(indent);
        self.blocks(blocks, marker != indent);
        self.indent.truncate(self.indent.len() - indent.len());
    }

    fn row(&mut self, cells: &[Line]) {
        let mut text = String::from("|");
        for cell in cells {
            if !cell.is_empty() {
                text.extend([" ", &write_line(cell, LineContext::Cell)]);
            }
            text.push_str(" |");
        }
        self.line(&text);
    }
}
