//! Turns a body's bytes into text, by the charset that it declares.

use std::borrow::Cow;
use std::cell::Cell;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use html5ever::tokenizer::{BufferQueue, Tag, Token, TokenSink, TokenSinkResult, Tokenizer};

/// How far into a page a `meta` tag is looked for. HTML asks for it in the first kilobyte, but
/// browsers honour a later one, so pages have them.
const META_WITHIN: usize = 128 * 1024;

/// Decodes by the byte order mark, else the `charset` of `Content-Type`, else a `meta` tag of an
/// HTML page, else as UTF-8. Bytes that don't fit become U+FFFD.
pub fn decode<'a>(bytes: &'a [u8], charset: Option<&str>, is_html: bool) -> Cow<'a, str> {
    let declared = charset.and_then(encoding_named);
    let declared = declared.or_else(|| is_html.then(|| meta_encoding(bytes))?);
    declared.unwrap_or(UTF_8).decode(bytes).0
}

fn encoding_named(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.trim().trim_matches(['"', '\'']).as_bytes())
}

fn meta_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let tokenizer = Tokenizer::new(FirstMeta::default(), Default::default());
    let input = BufferQueue::default();
    bytes[..bytes.len().min(META_WITHIN)].chunks(1024).find_map(|chunk| {
        // Tags are ASCII, which any single-byte decoding leaves alone.
        input.push_back(WINDOWS_1252.decode_without_bom_handling(chunk).0.as_ref().into());
        let _ = tokenizer.feed(&input);
        // A page whose tags could be read as ASCII is not UTF-16, whatever it says.
        tokenizer.sink.0.get().map(Encoding::output_encoding)
    })
}

#[derive(Default)]
struct FirstMeta(Cell<Option<&'static Encoding>>);

impl TokenSink for FirstMeta {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        if let Token::TagToken(tag) = token
            && &*tag.name == "meta"
        {
            self.0.set(self.0.get().or_else(|| declared_by(&tag)));
        }
        TokenSinkResult::Continue
    }
}

fn declared_by(meta: &Tag) -> Option<&'static Encoding> {
    let value = |name: &str| {
        let attribute = meta.attrs.iter().find(|attribute| &*attribute.name.local == name)?;
        Some(attribute.value.to_ascii_lowercase())
    };
    if let Some(label) = value("charset") {
        return encoding_named(&label);
    }
    value("http-equiv").filter(|header| header == "content-type")?;
    let content = value("content")?;
    let label = content.split_once("charset")?.1.trim_start().strip_prefix('=')?;
    encoding_named(label.trim_start().split([';', ' ']).next()?)
}
