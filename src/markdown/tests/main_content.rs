use super::super::Scope;
use super::{convert, whole};

/// Paragraphs that all differ, and mention `topic`.
fn prose(topic: &str, paragraphs: usize) -> String {
    let words = "goes on for as long as it takes to be a sentence that somebody wrote to be read";
    (0..paragraphs).map(|n| format!("<p>Paragraph {n} on {topic} {words}.</p>")).collect()
}

/// The main content of a page that has a site's furniture around `content`.
fn main_of(content: &str) -> String {
    let html = format!(
        "<header><a href=/>Site</a></header><nav><a href=/a>Menu</a></nav>{content}\
         <div class=cookieBanner>{}</div><footer>Legal</footer>",
        prose("consent", 1)
    );
    convert(&html, Scope::Main).unwrap()
}

#[test]
fn an_article_loses_its_surroundings() {
    let article = format!("<h1>Title</h1><div class=text>{}</div>", prose("bees", 30));
    let page = format!(
        "<div class=content-sidebar>{article}<div class=share><a href=/s>Share</a></div>\
         <div><h2>Related posts</h2><a href=/r>Wasps</a>{}</div><ol id=comments><li>{}</ol></div>",
        prose("wasps", 2),
        prose("opinions", 40)
    );
    assert_eq!(main_of(&page), whole(&article));
}

#[test]
fn a_thread_keeps_every_post_with_its_author() {
    let post = |(author, length)| {
        let text = prose(author, length);
        format!("<div class=comment><header>{author}</header><div class=text>{text}</div></div>")
    };
    let posts = [("ann", 30), ("bob", 1), ("cy", 2), ("di", 1)].map(post).concat();
    let thread = format!("<main><h1>Help</h1>{posts}</main>");
    assert_eq!(main_of(&thread), whole(&thread));
}

#[test]
fn a_listing_keeps_its_links() {
    let item = |n| format!("<div><a href=/{n}>A thing with the number {n}</a> $5</div>");
    let listing = format!("<h1>Things</h1>{}", (0..30).map(item).collect::<String>());
    assert_eq!(main_of(&listing), whole(&listing));
}

#[test]
fn a_manual_keeps_its_chapters_notes_code_and_ticks() {
    let manual = format!(
        "<main><h1>Manual</h1><section>{}</section><section id=cookies><h2>Cookies</h2>{}\
         <aside class=warning>Careful</aside><pre><span class=comment>// menu</span></pre>\
         <ul><li><input type=checkbox checked disabled>Done</ul></section></main>",
        prose("setup", 30),
        prose("jars", 2)
    );
    assert_eq!(main_of(&manual), whole(&manual));
}

#[test]
fn a_page_of_nothing_but_furniture_is_given_whole() {
    for html in ["<nav>a</nav><footer>b</footer>", "<nav>a</nav><hr><footer>b</footer><img src=c>"]
    {
        assert_eq!(convert(html, Scope::Main).unwrap(), whole(html));
    }
}
