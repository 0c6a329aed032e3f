use super::super::Scope;
use super::convert;

/// Converts in both scopes, on a stack as small as any thread's.
fn on_a_small_stack(html: String) -> String {
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(move || {
        assert_ne!(convert(&html, Scope::Main).unwrap(), "");
        convert(&html, Scope::Whole).unwrap()
    });
    thread.unwrap().join().unwrap()
}

#[test]
fn deep_nesting_keeps_its_text() {
    for open in [
        "<div>",
        "<b>",
        "<ul><li>",
        "<blockquote>",
        "<table><tr><th>",
        "<svg><g>",
        "<h1><span>",
        "<a href=a><div>",
        "<form><div></form>",
        "<pre>",
        "<x-a><template shadowrootmode=open>",
    ] {
        let markdown = on_a_small_stack(format!("start{}end", open.repeat(10_000)));
        assert!(markdown.contains("start") && markdown.contains("end"), "{open}");
        assert!(markdown.len() < 10_000, "{open}");
    }
}

#[test]
fn structure_survives_inside_and_after_deep_wrappers() {
    let (open, close) = ("<div>".repeat(10_000), "</div>".repeat(10_000));
    let html = format!("<ul><li>{open}<a href=/a>a</a><script>no</script><div>b</div>{close}<li>c");
    assert_eq!(on_a_small_stack(html), "- [a](https://example.com/a)  \n  b\n- c\n");
}

#[test]
fn spans_can_not_blow_a_table_up() {
    let row = "<tr><td colspan=1000 rowspan=60000>a<td>b";
    let markdown = on_a_small_stack(format!("<table>{}", row.repeat(1000)));
    assert_eq!(markdown.matches('b').count(), 1000);
    assert!(markdown.len() < 200_000);
}

#[test]
fn a_page_past_a_limit_is_refused_with_the_reason() {
    let unclosed: String = (0..100).map(|n| format!("<b a b c d e f g h i={n}>")).collect();
    for (html, reason) in [
        (" ".repeat(33 << 20), "32 MiB of HTML"),
        (format!("<p>{unclosed}{}", "<p>a".repeat(10_000)), "elements"),
        (
            format!("<base href=/{}/>{}", "a".repeat(1 << 20), "<a href=b>c</a>".repeat(99)),
            "addresses",
        ),
        (
            format!("<p><a href=a title={}>{}", "a".repeat(1 << 20), "<p><br>".repeat(999)),
            "elements",
        ),
    ] {
        let error = convert(&html, Scope::Whole).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
