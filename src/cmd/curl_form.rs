//! `-F`: a multipart form, in curl's notation.

use std::iter;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::cli::Args;
use crate::cli::flags::{FORM, FORM_STRING};
use crate::http::Payload;

/// The endings that curl knows.
const TYPES: [(&str, &str); 10] = [
    (".gif", "image/gif"),
    (".jpg", "image/jpeg"),
    (".jpeg", "image/jpeg"),
    (".png", "image/png"),
    (".svg", "image/svg+xml"),
    (".txt", "text/plain"),
    (".htm", "text/html"),
    (".html", "text/html"),
    (".pdf", "application/pdf"),
    (".xml", "application/xml"),
];

#[derive(Default)]
struct Field {
    name: String,
    /// The text, or the path if it `is_from_file`.
    content: String,
    is_from_file: bool,
    filename: Option<String>,
    content_type: Option<String>,
}

/// The body and its `Content-Type`, if there are any fields.
pub fn form(args: &Args) -> Result<Option<(Payload, String)>> {
    if !args.has(&FORM) && !args.has(&FORM_STRING) {
        return Ok(None);
    }
    let random = iter::repeat_with(fastrand::alphanumeric).take(22);
    let boundary: String = iter::repeat_n('-', 24).chain(random).collect();
    let mut payload = Payload::default();
    for (flag, text) in args.given().filter(|it| [FORM.long, FORM_STRING.long].contains(&it.0.long))
    {
        let text = text.to_str().context("it is not UTF-8");
        let field = flag.named_in(text.and_then(|it| Field::parse(it, flag.long == FORM.long)))?;
        payload.push(format!("--{boundary}\r\n{}\r\n", field.head()).as_bytes());
        if field.is_from_file {
            payload.push_file(Path::new(&field.content))?;
        } else {
            payload.push(field.content.as_bytes());
        }
        payload.push(b"\r\n");
    }
    payload.push(format!("--{boundary}--\r\n").as_bytes());
    payload.measure()?;
    Ok(Some((payload, format!("multipart/form-data; boundary={boundary}"))))
}

impl Field {
    /// Reads `name=text`, `name=@file` or `name=<file`, and then `;type=` and `;filename=`.
    fn parse(text: &str, has_notation: bool) -> Result<Self> {
        let (name, value) = text.split_once('=').context("a field is written name=value")?;
        let mut field = Self { name: name.into(), content: value.into(), ..Self::default() };
        if !has_notation {
            return Ok(field);
        }
        ensure!(
            !value.starts_with('('),
            "nested parts are not supported; --form-string sends a '('"
        );
        let (is_attached, mut rest);
        (is_attached, field.is_from_file) = (value.starts_with('@'), value.starts_with(['@', '<']));
        (field.content, rest) = word(&value[usize::from(field.is_from_file)..]);
        while let Some(parameter) = rest.strip_prefix(';').map(str::trim_start) {
            let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            let before = rest;
            let found;
            (found, rest) = word(value);
            match (key.to_ascii_lowercase().as_str(), &mut field.content_type) {
                ("", _) => {}
                ("type", kind) => *kind = Some(found),
                ("filename", _) => field.filename = Some(found),
                ("headers" | "encoder", _) => bail!("';{key}=' is not supported"),
                (_, Some(kind)) => *kind += &before[..before.len() - rest.len()],
                _ => bail!(
                    "only type= or filename= may follow a ';'; --form-string sends one as it is"
                ),
            }
        }
        let has_control =
            field.content_type.as_ref().is_some_and(|it| it.contains(char::is_control));
        ensure!(!has_control, "its type holds a control character");
        if is_attached {
            let own_name = field.content.rsplit('/').next().unwrap_or_default();
            field.filename.get_or_insert_with(|| own_name.into());
        }
        let guessed = field.filename.as_deref().and_then(type_of);
        let of_file = || type_of(&field.content).unwrap_or("application/octet-stream");
        let guessed = guessed.or_else(|| is_attached.then(of_file));
        field.content_type = field.content_type.take().or(guessed.map(Into::into));
        Ok(field)
    }

    fn head(&self) -> String {
        let escaped =
            |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
        let mut head = format!("Content-Disposition: form-data; name=\"{}\"", escaped(&self.name));
        head.extend(self.filename.iter().map(|name| format!("; filename=\"{}\"", escaped(name))));
        head.extend(self.content_type.iter().map(|kind| format!("\r\nContent-Type: {kind}")));
        head + "\r\n"
    }
}

fn type_of(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    TYPES.iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, kind)| *kind)
}

/// The text up to a `;`, or in double quotes, and what follows it.
fn word(text: &str) -> (String, &str) {
    let text = text.trim_start();
    let quoted = || {
        let (mut word, mut chars) = (String::new(), text.strip_prefix('"')?.chars());
        loop {
            word.push(match chars.next()? {
                '"' => break,
                '\\' if chars.as_str().starts_with(['"', '\\']) => chars.next()?,
                other => other,
            });
        }
        let rest = chars.as_str().trim_start();
        (rest.is_empty() || rest.starts_with(';')).then_some((word, rest))
    };
    let (plain, rest) = text.split_at(text.find(';').unwrap_or(text.len()));
    quoted().unwrap_or_else(|| (plain.trim_end().into(), rest))
}
