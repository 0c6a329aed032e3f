//! Seeded input for the parsers' property tests.

const SPLICES: &[&str] = &[
    "",
    " ",
    "\t",
    "\r",
    "\n",
    "\0",
    "\"",
    "'",
    "\\",
    ";",
    ",",
    "=",
    ":",
    "-",
    ".",
    "/",
    "#",
    "@",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "0",
    "9",
    "e99",
    "99999999999999999999",
    "é",
    "𝄞",
    "\u{feff}",
];

/// Damaged copies of the samples: cut, spliced and crossed with each other. Always the same ones.
pub fn mutations<'a>(samples: &'a [&'a str]) -> impl Iterator<Item = String> + 'a {
    let mut random = fastrand::Rng::with_seed(1);
    (0..20_000).map(move |_| {
        let mut text: Vec<char> = samples[random.usize(..samples.len())].chars().collect();
        for _ in 0..random.usize(..5) {
            let start = random.usize(..=text.len());
            let end = text.len().min(start + random.usize(..4));
            let source = if random.u8(..8) == 0 { samples } else { SPLICES };
            text.splice(start..end, source[random.usize(..source.len())].chars());
        }
        text.into_iter().collect()
    })
}
