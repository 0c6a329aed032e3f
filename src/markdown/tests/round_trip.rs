//! Writes random pages whose text is full of Markdown's marks, and reads their Markdown back with
//! a CommonMark parser. It must find just the page's text, styles, links, code and structure.

use fastrand::Rng;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::super::Scope;
use super::{convert, whole};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "word", "é", "日本", "€", "—", "1", "1.", "2)", " ", " ", " ", "\n", "*", "**", "_",
    "__", "~", "~~", "`", "```", "[", "]", "(", ")", "[x]", "](u)", "]:", "!", "<", ">", "<b>",
    "<!--", "&", "&amp;", "#35;", "\\", "|", "#", "-", "---", "+", "=", ":", ".", "\"",
    "http://a.b", "www.", "\u{1b}", "\u{202e}", "    ",
];

const STYLES: [&str; 5] = ["b", "i", "del", "code", "sub"];

/// What a reader finds, in order.
#[derive(Debug, PartialEq)]
enum Found {
    /// With the styles that it has, and the address that it links to.
    Character(char, [bool; 5], String),
    Space,
    Image(String),
    Code(String),
    Start(&'static str),
}

#[derive(Default)]
struct Findings {
    all: Vec<Found>,
    styles: [bool; 5],
    address: String,
}

impl Findings {
    fn text(&mut self, text: &str) {
        for c in text.chars() {
            if !c.is_whitespace() {
                self.all.push(Found::Character(c, self.styles, self.address.clone()));
            } else if matches!(self.all.last(), Some(Found::Character(..) | Found::Image(_))) {
                self.all.push(Found::Space);
            }
        }
    }

    fn style(&mut self, tag: &str, is_on: bool) {
        let index = STYLES.iter().position(|style| *style == tag);
        self.styles[index.unwrap_or_else(|| panic!("raw HTML: {tag}"))] = is_on;
    }

    fn start(&mut self, what: &'static str) {
        self.text(" ");
        self.all.push(Found::Start(what));
    }
}

struct RandomPage {
    rng: Rng,
    html: String,
    found: Findings,
}

impl RandomPage {
    /// Writes text that isn't blank, and returns what a reader gets of it.
    fn text(&mut self) -> String {
        let count = self.rng.usize(1..5);
        let text: String = (0..count).map(|_| PIECES[self.rng.usize(..PIECES.len())]).collect();
        let seen = text.replace(['\u{1b}', '\u{202e}'], "");
        if seen.trim().is_empty() {
            return self.text();
        }
        self.html += &text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        seen
    }

    fn element(&mut self, tag: &str, contents: impl FnOnce(&mut Self)) {
        self.html += &format!("<{tag}>");
        contents(self);
        self.html += &format!("</{tag}>");
    }

    fn some(&mut self, mut write: impl FnMut(&mut Self)) {
        (0..self.rng.usize(1..4)).for_each(|_| write(self));
    }

    fn inline(&mut self) {
        let choice = self.rng.usize(..14);
        let in_code = self.found.styles[3];
        match STYLES.get(choice).filter(|_| !self.found.styles[choice] && !in_code) {
            _ if choice == 5 && !in_code && self.found.address.is_empty() => {
                let query = ["a", "(b)", ")(", "c&copy;", "d\\", "*e_"][self.rng.usize(..6)];
                self.html += &format!("<a href='/?{}'>.", query.replace('&', "&amp;"));
                self.found.address = format!("https://example.com/?{query}");
                self.found.text(".");
                self.some(Self::inline);
                self.found.address.clear();
                self.html += "</a>";
            }
            Some(&tag) => {
                self.found.style(tag, true);
                self.element(tag, |page| page.some(Self::inline));
                self.found.style(tag, false);
            }
            _ if choice == 6 => {
                self.html += "<img src=/i alt=\"";
                let text = self.text().split_whitespace().collect::<Vec<_>>().join(" ");
                self.html += "\">";
                self.found.all.push(Found::Image(text));
            }
            _ => {
                let text = self.text();
                self.found.text(&text);
                if choice == 7 {
                    self.html += "<br>";
                    self.found.text(" ");
                }
            }
        }
    }

    fn started(&mut self, tag: &'static str, contents: impl FnOnce(&mut Self)) {
        self.found.start(tag);
        self.element(tag, contents);
    }

    fn block(&mut self, depth: usize) {
        let blocks = |page: &mut Self| page.some(|page| page.block(depth + 1));
        let line = |page: &mut Self| page.some(Self::inline);
        match self.rng.usize(..if depth < 3 { 9 } else { 6 }) {
            0 => self.started("h2", |page| {
                let text = page.text();
                page.found.text(&text);
            }),
            1 => self.element("pre", |page| {
                page.html.push('\n');
                let code: String = (0..3).map(|_| page.text()).collect();
                page.found.text(" ");
                page.found.all.push(Found::Code(code.strip_suffix('\n').unwrap_or(&code).into()));
            }),
            2 => self.started("table", |page| {
                for cell in ["th", "td"] {
                    page.element("tr", |page| {
                        for _ in 0..2 {
                            page.found.start("td");
                            page.element(cell, line);
                        }
                    });
                }
            }),
            6 => self.started("blockquote", blocks),
            7 => self.started("ul", |page| page.some(|page| page.started("li", blocks))),
            8 => self.started("ol", |page| page.some(|page| page.started("li", blocks))),
            _ => self.element("p", line),
        }
        self.found.text(" ");
    }
}

fn read_back(markdown: &str) -> Vec<Found> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut events = Parser::new_ext(markdown, options);
    let mut found = Findings::default();
    while let Some(event) = events.next() {
        let mut inner_text = || -> String {
            let texts = events.by_ref().map_while(|event| match event {
                Event::Text(text) => Some(text.into_string()),
                Event::End(TagEnd::Image | TagEnd::CodeBlock) => None,
                other => panic!("{other:?} in\n{markdown}"),
            });
            texts.collect()
        };
        match event {
            Event::Text(text) => found.text(&text),
            Event::Code(code) => {
                found.style("code", true);
                found.text(&code);
                found.style("code", false);
            }
            Event::InlineHtml(tag) if &*tag == "<br>" => found.text(" "),
            Event::InlineHtml(tag) => {
                found.style(tag.trim_matches(['<', '/', '>']), !tag.contains('/'))
            }
            Event::Start(Tag::Strong) => found.style("b", true),
            Event::End(TagEnd::Strong) => found.style("b", false),
            Event::Start(Tag::Emphasis) => found.style("i", true),
            Event::End(TagEnd::Emphasis) => found.style("i", false),
            Event::Start(Tag::Strikethrough) => found.style("del", true),
            Event::End(TagEnd::Strikethrough) => found.style("del", false),
            Event::Start(Tag::Link { dest_url, .. }) => found.address = dest_url.into_string(),
            Event::End(TagEnd::Link) => found.address.clear(),
            Event::Start(Tag::Image { .. }) => found.all.push(Found::Image(inner_text())),
            Event::Start(Tag::CodeBlock(_)) => {
                let code = inner_text();
                found.text(" ");
                found.all.push(Found::Code(code[..code.len() - 1].into()));
            }
            Event::Start(Tag::Heading { .. }) => found.start("h2"),
            Event::Start(Tag::BlockQuote(_)) => found.start("blockquote"),
            Event::Start(Tag::List(start)) => found.start(start.map_or("ul", |_| "ol")),
            Event::Start(Tag::Item) => found.start("li"),
            Event::Start(Tag::Table(_)) => found.start("table"),
            Event::Start(Tag::TableCell) => found.start("td"),
            Event::Start(Tag::Paragraph | Tag::TableHead | Tag::TableRow) => {}
            Event::End(_) | Event::HardBreak => found.text(" "),
            other => panic!("{other:?} in\n{markdown}"),
        }
    }
    found.all
}

fn random_page(seed: u64) -> RandomPage {
    let mut page =
        RandomPage { rng: Rng::with_seed(seed), html: String::new(), found: Findings::default() };
    page.some(|page| page.block(0));
    page
}

#[test]
fn markdown_reads_back_as_the_page() {
    for seed in 0..5000 {
        let RandomPage { html, found, .. } = random_page(seed);
        let markdown = whole(&html);
        let back = read_back(&markdown);
        let same = back.iter().zip(&found.all).take_while(|(one, other)| one == other).count();
        assert_eq!(
            back.get(same),
            found.all.get(same),
            "seed {seed}, at {same}\n{html}\n{markdown}"
        );
    }
}

#[test]
fn a_page_cut_and_spliced_anywhere_gives_only_markdown_of_its_own() {
    for seed in 0..2000 {
        let RandomPage { html, mut rng, .. } = random_page(seed);
        let mut parts: Vec<_> = html.split_inclusive('>').collect();
        rng.shuffle(&mut parts);
        let html = parts.concat();
        let (markdown, main) = (whole(&html), convert(&html, Scope::Main).unwrap());
        read_back(&markdown);
        assert!(!markdown.contains(['\u{1b}', '\u{202e}']), "seed {seed}");
        assert_eq!(main.is_empty(), markdown.is_empty(), "seed {seed}");
    }
}
