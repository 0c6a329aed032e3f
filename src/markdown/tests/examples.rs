use super::super::{Scope, from_html};
use super::whole;

#[track_caller]
fn check(html: &str, markdown: &str) {
    assert_eq!(whole(html).trim_end(), markdown);
}

#[test]
fn headings_quotes_and_breaks() {
    check("<h2 id=a>One <b>#</b><a href=#a>¶</a></h2>", "## One \\#");
    check("<blockquote>a<br>b<br><br>c</blockquote><hr>", "> a  \n> b\n>\n> c\n\n---");
}

#[test]
fn styles() {
    check("<s>5</s> <b> 7 </b>now, 10<sup>2</sup>", "~~5~~ **7** now, 10<sup>2</sup>");
    check("<del>$5.</del>7 <i>a</i><b>b</b>", "<del>$5.</del>7 *a*<b>b</b>");
    check("<span style='text-decoration: line-through'>5</span>", "~~5~~");
}

#[test]
fn ordinary_text_has_no_backslashes() {
    let text = "snake_case & AT&T: 2 * 3 < 7! #1 (a|b) -5 at https://example.com/a_b?c=1&d=2.";
    check(&text.replace('&', "&amp;"), text);
}

#[test]
fn an_address_in_text_can_not_swallow_the_backslash_of_a_tag() {
    check("http://a.example/&lt;img>", "http\\://a.example/\\<img>");
}

#[test]
fn a_table_of_numbered_lines_is_code() {
    let row = |code| format!("<tr><td><span data-line-number=1></span><td>\n<code>{code}</code>\n");
    let rows = ["def f():\n", "    <b>return</b>\n", "\n", "f()"].map(row).concat();
    check(&format!("<table>{rows}</table>"), "```\ndef f():\n    return\n\nf()\n```");
    check(
        "<table><tr><td class=linenos><pre>1\n2</pre><td><div><pre class=lang-c>a\n b</pre></table>",
        "```c\na\n b\n```",
    );
    check("<table><tr><th>1<th><code>a</code></table>", "| 1 | `a` |\n|---|---|");
    for row in ["<td>Airport", "<td>3<td><code>f()</code>"] {
        assert!(whole(&format!("<table><tr><td class=lineno>12{row}</table>")).contains("| 12 |"));
    }
}

#[test]
fn lists() {
    check("<ol start=9><li>a<ul><li>b</ul><li>c</ol>", "9. a\n   - b\n10. c");
    check("<ol reversed><li>a<li>b</ol>", "2. a\n\n1) b");
    check("<ol><li>a<li value=7>b<li>c</ol>", "1. a\n\n7) b\n8) c");
    check("<dl><dt>a<dd>b<dt>c<dd>d</dl>", "- a\n\n  b\n- c\n\n  d");
    check("<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b");
    check(
        "<ul><li><input type=checkbox checked><p>a<li><input type=checkbox>b",
        "- [x] a\n- [ ] b",
    );
}

#[test]
fn code() {
    check(
        "<pre><code class=language-c>if (a)\n\t<b>b</b>;  \n\n```</code><button>Copy</button>",
        "````c\nif (a)\n\tb;  \n\n```\n````",
    );
    check("<div class=highlight-py><div><pre><div>a</div><div> b</div>", "```py\na\n b\n```");
    check("<div style=white-space:pre>a\n  b</div>", "```\na\n  b\n```");
    check("<code>`a` *b*</code>", "`` `a` *b* ``");
}

#[test]
fn tables() {
    check(
        "<table><caption>T<tr><th colspan=2>a<th>b<tr><td rowspan=2>c<td>d|e<td><p>f<ul><li>g</ul>\
         <tr><td>h<td><pre>i\n  j</pre></table>",
        "T\n\n| a | | b |\n|---|---|---|\n| c | d\\|e | f<br>• g |\n| | h | `i`<br>`  j` |",
    );
    check("<table><tr><td>a<td>b</table>", "| | |\n|---|---|\n| a | b |");
    check("<table><tr><td>menu<td><h1>Title</h1>text</table>", "menu\n\n# Title\n\ntext");
}

#[test]
fn links_and_images() {
    check("<a href='../a b(c'>x</a>", "[x](https://example.com/a%20b\\(c)");
    check("<base href=//b.example/c/><img src=d alt='a]'>", "![a\\]](https://b.example/c/d)");
    check("<a href=javascript:go()>x</a> <img src=data:,a alt=y><img src=z alt=''>", "x y");
    check("<a href=/a aria-label=Home><svg></svg></a>", "[Home](https://example.com/a)");
    check("<a href=/a><h3>T</h3><p>more</p></a>", "### [T](https://example.com/a)\n\nmore");
    check("<a href=/a>https://example.com/a</a>", "<https://example.com/a>");
}

#[test]
fn links_do_not_carry_the_pages_credentials() {
    let base = "https://me:secret@example.com/".parse().unwrap();
    let markdown = from_html("<a href=a>x</a>", &base, Scope::Whole).unwrap();
    assert_eq!(markdown, "[x](https://example.com/a)\n");
}

#[test]
fn only_what_a_reader_sees() {
    check(
        "<title>no</title><p hidden>no<p style='DISPLAY : none'>no</p><template>no</template>\
         <script>no</script><dialog>no</dialog><noscript><p>a</p></noscript>\
         <details><summary>b</summary>c</details>",
        "a\n\nb\n\nc",
    );
    check(
        "<input value=a><input type=password value=no><input type=hidden value=no>\
         <select><option>no<option selected>b</select><button>c</button><textarea>d\ne</textarea>",
        "a b c d  \ne",
    );
    check("a\u{1b}[2J\u{202e}\u{9b}b<pre>\u{7}c&#13;</pre>", "a\\[2Jb\n\n```\nc\n```");
}

#[test]
fn shadow_trees_and_streamed_parts_stand_in_their_places() {
    check(
        "<x-a><template shadowrootmode=open><h1><slot name=t>no</slot></h1><slot></slot> \
         <slot name=u>c</slot></template>b<i slot=t>a</i><p slot=v>no</p></x-a>",
        "# *a*\n\nb c",
    );
    check("<body><template id=B:0></template><p>b</p><div hidden id=S:0>a</div>", "a\n\nb");
}
