//! Keys by the names that the DOM gives them, such as `Enter` or `Control+a`.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::browser::chromium::{Call, cdp};
use crate::text::excerpt;

const ALT: u32 = 1;
const CONTROL: u32 = 2;
const META: u32 = 4;
const SHIFT: u32 = 8;

/// Each key's name, its Windows key code, and another spelling.
const NAMED: [(&str, u32, &str); 15] = [
    ("Backspace", 8, ""),
    ("Tab", 9, ""),
    ("Enter", 13, "Return"),
    ("Escape", 27, "Esc"),
    ("Space", 32, " "),
    ("PageUp", 33, "PgUp"),
    ("PageDown", 34, "PgDn"),
    ("End", 35, ""),
    ("Home", 36, ""),
    ("ArrowLeft", 37, "Left"),
    ("ArrowUp", 38, "Up"),
    ("ArrowRight", 39, "Right"),
    ("ArrowDown", 40, "Down"),
    ("Insert", 45, "Ins"),
    ("Delete", 46, "Del"),
];

#[derive(Serialize, Deserialize)]
pub struct Key {
    key: String,
    code: String,
    key_code: u32,
    modifiers: u32,
}

impl Key {
    pub fn parse(text: &str) -> Result<Self> {
        let unknown =
            || format!("'{}' is not a key such as Enter, F5, a or Control+a", excerpt(text));
        let (mut rest, mut modifiers) = (text, 0);
        while let Some((name, tail)) = rest.split_once('+').filter(|(name, _)| !name.is_empty()) {
            modifiers |= modifier(name).with_context(unknown)?;
            rest = tail;
        }
        let (key, code, key_code) = identify(rest).with_context(unknown)?;
        let key = if modifiers & SHIFT != 0 && key.len() == 1 { key.to_uppercase() } else { key };
        Ok(Self { key, code, key_code, modifiers })
    }

    /// The key that types this character.
    pub fn typing(letter: char) -> Self {
        let name = match letter {
            '\n' | '\r' => "Enter".into(),
            '\t' => "Tab".into(),
            _ => letter.to_string(),
        };
        let (key, code, key_code) = identify(&name).unwrap_or((name, String::new(), 0));
        Self { key, code, key_code, modifiers: if letter.is_ascii_uppercase() { SHIFT } else { 0 } }
    }

    pub fn events(&self) -> [Call; 2] {
        let typed = match self.key.as_str() {
            _ if self.modifiers & !SHIFT != 0 => None,
            "Enter" => Some("\r".to_owned()),
            key => (key.chars().count() == 1).then(|| key.to_owned()),
        };
        [("keyDown", typed), ("keyUp", None)].map(|(kind, text)| {
            cdp!(Input::DispatchKeyEvent {
                "type": kind,
                "text": text.unwrap_or_default(),
                "modifiers": self.modifiers,
                "key": self.key,
                "code": self.code,
                "windowsVirtualKeyCode": self.key_code,
            })
        })
    }
}

fn modifier(name: &str) -> Option<u32> {
    match name.to_ascii_lowercase().as_str() {
        "alt" | "option" => Some(ALT),
        "control" | "ctrl" => Some(CONTROL),
        "meta" | "cmd" | "command" => Some(META),
        "shift" => Some(SHIFT),
        _ => None,
    }
}

/// The DOM's `key` and `code`, and the key code.
fn identify(name: &str) -> Option<(String, String, u32)> {
    let is_called = |spelling: &str| !name.is_empty() && spelling.eq_ignore_ascii_case(name);
    if let Some((code, key_code, _)) =
        NAMED.iter().find(|(own, _, other)| is_called(own) || is_called(other))
    {
        return Some((code.replace("Space", " "), (*code).into(), *key_code));
    }
    if let Some(number) = (1..=12).find(|number| is_called(&format!("F{number}"))) {
        return Some((format!("F{number}"), format!("F{number}"), 111 + number));
    }
    let upper = name.parse::<char>().ok()?.to_ascii_uppercase();
    Some(match upper {
        'A'..='Z' => (name.into(), format!("Key{upper}"), upper.into()),
        '0'..='9' => (name.into(), format!("Digit{upper}"), upper.into()),
        _ => (name.into(), String::new(), 0),
    })
}
