//! `--help`.

use super::table::Route;

const WIDTH: usize = 80;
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
    let margin = " ".repeat(2 + TERM_WIDTH);
    let mut lines = vec![format!("  {term:TERM_WIDTH$}")];
    if term.len() > TERM_WIDTH {
        lines.push(margin.clone());
    }
    for word in meaning.split(' ') {
        let fits = |line: &&mut String| line.len() + 1 + word.len() <= WIDTH;
        match lines.last_mut().filter(fits) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{margin} {word}")),
        }
    }
    lines.join("\n") + "\n"
}
