//! `harnery generate`.

use anyhow::Result;

use crate::cli::{Args, completions, flags, man};
use crate::output::{self, AtomicFile, Console};

const SKILL: &str = include_str!("skill.md");

pub fn run(args: &Args, console: &Console) -> Result<()> {
    if args.has(&flags::SKILL) {
        return write(args, [("harnery/SKILL.md".into(), SKILL.into())]);
    }
    let pages = man::pages().into_iter().map(|(name, roff)| (format!("man/man1/{name}"), roff));
    let scripts = [
        ("bash-completion/completions/harnery".into(), completions::bash()),
        ("zsh/site-functions/_harnery".into(), completions::zsh()),
        ("fish/vendor_completions.d/harnery.fish".into(), completions::fish()),
    ];
    write(args, pages.chain(scripts))?;
    let pages = args.operand_path().join("man");
    console
        .note(&format!("if `man harnery` finds nothing, export MANPATH=\"{}:\"", pages.display()));
    Ok(())
}

/// Saves each file under the operand, and prints where.
fn write(args: &Args, files: impl IntoIterator<Item = (String, String)>) -> Result<()> {
    let mut written = String::new();
    for (name, contents) in files {
        let path = args.operand_path().join(name);
        AtomicFile::prepare_folder(&path)?;
        written += &(AtomicFile::save(&path, contents.as_bytes())? + "\n");
    }
    output::print(written)
}
