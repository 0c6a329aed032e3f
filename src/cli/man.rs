//! The man pages, in roff.

use super::commands::HARNERY;
use super::environment::FILES;
use super::table::{Command, Route};
use crate::failure::Exit;

/// harnery(1) and a page for each of its commands, by file name.
pub fn pages() -> Vec<(String, String)> {
    let routes = routes();
    routes.iter().map(|route| (format!("{}.1", page_name(route)), page(route, &routes))).collect()
}

fn routes() -> Vec<Route> {
    let root = Route::to(&HARNERY);
    [root.clone()].into_iter().chain(root.children()).collect()
}

fn page_name(route: &Route) -> String {
    route.names().join("-")
}

fn page(route: &Route, all: &[Route]) -> String {
    let (name, command) = (page_name(route), route.command());
    let source = concat!("harnery ", env!("CARGO_PKG_VERSION"));
    let mut roff =
        format!(".TH {} 1 \"\" \"{source}\" \"User Commands\"\n.nh\n.ad l\n", name.to_uppercase());
    let mut section = |title: &str, body: String| {
        if !body.is_empty() {
            roff += &format!(".SH {title}\n{body}");
        }
    };
    section("NAME", line(&format!("{name} - {}", command.summary)));
    section("SYNOPSIS", line(&route.synopsis()));
    section(
        "DESCRIPTION",
        command.description.iter().map(|text| line(text)).collect::<Vec<_>>().join(".PP\n"),
    );
    let is_root = route.names().len() == 1;
    section("COMMANDS", command.subcommands.iter().map(|sub| subcommand(sub, !is_root)).collect());
    section("OPTIONS", route.flags().map(|flag| entry(&flag.spelling(), flag.help)).collect());
    section("EXAMPLES", command.examples.iter().map(example).collect::<Vec<_>>().join(".PP\n"));
    let entries =
        |entries: &[(&str, &str)]| entries.iter().map(|(term, text)| entry(term, text)).collect();
    section("ENVIRONMENT", entries(&command.variables.concat()));
    section("FILES", entries(FILES));
    section(
        "EXIT STATUS",
        Exit::ALL.map(|exit| entry(&exit.code().to_string(), exit.meaning())).concat(),
    );
    let others = all.iter().map(page_name).filter(|other| *other != name);
    section(
        "SEE ALSO",
        line(&others.map(|other| format!("{other}(1)")).collect::<Vec<_>>().join(", ")),
    );
    roff
}

fn subcommand(command: &Command, with_flags: bool) -> String {
    let head = entry(format!("{} {}", command.name, command.operands).trim_end(), command.summary);
    let flags = command.own_flags().filter(|_| with_flags);
    let flags: String = flags.map(|flag| entry(&flag.spelling(), flag.help)).collect();
    if flags.is_empty() { head } else { format!("{head}.RS\n{flags}.RE\n") }
}

fn example((purpose, code): &(&str, &str)) -> String {
    let code: String = code.lines().map(line).collect();
    format!("{}.PP\n.RS 4\n.nf\n{code}.fi\n.RE\n", line(&format!("{purpose}:")))
}

fn entry(term: &str, text: &str) -> String {
    format!(".TP\n\\fB{}\\fR\n{}", escaped(term), line(text))
}

fn line(text: &str) -> String {
    let guard = if text.starts_with('.') { "\\&" } else { "" };
    format!("{guard}{}\n", escaped(text))
}

/// roff would turn these into typographic characters, which a shell doesn't understand.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq").replace('~', "\\(ti")
}
