//! Parses HTML as a browser does, within the limits.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Instant;

use anyhow::{Result, ensure};
use html5ever::interface::{Tracer, TreeSink};
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult};
use html5ever::tokenizer::{Tokenizer, TokenizerOpts};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use html5ever::{LocalName, TokenizerResult, local_name};

use super::dom::{DomBuilder, DomId, DomNode};
use super::element::{attribute, is_block_tag};
use super::limits::{MAX_DEPTH, MAX_HTML_BYTES, MAX_NODES, MAX_PARSE_TIME};

/// The limits are checked after each piece of this many bytes.
const PIECE: usize = 4096;

/// The open elements at which mere wrappers are left out, to keep room for links, lists and tables.
const WRAPPER_DEPTH: usize = MAX_DEPTH / 2;

pub fn parse(html: &str) -> Result<Vec<DomNode>> {
    ensure!(
        html.len() <= MAX_HTML_BYTES,
        "the page is too large for Markdown: over {} MiB of HTML",
        MAX_HTML_BYTES >> 20
    );
    // No script runs here, so a `noscript` is part of the page.
    let options = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
    let guard = DepthGuard {
        builder: TreeBuilder::new(DomBuilder::new(), options),
        left_out: RefCell::default(),
        counted: Cell::default(),
        line_has_text: Cell::default(),
    };
    // The tokenizer would drop a U+FEFF at the start of every piece.
    let options = TokenizerOpts { discard_bom: false, ..Default::default() };
    let tokenizer = Tokenizer::new(guard, options);
    let (input, started) = (BufferQueue::default(), Instant::now());
    let mut rest = html.trim_start_matches('\u{feff}');
    while !rest.is_empty() {
        let end = (PIECE..rest.len()).find(|&end| rest.is_char_boundary(end));
        let piece;
        (piece, rest) = rest.split_at(end.unwrap_or(rest.len()));
        input.push_back(piece.into());
        while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
        ensure!(
            tokenizer.sink.builder.sink.size() <= MAX_NODES,
            "the page is too large for Markdown: over {MAX_NODES} elements, attributes and texts"
        );
        ensure!(
            started.elapsed() <= MAX_PARSE_TIME,
            "the page is too intricate for Markdown: not parsed after {MAX_PARSE_TIME:?}"
        );
    }
    tokenizer.end();
    Ok(tokenizer.sink.builder.sink.finish())
}

/// Keeps tags that nest too deeply from the tree builder, which searches all the open elements
/// for most tags, and so would take quadratic time. Their text still passes.
struct DepthGuard {
    builder: TreeBuilder<DomId, DomBuilder>,
    /// How many end tags of each name belong to start tags that were left out.
    left_out: RefCell<HashMap<LocalName, usize>>,
    /// The last count of open elements, until a tag may have changed it.
    counted: Cell<Option<usize>>,
    line_has_text: Cell<bool>,
}

impl DepthGuard {
    fn depth(&self) -> usize {
        let depth = self.counted.get().unwrap_or_else(|| {
            let counter = Counter::default();
            self.builder.trace_handles(&counter);
            counter.0.get()
        });
        self.counted.set(Some(depth));
        depth
    }

    fn leaves_out(&self, tag: &Tag) -> bool {
        let mut left_out = self.left_out.borrow_mut();
        let depth = self.depth();
        if depth < WRAPPER_DEPTH {
            // Whatever held the tags that were left out has closed, and them with it.
            if !left_out.is_empty() {
                *left_out = HashMap::new();
            }
            return false;
        }
        match (tag.kind, left_out.get_mut(&tag.name)) {
            (TagKind::EndTag, Some(count @ 1..)) => *count -= 1,
            (TagKind::StartTag, Some(count @ 1..)) => *count += 1,
            (TagKind::StartTag, _) if depth >= depth_allowed(tag) => {
                left_out.insert(tag.name.clone(), 1);
            }
            _ => return false,
        }
        true
    }
}

fn depth_allowed(tag: &Tag) -> usize {
    let may_hide = ["hidden", "style"].iter().any(|name| attribute(&tag.attrs, name).is_some());
    match &*tag.name {
        "div" | "span" | "section" | "font" | "center" if !may_hide => WRAPPER_DEPTH,
        // These hold no tags, except inside SVG. Left out, a script would be read as text.
        "script" | "style" | "textarea" | "title" | "iframe" | "img" | "input" | "br" => MAX_DEPTH,
        _ => MAX_DEPTH - 16,
    }
}

impl TokenSink for DepthGuard {
    type Handle = DomId;

    fn process_token(&self, mut token: Token, line: u64) -> TokenSinkResult<DomId> {
        if let Token::TagToken(tag) = &mut token {
            if !self.leaves_out(tag) {
                self.counted.set(None);
            } else if is_block_tag(&tag.name) && self.line_has_text.take() {
                // The words on either side of a block must not run together.
                (tag.kind, tag.name, tag.attrs) = (TagKind::StartTag, local_name!("br"), vec![]);
            } else {
                return TokenSinkResult::Continue;
            }
        } else {
            self.line_has_text.set(true);
        }
        self.builder.process_token(token, line)
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

#[derive(Default)]
struct Counter(Cell<usize>);

impl Tracer for Counter {
    type Handle = DomId;

    fn trace_handle(&self, _: &DomId) {
        self.0.set(self.0.get() + 1);
    }
}
