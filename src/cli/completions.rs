//! Completions for bash, zsh and fish.
//!
//! Each script first finds its route, such as `harnery pace forget`, and then offers what the table
//! has for it.

use super::commands::HARNERY;
use super::table::{Flag, Hint, Route};

const KNOWN_SITES: &str = "harnery pace ls --sites 2>/dev/null";

fn routes() -> Vec<Route> {
    Route::to(&HARNERY).descendants()
}

fn spellings(flag: &Flag) -> Vec<String> {
    flag.short
        .map(|short| format!("-{short}"))
        .into_iter()
        .chain([format!("--{}", flag.long)])
        .collect()
}

/// The spellings of the route's flags that take a value of this kind.
fn taking(route: &Route, hint: Hint) -> String {
    let flags = route.flags().filter(|flag| flag.value.is_some() && flag.hint() == hint);
    flags.flat_map(spellings).collect::<Vec<_>>().join(" ")
}

/// Every route's name in quotes, for a `case`.
fn route_patterns(separator: &str) -> String {
    routes()
        .iter()
        .skip(1)
        .map(|route| format!("'{}'", route.name()))
        .collect::<Vec<_>>()
        .join(separator)
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\\''"))
}

pub fn bash() -> String {
    let arm = |route: &Route| {
        let command = route.command();
        let names: Vec<_> = command.subcommands.iter().map(|command| command.name).collect();
        let operands = match command.operand_hint() {
            Hint::Nothing => format!("(-W '{}')", names.join(" ")),
            Hint::File => "(-f)".into(),
            Hint::Folder => "(-d)".into(),
            Hint::KnownSite => format!("(-W \"$({KNOWN_SITES} | tr -cd '[:alnum:]\\n._:-')\")"),
        };
        format!(
            "    '{}')\n        flags='{}'\n        files='{}' folders='{}' others='{}'\n        offer={operands} ;;\n",
            route.name(),
            route.flags().flat_map(spellings).collect::<Vec<_>>().join(" "),
            taking(route, Hint::File),
            taking(route, Hint::Folder),
            taking(route, Hint::Nothing),
        )
    };
    include_str!("completions/bash.in")
        .replace("@ROUTES@", &route_patterns("|"))
        .replace("@ARMS@\n", &routes().iter().map(arm).collect::<String>())
}

pub fn zsh() -> String {
    let action = |hint| match hint {
        Hint::Nothing => " ",
        Hint::File => "_files",
        Hint::Folder => "_files -/",
        Hint::KnownSite => "_harnery_sites",
    };
    let flag_specs = |flag: &'static Flag| {
        let value =
            flag.value.map(|name| format!(":{}:{}", name.replace(':', "\\:"), action(flag.hint())));
        let rest = format!("[{}]{}", flag.help.replace(':', "\\:"), value.unwrap_or_default());
        spellings(flag).into_iter().map(move |spelling| format!("*{spelling}{rest}"))
    };
    let arm = |route: &Route| {
        let command = route.command();
        let described = |sub: &super::Command| format!("{}\\:\"{}\"", sub.name, sub.summary);
        let operands = match command.subcommands {
            // A blank action would show a prompt, and stop zsh from completing a flag.
            [] if command.operand_hint() == Hint::Nothing => "*:operand:()".into(),
            [] => format!("*:operand:{}", action(command.operand_hint())),
            subs => format!(
                "*:command:(({}))",
                subs.iter().map(described).collect::<Vec<_>>().join(" ")
            ),
        };
        let specs = route.flags().flat_map(flag_specs).chain([operands]);
        let specs: String = specs.map(|spec| format!(" \\\n        {}", quoted(&spec))).collect();
        format!("'{}')\n    _arguments{specs} ;;\n", route.name())
    };
    include_str!("completions/zsh.in")
        .replace("@SITES@", KNOWN_SITES)
        .replace("@ROUTES@", &route_patterns("|"))
        .replace("@ARMS@\n", &routes().iter().map(arm).collect::<String>())
}

pub fn fish() -> String {
    let offer = |hint| match hint {
        Hint::Nothing => String::new(),
        Hint::File => " -F".into(),
        Hint::Folder => " -a '(__fish_complete_directories)'".into(),
        Hint::KnownSite => format!(" -a '({KNOWN_SITES})'"),
    };
    let mut script = include_str!("completions/fish.in").replace("@ROUTES@", &route_patterns(" "));
    for route in routes() {
        let command = route.command();
        let at = format!("complete -c harnery -n '__harnery_at \"{}\"'", route.name());
        for sub in command.subcommands {
            script += &format!("{at} -a {} -d {}\n", sub.name, quoted(sub.summary));
        }
        if command.operand_hint() != Hint::Nothing {
            script += &format!("{at}{}\n", offer(command.operand_hint()));
        }
        let under = format!("complete -c harnery -n '__harnery_at \"{}*\"'", route.name());
        for flag in command.own_flags() {
            let short = flag.short.map(|short| format!(" -s '{short}'")).unwrap_or_default();
            let value = match (flag.value, flag.hint()) {
                (None, _) => String::new(),
                (_, Hint::File) => " -r -F".into(),
                (_, hint) => format!(" -x{}", offer(hint)),
            };
            let condition = if command.subcommands.is_empty() { &at } else { &under };
            script +=
                &format!("{condition}{short} -l {}{value} -d {}\n", flag.long, quoted(flag.help));
        }
    }
    script
}
