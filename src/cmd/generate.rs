//! `harnery generate`.

use anyhow::Result;

use crate::cli::{Args, completions, man};
use crate::output::{self, AtomicFile, Console};

pub fn run(args: &Args, console: &Console) -> Result<()> {
    let pages = man::pages().into_iter().map(|(name, roff)| (format!("man/man1/{name}"), roff));
    let scripts = [
        ("bash-completion/completions/harnery".into(), completions::bash()),
        ("zsh/site-functions/_harnery".into(), completions::zsh()),
        ("fish/vendor_completions.d/harnery.fish".into(), completions::fish()),
    ];
    let mut written = String::new();
    for (name, contents) in pages.chain(scripts) {
        let path = args.operand_path().join(name);
        AtomicFile::prepare_folder(&path)?;
        written += &(AtomicFile::save(&path, contents.as_bytes())? + "\n");
    }
    output::print(written)?;
    let pages = args.operand_path().join("man");
    console
        .note(&format!("if `man harnery` finds nothing, export MANPATH=\"{}:\"", pages.display()));
    Ok(())
}
