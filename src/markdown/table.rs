//! Fits an HTML table to Markdown's, which has one header row, no spans and only lines in cells.

use super::document::{Block, Gap, Line, Style};
use super::element::Element;
use super::page::{NodeId, PageTree};

/// A cell of a table without headers that has more text than this is a column of the page.
const MAX_CELL_BYTES: usize = 1000;

/// How many blank cells a table's spans may add for each real one. Later spans are ignored.
const BLANKS_PER_CELL: usize = 8;

pub struct Cell {
    pub id: NodeId,
    pub line: Line,
}

/// The cells of each row.
pub fn rows_of(page: &PageTree, table: NodeId) -> Vec<Vec<NodeId>> {
    let mut sections: Vec<_> = page.children(table).collect();
    sections.sort_by_key(|&id| (page.tag(id) != "thead", page.tag(id) == "tfoot"));
    let rows = sections.into_iter().flat_map(|id| page.children(id));
    let cells = |row| page.children(row).filter(|&id| matches!(page.tag(id), "td" | "th"));
    rows.filter(|&id| page.tag(id) == "tr").map(|row| cells(row).collect()).collect()
}

/// Whether the table does more than lay out the page.
pub fn holds_data(page: &PageTree, table: &Element, rows: &[Vec<NodeId>]) -> bool {
    let is_page_part = |&cell: &NodeId| {
        page.elements_within(cell).any(|it| matches!(it.tag(), "table" | "pre" | "h1" | "h2"))
            || page.text_within(cell).map(|text| text.trim().len()).sum::<usize>() > MAX_CELL_BYTES
    };
    let has_headers = rows.iter().flatten().any(|&cell| page.tag(cell) == "th");
    let is_grid = rows.iter().any(|row| row.len() > 1);
    let is_data = has_headers || is_grid && !rows.iter().flatten().any(is_page_part);
    is_data && !matches!(table.get("role"), Some("presentation" | "none"))
}

/// A cell that spans stands in its first place, and leaves the others blank. None if all are blank.
pub fn table_block(page: &PageTree, rows: Vec<Vec<Cell>>) -> Option<Block> {
    let has_header = rows.first()?.iter().all(|cell| {
        let section = page.parent(page.parent(cell.id));
        page.tag(cell.id) == "th" || page.tag(section) == "thead" || cell.line.is_empty()
    });
    let mut blanks_left = BLANKS_PER_CELL * rows.iter().map(Vec::len).sum::<usize>();
    // For each column, the first row that no cell above reaches into.
    let mut free_from: Vec<usize> = Vec::new();
    let mut grid = Vec::new();
    for (y, row) in rows.into_iter().enumerate() {
        let mut lines = Vec::new();
        for Cell { id, line } in row {
            while blanks_left > 0 && free_from.get(lines.len()).is_some_and(|&free| free > y) {
                lines.push(Line::default());
                blanks_left -= 1;
            }
            let span = |name| usize::try_from(page.element(id)?.number(name)?).ok();
            let width = span("colspan").unwrap_or(1).clamp(1, blanks_left + 1);
            let end = match span("rowspan").unwrap_or(1) {
                0 => page.children(page.parent(page.parent(id))).take(1000).count() + y,
                height => y.saturating_add(height),
            };
            blanks_left -= width - 1;
            let columns = lines.len()..lines.len() + width;
            free_from.resize(free_from.len().max(columns.end), 0);
            free_from[columns.clone()].fill(end);
            lines.push(line);
            lines.resize_with(columns.end, Line::default);
        }
        // A row may be shorter than the header.
        lines.truncate(lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1));
        grid.push(lines);
    }
    let width = grid.iter().map(Vec::len).max().filter(|&width| width > 0)?;
    let mut header = if has_header { grid.remove(0) } else { Vec::new() };
    header.resize_with(width, Line::default);
    grid.retain(|row| !row.is_empty());
    Some(Block::Table { header, rows: grid })
}

/// Appends blocks to a cell's line, with breaks between them.
pub fn flatten(blocks: Vec<Block>, cell: &mut Line) {
    let plain = Style::default();
    for block in blocks {
        match block {
            Block::Paragraph(line) | Block::Heading(_, line) => cell.append(line),
            Block::Code { text, .. } => {
                for line in text.lines().filter(|line| !line.trim().is_empty()) {
                    cell.push_verbatim(line, &Style { code: true, ..Style::default() });
                    cell.widen_gap(Gap::Break);
                }
            }
            Block::Quote(blocks) => flatten(blocks, cell),
            Block::List { start, items } => {
                for (index, item) in (0..).zip(items) {
                    let number = start.map(|start| format!("{}. ", start + index));
                    cell.push_text(number.as_deref().unwrap_or("• "), &plain);
                    flatten(item, cell);
                }
            }
            Block::Table { header, rows } => {
                for row in [header].into_iter().chain(rows) {
                    for (index, line) in row.into_iter().filter(|it| !it.is_empty()).enumerate() {
                        cell.push_text(if index > 0 { " · " } else { "" }, &plain);
                        cell.append(line);
                    }
                    cell.widen_gap(Gap::Break);
                }
            }
            Block::Rule => {}
        }
        cell.widen_gap(Gap::Break);
    }
}
