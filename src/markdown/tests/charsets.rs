use super::super::decode;

#[test]
fn the_header_names_the_charset() {
    assert_eq!(decode(b"caf\xe9 \x80", Some("ISO-8859-1"), false), "café €");
    assert_eq!(decode(b"\x93\xfa\x96\x7b", Some("\"Shift_JIS\""), true), "日本");
}

#[test]
fn a_meta_tag_names_it_if_the_header_does_not() {
    let late = format!("<style>{}</style><meta charset=sjis>", " ".repeat(5000));
    for head in [
        "<meta charset='shift_jis'>",
        "<META HTTP-EQUIV=Content-Type CONTENT='text/html; Charset = Shift_JIS'>",
        "<!-- <meta charset=koi8-r> --><meta name=x content='charset=koi8-r'><meta charset=sjis>",
        &late,
    ] {
        let page = [head.as_bytes(), b"\x93\xfa\x96\x7b"].concat();
        assert!(decode(&page, None, true).ends_with("日本"), "{head}");
        assert!(decode(&page, Some("no-such"), true).ends_with("日本"), "{head}");
        assert!(decode(&page, None, false).contains('\u{fffd}'), "{head}");
    }
}

#[test]
fn a_byte_order_mark_beats_the_header_which_beats_the_meta_tag() {
    assert_eq!(decode(b"\xef\xbb\xbf\xc3\xa9", Some("latin1"), true), "é");
    assert_eq!(decode(b"\xff\xfe\xe9\x00", Some("latin1"), true), "é");
    assert!(decode(b"<meta charset=utf-8>\xe9", Some("latin1"), true).ends_with('é'));
    assert!(decode("<meta charset=utf-16>é".as_bytes(), None, true).ends_with('é'));
}
