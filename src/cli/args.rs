//! Reads a command line against the table.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use lexopt::{Arg, Parser};

use super::curl_only;
use super::flags::{HELP, JSON_BODY, VERSION};
use super::id::CommandId;
use super::table::{Command, Flag, Route};
use crate::failure::Failure;
use crate::text::{address, excerpt};

#[derive(Clone)]
pub struct Args {
    pub route: Route,
    /// In the order given. A flag without a value has an empty one.
    flags: Vec<(&'static Flag, OsString)>,
    operands: Vec<OsString>,
    /// For each operand, how many flags came before it.
    operand_places: Vec<usize>,
}

impl Args {
    pub fn parse(
        root: &'static Command,
        words: impl IntoIterator<Item = OsString>,
    ) -> Result<Self> {
        let mut args = Self {
            route: Route::to(root),
            flags: Vec::new(),
            operands: Vec::new(),
            operand_places: Vec::new(),
        };
        args.read(Parser::from_args(words)).and_then(|()| args.check()).map_err(Failure::usage)?;
        Ok(args)
    }

    fn read(&mut self, mut parser: Parser) -> Result<()> {
        // As in curl, `-d=x` has the value `=x`.
        parser.set_short_equals(false);
        loop {
            if let Some(text) = parser
                .try_raw_args()
                .and_then(|mut raw| raw.next_if(|word| self.is_free_text(word)))
            {
                self.push_operand(text);
                continue;
            }
            let spelling = match parser.next()? {
                None => return Ok(()),
                Some(Arg::Value(word)) => {
                    self.take_word(word)?;
                    continue;
                }
                Some(Arg::Short(short)) => format!("-{short}"),
                Some(Arg::Long(long)) => format!("--{long}"),
            };
            if spelling == "--json" && self.is_fetch() {
                let body = parser.try_raw_args().and_then(|mut raw| raw.next_if(is_json_body));
                if let Some(body) = body {
                    self.flags.push((&JSON_BODY, body));
                    continue;
                }
            }
            let flag = self.find(&spelling).ok_or_else(|| self.unknown_flag(&spelling))?;
            let value = flag.value.map(|_| parser.value()).transpose()?;
            self.flags.push((flag, value.unwrap_or_default()));
        }
    }

    fn push_operand(&mut self, word: OsString) {
        self.operands.push(word);
        self.operand_places.push(self.flags.len());
    }

    fn is_fetch(&self) -> bool {
        self.route.command().id == CommandId::Fetch
    }

    /// A value to type or a script may start with a dash.
    fn is_free_text(&self, word: &OsStr) -> bool {
        let expected = self.route.command().operands.split(' ').nth(self.operands.len());
        let spelling = word.to_str().and_then(|word| word.split('=').next()).unwrap_or_default();
        matches!(expected, Some("VALUE" | "JS")) && word != "--" && self.find(spelling).is_none()
    }

    fn find(&self, spelling: &str) -> Option<&'static Flag> {
        self.route.flags().find(|flag| match spelling.strip_prefix("--") {
            Some(long) => flag.long == long,
            None => flag.short.is_some_and(|short| spelling.chars().eq(['-', short])),
        })
    }

    fn take_word(&mut self, word: OsString) -> Result<()> {
        let subcommands = self.route.command().subcommands;
        if subcommands.is_empty() {
            self.push_operand(word);
        } else if word == "help" {
            self.flags.push((&HELP, OsString::new()));
        } else if let Some(subcommand) = subcommands.iter().find(|command| word == command.name) {
            self.route = self.route.then(subcommand);
        } else {
            let word = word.to_string_lossy();
            let advice = self.advice(&word, subcommands.iter().map(|command| command.name.into()));
            // In a batch, a stray word may be the tail of a password that held a semicolon.
            if self.route.name().is_empty() && !advice.contains("did you mean") {
                bail!("unknown command; a script or a value that holds a ';' needs quotes");
            }
            bail!("unknown command '{}'; {advice}", address::brief_text(&word));
        }
        Ok(())
    }

    fn unknown_flag(&self, spelling: &str) -> anyhow::Error {
        if let Some(nearest) = curl_only::nearest(spelling).filter(|_| self.is_fetch()) {
            return anyhow!("curl's {} is not supported; {nearest}", excerpt(spelling));
        }
        let longs = self.route.flags().map(|flag| format!("--{}", flag.long));
        anyhow!("unknown flag '{}'; {}", excerpt(spelling), self.advice(spelling, longs))
    }

    fn advice(&self, typed: &str, known: impl Iterator<Item = String>) -> String {
        let typed = excerpt(typed);
        let bare = typed.trim_start_matches('-');
        let distance = |name: &String| match name.trim_start_matches('-') {
            name if bare.len() > 2 && name.starts_with(bare) => 1,
            name => strsim::damerau_levenshtein(bare, name),
        };
        let close =
            |name: &String| bare.len() > 1 && distance(name) <= bare.len().div_ceil(3).min(3);
        match known.filter(close).min_by_key(distance) {
            Some(name) => format!("did you mean '{name}'?"),
            None if self.route.names()[0].is_empty() => "see 'harnery session --help'".into(),
            None => format!("see '{} --help'", self.route.name()),
        }
    }

    fn check(&self) -> Result<()> {
        let command = self.route.command();
        let (count, allowed) = (self.operands.len(), command.operand_count());
        if self.has(&HELP) || self.has(&VERSION) || allowed.contains(&count) {
            return Ok(());
        }
        if !command.subcommands.is_empty() {
            let names: Vec<_> = command.subcommands.iter().map(|command| command.name).collect();
            bail!("{} needs one of: {}", self.route.name(), names.join(", "));
        }
        let problem = if count < *allowed.start() { "too few" } else { "too many" };
        bail!("{problem} operands; usage: {}", self.route.synopsis())
    }

    pub fn has(&self, flag: &Flag) -> bool {
        self.last(flag).is_some()
    }

    /// Every flag that was given, in order.
    pub fn given(&self) -> impl Iterator<Item = (&'static Flag, &OsStr)> {
        self.flags.iter().map(|(flag, value)| (*flag, value.as_os_str()))
    }

    pub fn all(&self, wanted: &Flag) -> impl Iterator<Item = &OsStr> {
        self.given().filter(|(flag, _)| flag.long == wanted.long).map(|(_, value)| value)
    }

    pub fn last(&self, flag: &Flag) -> Option<&OsStr> {
        self.all(flag).last()
    }

    pub fn path(&self, flag: &Flag) -> Option<PathBuf> {
        self.last(flag).map(PathBuf::from)
    }

    /// Each value of the flag, read by `parse`. A bad one is a usage error that names the flag.
    pub fn parse_all<T>(&self, flag: &Flag, parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let read = |value| parse(utf8(value)?);
        self.all(flag).map(|value| flag.named_in(read(value))).collect()
    }

    pub fn parse_last<T>(
        &self,
        flag: &Flag,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.parse_all(flag, parse)?.pop())
    }

    pub fn text(&self, flag: &Flag) -> Result<Option<String>> {
        self.parse_last(flag, |text| Ok(text.to_owned()))
    }

    pub fn operand_path(&self) -> PathBuf {
        self.operands.first().map(PathBuf::from).unwrap_or_default()
    }

    pub fn parse_operands<T>(&self, parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let read = |operand: &OsString| parse(utf8(operand)?);
        Ok(self.operands.iter().map(read).collect::<Result<_>>().map_err(Failure::usage)?)
    }

    /// The operands and the values of a flag that stands for one, in the order given.
    pub fn parse_operands_and<T>(
        &self,
        flag: &Flag,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Vec<T>> {
        let flag_places = (0..).zip(self.given()).filter(|(_, (it, _))| it.long == flag.long);
        let mut all: Vec<_> =
            self.operand_places.iter().copied().zip(self.parse_operands(&parse)?).collect();
        all.extend(flag_places.map(|(place, _)| place).zip(self.parse_all(flag, &parse)?));
        all.sort_by_key(|(place, _)| *place);
        Ok(all.into_iter().map(|(_, value)| value).collect())
    }

    /// The operand of a command that takes exactly one.
    pub fn parse_operand<T>(&self, parse: impl Fn(&str) -> Result<T>) -> Result<T> {
        self.parse_operands(parse)?.pop().context("an operand is missing")
    }
}

impl Flag {
    /// Makes an error a usage error that names this flag.
    pub fn named_in<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| Failure::usage(error.context(format!("--{}", self.long))).into())
    }
}

fn utf8(word: &OsStr) -> Result<&str> {
    word.to_str().context("it is not UTF-8")
}

/// Whether the word after `--json` makes it curl's flag. `[::1]/` is a URL.
fn is_json_body(word: &OsStr) -> bool {
    let text = word.to_string_lossy();
    let bracketed = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    text.trim_start().starts_with(['@', '{', '['])
        && bracketed.is_none_or(|(host, _)| host.parse::<std::net::Ipv6Addr>().is_err())
}
