//! `fetch --markdown`, and portions of a page.

use crate::support::*;

const ARTICLE: &str = "<nav><a href=/>Home</a></nav><main><h1>Title</h1><p>Was <s>5</s> 7, \
    as <a href=b>the other page</a> says at some length.<pre>a  b</pre></main>";

fn site() -> Server {
    Server::new(|request| {
        let typed = |kind: &str, body: &[u8]| Reply::ok(body).header("Content-Type", kind);
        match request.path.as_str() {
            "/moved" => Reply::redirect(302, "/docs/a"),
            "/own" => typed("text/markdown", request.header("accept").unwrap().as_bytes()),
            "/plain" => typed("text/plain", b"*a* <b>\x1b[2J"),
            "/latin" => typed("text/html; Charset=\"ISO-8859-1\"", b"caf\xe9"),
            "/meta" => typed("text/html", b"<meta charset=Shift_JIS>\x93\xfa\x96\x7b"),
            "/picture" => typed("image/png", b"\x89PNG\0"),
            _ => Reply::page(ARTICLE),
        }
    })
}

#[test]
fn a_page_becomes_markdown_in_every_kind_of_output() {
    let server = site();
    let (user, url) = (User::of(&server), server.url("/moved"));
    let link = server.url("/docs/b");
    let main = format!(
        "# Title\n\nWas ~~5~~ 7, as [the other page]({link}) says at some length.\n\n```\na  b\n```\n"
    );
    assert_eq!(
        user.fetch(&[&url, "--markdown"]).run().ok(),
        format!("[Home]({})\n\n{main}", server.url("/"))
    );
    assert_eq!(user.fetch(&[&url, &url, "--main"]).run().ok(), main.repeat(2));
    let line = user.fetch(&[&url, "--main", "--json"]).run().json();
    assert!(line["markdown"] == main && line["body"].is_null(), "{line}");

    user.fetch(&[&url, "--main", "-o", "out"]).run().ok();
    user.fetch(&[&url, "--main", "--output-dir", "all"]).run().ok();
    let saved = format!("all/example.com+http+{}/moved.md", server.port);
    assert_eq!([user.read("out"), user.read(&saved)], [main.clone(), main]);
}

#[test]
fn text_passes_through_and_is_decoded_by_its_charset() {
    let server = site();
    let user = User::of(&server);
    let markdown = |path| user.fetch(&[&server.url(path), "--markdown"]).run();
    assert!(markdown("/own").ok().starts_with("text/markdown, "));
    assert_eq!(
        ["/plain", "/latin", "/meta"].map(|path| markdown(path).ok()),
        ["*a* <b>\\u001b[2J\n", "café\n", "日本\n"]
    );
    markdown("/picture").exits(1).says("image/png");

    let json = |path| user.fetch(&[&server.url(path), "--json"]).run().json();
    assert!(json("/latin")["body"] == "café" && json("/picture")["body_base64"].is_string());
    assert_eq!(user.fetch(&[&server.url("/latin")]).run().bytes, b"caf\xe9");
}

#[test]
fn a_long_page_comes_in_portions_that_add_up_to_it() {
    let server = site();
    let (user, url) = (User::of(&server), server.url("/"));
    let (mut offset, mut joined) = (Some(0), String::new());
    while let Some(from) = offset {
        let line = user
            .fetch(&[&url, "--markdown", "--json", "--max-chars=50", &format!("--offset={from}")])
            .run()
            .json();
        joined += line["markdown"].as_str().unwrap();
        offset = line["next_offset"].as_u64();
    }
    assert_eq!(joined, user.fetch(&[&url, "--markdown"]).run().ok());
    assert_eq!(
        user.fetch(&[&url, "--main", "--max-chars=20"]).run().says("--offset 9").ok(),
        "# Title\n\n"
    );
    user.fetch(&[&url, "--max-chars=20"]).run().exits(2).says("--markdown");
}
