//! Reads a page's elements into blocks and lines.

use std::mem::{replace, take};

use super::addresses::Addresses;
use super::code::{code_block, is_styled_as_code, numbered_code};
use super::document::{Block, Gap, Inline, Line, Span, Style, collapsed};
use super::element::Element;
use super::embedded::{Shown, label, shown};
use super::limits::MAX_INDENTS;
use super::list::Lists;
use super::page::{NodeId, PageTree, ROOT};
use super::style::{Context, is_card, is_permalink};
use super::table::{Cell, flatten, holds_data, rows_of, table_block};

pub fn read(page: &PageTree, addresses: &mut Addresses) -> Vec<Block> {
    let mut reader = BlockReader { page, addresses, blocks: Vec::new(), line: Line::default() };
    reader.blocks_of(|reader| reader.children(ROOT, &Context::default()))
}

struct BlockReader<'a> {
    page: &'a PageTree<'a>,
    addresses: &'a mut Addresses,
    blocks: Vec<Block>,
    /// The paragraph that is being read.
    line: Line,
}

impl BlockReader<'_> {
    /// The blocks that `read` finds, apart from those around them.
    fn blocks_of(&mut self, read: impl FnOnce(&mut Self)) -> Vec<Block> {
        self.end_paragraph();
        let outer = take(&mut self.blocks);
        read(self);
        self.end_paragraph();
        self.blocks.shrink_to_fit();
        replace(&mut self.blocks, outer)
    }

    fn end_paragraph(&mut self) {
        let line = take(&mut self.line);
        if !line.is_empty() {
            self.blocks.push(Block::Paragraph(line));
        }
    }

    fn push(&mut self, block: Option<Block>) {
        self.end_paragraph();
        self.blocks.extend(block);
    }

    fn children(&mut self, parent: NodeId, context: &Context) {
        self.page.children(parent).for_each(|id| self.node(id, context));
    }

    fn node(&mut self, id: NodeId, outer: &Context) {
        let Some(element) = self.page.element(id) else {
            return self.text(self.page.text(id), outer);
        };
        if let Some(shown) = shown(self.page, id, element) {
            return self.embedded(shown, outer);
        }
        let context = outer.inside(self.page, id, element);
        match element.tag() {
            "br" => self.line_break(&context),
            "a" if element.is_link() => self.link(id, element, context),
            "q" => self.between("“", id, "”", &context),
            "rt" => self.between("(", id, ")", &context),
            "button" | "textarea" | "text" | "label" => self.between(" ", id, " ", &context),
            "code" | "div" if is_styled_as_code(self.page, id, element) => {
                self.push(code_block(self.page, id))
            }
            _ if !element.is_block() => self.children(id, &context),
            _ if context.is_one_line => self.between(" ", id, " ", &context),
            _ => self.block(id, element, context),
        }
    }

    fn block(&mut self, id: NodeId, element: &Element, mut context: Context) {
        let may_indent = context.indents < MAX_INDENTS;
        match element.tag() {
            "hr" => self.push(Some(Block::Rule)),
            "pre" | "listing" | "xmp" | "plaintext" => self.push(code_block(self.page, id)),
            "ul" | "ol" | "dl" | "menu" | "dir" if may_indent => {
                context.indents += 1;
                self.list(id, element, &context);
            }
            "blockquote" if may_indent => {
                context.indents += 1;
                let blocks = self.blocks_of(|reader| reader.children(id, &context));
                self.push((!blocks.is_empty()).then_some(Block::Quote(blocks)));
            }
            "table" if may_indent => {
                let rows = rows_of(self.page, id);
                if let code @ Some(_) = numbered_code(self.page, id, &rows) {
                    self.push(code);
                } else if holds_data(self.page, element, &rows) {
                    self.table(id, rows, &Context { indents: context.indents + 1, ..context });
                } else {
                    self.paragraphs(id, &context);
                }
            }
            _ => match element.heading_level() {
                Some(level) => self.heading(id, level, &context),
                None => self.paragraphs(id, &context),
            },
        }
    }

    fn paragraphs(&mut self, id: NodeId, context: &Context) {
        // A tick belongs with its label, even if that is a block.
        if !matches!(self.line.spans[..], [Span { inline: Inline::Tick(_), .. }]) {
            self.end_paragraph();
        }
        self.children(id, context);
        self.end_paragraph();
    }

    fn heading(&mut self, id: NodeId, level: usize, context: &Context) {
        let mut blocks = self.blocks_of(|reader| reader.children(id, context)).into_iter();
        // An unclosed heading can hold the rest of the page, so only its first block is the title.
        self.push(blocks.next().map(|first| match first {
            Block::Paragraph(line) => Block::Heading(level, line),
            other => other,
        }));
        self.blocks.extend(blocks);
    }

    fn list(&mut self, id: NodeId, list: &Element, context: &Context) {
        let page = self.page;
        let mut lists = Lists::new(page, id, list);
        let is_block = |id: NodeId| page.element(id).is_some_and(Element::is_block);
        let children: Vec<_> = page.children(id).collect();
        // Loose text between the items makes one item, however many elements it has.
        for run in children.chunk_by(|&one, &next| !is_block(one) && !is_block(next)) {
            let blocks =
                self.blocks_of(|reader| run.iter().for_each(|&id| reader.node(id, context)));
            lists.push(page.element(run[0]), blocks);
        }
        self.blocks.extend(lists.into_blocks());
    }

    fn table(&mut self, table: NodeId, rows: Vec<Vec<NodeId>>, context: &Context) {
        let page = self.page;
        for caption in page.children(table).filter(|&id| page.tag(id) == "caption") {
            self.node(caption, context);
        }
        let mut cell = |id| {
            let mut line = Line::default();
            flatten(self.blocks_of(|reader| reader.node(id, context)), &mut line);
            Cell { id, line }
        };
        let rows = rows.into_iter().map(|row| row.into_iter().map(&mut cell).collect()).collect();
        self.push(table_block(page, rows));
    }

    fn link(&mut self, id: NodeId, link: &Element, mut context: Context) {
        let page = self.page;
        if is_permalink(page, id, link) {
            if page.text_within(id).any(|text| text.contains(char::is_alphanumeric)) {
                self.children(id, &context);
            }
            return;
        }
        let address = link.get("href").and_then(|href| self.addresses.resolve(href));
        if is_card(page, id) {
            context.heading_link = address;
            return self.children(id, &context);
        }
        context.style.link = address;
        context.is_one_line |=
            !page.elements_within(id).any(|it| matches!(it.tag(), "pre" | "table" | "ul" | "ol"));
        let before = (self.blocks.len(), self.line.spans.len());
        self.children(id, &context);
        let is_blank = before == (self.blocks.len(), self.line.spans.len()) && !page.has_text(id);
        if is_blank && let Some(label) = page.elements_within(id).find_map(label) {
            self.text(label, &context);
        }
    }

    fn between(&mut self, open: &str, id: NodeId, close: &str, context: &Context) {
        self.text(open, context);
        self.children(id, context);
        self.text(close, context);
    }

    fn text(&mut self, text: &str, context: &Context) {
        self.addresses.count(context.style.link.as_ref().map_or(0, |address| address.len()));
        if !context.keeps_newlines {
            return self.line.push_text(text, &context.style);
        }
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.line_break(context);
            }
            self.line.push_text(line, &context.style);
        }
    }

    fn line_break(&mut self, context: &Context) {
        if self.line.gap == Gap::Break && context.style.link.is_none() {
            self.end_paragraph();
        } else {
            self.line.widen_gap(Gap::Break);
        }
    }

    fn embedded(&mut self, shown: Shown, context: &Context) {
        let style = &context.style;
        self.addresses.count(style.link.as_ref().map_or(0, |address| address.len()));
        match shown {
            Shown::Nothing => {}
            Shown::Text(text) => self.line.push_text(&format!(" {text} "), style),
            Shown::Formula(text) => {
                self.line.push_text(&collapsed(&text), &Style { code: true, ..style.clone() });
            }
            Shown::Tick(ticked) => {
                self.line.widen_gap(Gap::Space);
                self.line.push(Inline::Tick(ticked), &Style::default());
                self.line.widen_gap(Gap::Space);
            }
            Shown::Image { text, sources } => {
                let Some(address) = sources.into_iter().find_map(|it| self.addresses.resolve(it))
                else {
                    if !text.is_empty() {
                        self.line.push_text(&format!(" {text} "), style);
                    }
                    return;
                };
                let image = Inline::Image { text, address };
                // A lazy image is often written again in a `noscript`.
                let is_copy = self.line.spans.last().is_some_and(|last| last.inline == image)
                    && context.in_noscript;
                if !is_copy {
                    self.line.push(image, &Style { code: false, ..style.clone() });
                }
            }
            Shown::Link { text, address } => {
                if let link @ Some(_) = self.addresses.resolve(address) {
                    self.line.push_text(&format!(" {text} "), &Style { link, ..style.clone() });
                }
            }
        }
    }
}
