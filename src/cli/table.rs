//! The shapes in which commands and flags are described.

use super::id::CommandId;

/// What a shell should offer for a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Hint {
    Nothing,
    File,
    Folder,
    KnownSite,
}

pub struct Flag {
    pub long: &'static str,
    pub short: Option<char>,
    /// The name of its value, if it takes one.
    pub value: Option<&'static str>,
    pub help: &'static str,
}

impl Flag {
    /// A space stands for no short form, and an empty `value` for a flag that takes none.
    pub const fn new(
        short: char,
        long: &'static str,
        value: &'static str,
        help: &'static str,
    ) -> Self {
        let short = if short == ' ' { None } else { Some(short) };
        Self { long, short, value: if value.is_empty() { None } else { Some(value) }, help }
    }

    pub fn hint(&self) -> Hint {
        hint_for(self.value.unwrap_or_default())
    }

    /// `-o, --output FILE`
    pub fn spelling(&self) -> String {
        let short = self.short.map(|short| format!("-{short}, ")).unwrap_or_default();
        let value = self.value.map(|value| format!(" {value}")).unwrap_or_default();
        format!("{short}--{}{value}", self.long)
    }
}

fn hint_for(value: &str) -> Hint {
    match value {
        _ if value.contains("FILE") => Hint::File,
        _ if value.contains("DIR") => Hint::Folder,
        _ if value.contains("SITE") => Hint::KnownSite,
        _ => Hint::Nothing,
    }
}

pub struct Command {
    pub id: CommandId,
    pub name: &'static str,
    /// As in a synopsis: `[OPTIONAL]`, `REPEATED...`.
    pub operands: &'static str,
    pub summary: &'static str,
    /// Paragraphs for the man page.
    pub description: &'static [&'static str],
    /// They apply to its subcommands too.
    pub flags: &'static [&'static [Flag]],
    pub subcommands: &'static [Command],
    /// What each does, and its shell code.
    pub examples: &'static [(&'static str, &'static str)],
    pub variables: &'static [&'static [(&'static str, &'static str)]],
}

impl Command {
    pub const fn new(
        id: CommandId,
        name: &'static str,
        operands: &'static str,
        summary: &'static str,
    ) -> Self {
        Self {
            id,
            name,
            operands,
            summary,
            description: &[],
            flags: &[],
            subcommands: &[],
            examples: &[],
            variables: &[],
        }
    }

    pub const fn with(self, flags: &'static [&'static [Flag]]) -> Self {
        Self { flags, ..self }
    }

    pub fn own_flags(&self) -> impl Iterator<Item = &'static Flag> + use<> {
        self.flags.iter().copied().flatten()
    }

    pub fn operand_count(&self) -> std::ops::RangeInclusive<usize> {
        let words = || self.operands.split_whitespace();
        let least = words().filter(|word| !word.starts_with('[')).count();
        least..=if self.operands.contains("...") { usize::MAX } else { words().count() }
    }

    pub fn operand_hint(&self) -> Hint {
        hint_for(self.operands)
    }
}

/// A command with the commands above it, such as `harnery pace ls`.
#[derive(Clone)]
pub struct Route(Vec<&'static Command>);

impl Route {
    pub fn to(root: &'static Command) -> Self {
        Self(vec![root])
    }

    pub fn then(&self, subcommand: &'static Command) -> Self {
        Self(self.0.iter().copied().chain([subcommand]).collect())
    }

    pub fn command(&self) -> &'static Command {
        self.0[self.0.len() - 1]
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.0.iter().map(|command| command.name).collect()
    }

    pub fn name(&self) -> String {
        self.names().join(" ").trim().into()
    }

    /// The command's own flags, then those that it inherits.
    pub fn flags(&self) -> impl Iterator<Item = &'static Flag> {
        self.0.iter().rev().flat_map(|command| command.own_flags())
    }

    pub fn synopsis(&self) -> String {
        format!("{} [OPTIONS] {}", self.name(), self.command().operands).trim_end().into()
    }

    pub fn children(&self) -> impl Iterator<Item = Self> {
        self.command().subcommands.iter().map(|subcommand| self.then(subcommand))
    }

    /// This route and every route below it.
    pub fn descendants(&self) -> Vec<Self> {
        let below = self.children().flat_map(|child| child.descendants());
        [self.clone()].into_iter().chain(below).collect()
    }
}
