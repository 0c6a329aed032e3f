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
    let next = "<a href='?page=2'>Next</a>";
    let others = "<a href=/f>Folders</a><a class=prev-next href=/p>Back</a><a href=#>Next</a>";
    let pager = format!("<nav class=pagination>{others}{next}</nav>");
    assert_eq!(main_of(&format!("{listing}{pager}")), whole(&format!("{listing}{next}")));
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

fn main_alone(html: &str) -> String {
    convert(html, Scope::Main).unwrap()
}

fn linked_data(json: &str) -> String {
    format!("<script type=application/ld+json>{json}</script>")
}

#[test]
fn a_declared_thread_keeps_replies_that_are_marked_up_as_comments() {
    let opening = format!("<h1>Help</h1><div>{}</div>", prose("bees", 20));
    let thread = format!("{opening}<div id=comments>{}</div>", prose("answers", 3));
    assert_eq!(main_of(&thread), whole(&opening));
    for hint in [
        &linked_data(r#"{"@graph": [{"@type": "DiscussionForumPosting"}]}"#),
        "<div itemtype=https://schema.org/DiscussionForumPosting></div>",
        "<link rel=canonical href=https://example.com/threads/1>",
    ] {
        assert_eq!(main_of(&format!("{hint}{thread}")), whole(&thread), "{hint}");
    }
}

#[test]
fn a_post_is_cut_down_to_its_author_date_and_text() {
    let thread = |extras: &str| {
        let post = |(author, text): (&str, String)| {
            format!(
                "<article><div><a class=username href=/{author}>{author}</a></div>{extras}\
                 <p><time>May 1</time></p><div class=text>{text}</div></article>"
            )
        };
        let posts = [("ann", prose("bees", 9)), ("bob", "Yes".into()), ("cy", prose("wasps", 6))];
        format!("<h1>Help</h1>{}", posts.map(post).concat())
    };
    let hint = linked_data(r#"{"@type": "DiscussionForumPosting"}"#);
    let full = thread("<p>Veteran</p><dl><dt>Joined<dd><time>2001</time></dl>");
    let notice = format!("<div class=notice>{}</div>", prose("rules", 2));
    assert_eq!(main_of(&format!("{hint}{notice}{full}")), whole(&thread("")));
}

#[test]
fn a_description_that_only_search_engines_see_is_left_out() {
    let mug = linked_data(r#"{"@type": "Product", "offers": {}, "description": "Holds hot tea"}"#);
    assert_eq!(main_alone(&format!("{mug}<h1>Mug</h1>")), whole("<h1>Mug</h1>"));
}

#[test]
fn offers_are_furniture_only_beside_a_product() {
    let text = format!("<h1>Mug</h1>{}", prose("clay", 3));
    let page = format!("{text}<p class=shipping>Ships free</p>");
    assert_eq!(main_of(&page), whole(&page));
    assert_eq!(main_of(&format!("<meta property=og:type content=product>{page}")), whole(&text));
}

#[test]
fn labels_above_the_title_badges_and_facets_go() {
    let text = prose("mugs", 3);
    let page =
        format!("<p>Sale</p><h1>Mugs</h1><p class=facets>Red</p><p class=badge>New</p>{text}");
    assert_eq!(main_of(&page), whole(&format!("<h1>Mugs</h1>{text}")));
}

#[test]
fn tabs_and_accordions_are_unfolded() {
    let page = "<h2 aria-expanded=false aria-controls=care>Care</h2><div id=care hidden>Rinse</div>\
                <div role=tabpanel hidden>Size</div><div class=tab-pane style=display:none>Clay</div>\
                <div class=table hidden>Unseen</div>";
    assert_eq!(main_alone(page), whole("<h2>Care</h2><p>Rinse<p>Size<p>Clay"));
}
