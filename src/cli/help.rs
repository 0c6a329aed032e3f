//! `--help`.

use super::table::Route;
use crate::text::wrapped;

const TERM_WIDTH: usize = 26;

pub fn of(route: &Route) -> String {
    let command = route.command();
    let mut text = format!("{}\n\nUsage: {}\n", command.summary, route.synopsis());
    if !command.subcommands.is_empty() {
        text += "\nCommands:\n";
        for subcommand in command.subcommands {
            text +=
                &entry(&format!("{} {}", subcommand.name, subcommand.operands), subcommand.summary);
        }
    }
    text += "\nOptions:\n";
    for flag in route.flags() {
        let indent = if flag.short.is_some() { "" } else { "    " };
        text += &entry(&format!("{indent}{}", flag.spelling()), flag.help);
    }
    if !command.examples.is_empty() {
        text += "\nExamples:\n";
        for line in command.examples.iter().flat_map(|(_, code)| code.lines()) {
            text += &format!("  {line}\n");
        }
    }
    let page = route.names().into_iter().take(2).collect::<Vec<_>>().join("-");
    text + &format!("\nMore in `man {page}`, which `harnery generate` installs.\n")
}

/// A term, and its meaning wrapped in a column beside it.
fn entry(term: &str, meaning: &str) -> String {
    let margin = " ".repeat(3 + TERM_WIDTH);
    if term.len() > TERM_WIDTH {
        return format!("  {term}\n{}", wrapped(meaning, &margin, &margin));
    }
    wrapped(meaning, &format!("  {term:TERM_WIDTH$} "), &margin)
}
