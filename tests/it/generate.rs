//! The man pages, the completions and the list of promises are in step with the code.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

#[test]
fn the_committed_files_are_what_generate_writes() {
    let user = User::of_ports(&[]);
    user.harnery(&["generate", "share"]).run().ok();
    let by_name = |files: Vec<PathBuf>| -> std::collections::BTreeMap<_, _> {
        files
            .iter()
            .map(|file| (file.file_name().unwrap().to_owned(), fs::read(file).unwrap()))
            .collect()
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let committed =
        [files_under(&root.join("man")), files_under(&root.join("completions"))].concat();
    assert!(
        by_name(committed) == by_name(files_under(&user.path("share"))),
        "run scripts/regenerate"
    );
}

#[test]
fn bash_completes_commands_flags_and_known_sites() {
    let user = User::of_ports(&[]);
    user.harnery(&["generate", "share"]).run().ok();
    user.harnery(&["pace", "wait", "www.example.com"]).run().ok();
    let script = "source share/bash-completion/completions/harnery
        COMP_WORDS=(harnery \"$@\") COMP_CWORD=$#; _harnery; echo \"${COMPREPLY[*]}\"";
    let complete =
        |words: &[&str]| user.program("bash").args(["-c", script, "-"]).args(words).run().ok();
    assert_eq!(complete(&["pa"]), "pace\n");
    assert_eq!(complete(&["fetch", "--no-pa"]), "--no-pace\n");
    assert_eq!(complete(&["fetch", "--output-dir", "sh"]), "share\n");
    assert_eq!(complete(&["pace", "forget", ""]), "example.com\n");
}

#[test]
fn every_test_that_a_promise_names_exists() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let sources = [files_under(&root.join("tests/it")), files_under(&root.join("src"))].concat();
    let code: String = sources.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let promises = fs::read_to_string(root.join("docs/promises.md")).unwrap();
    let quoted = promises.split('`').skip(1).step_by(2);
    let names: Vec<_> = quoted.filter(|words| words.matches('_').count() > 2).collect();
    let missing: Vec<_> = names.iter().filter(|it| !code.contains(&format!("fn {it}("))).collect();
    assert!(names.len() > 50 && missing.is_empty(), "{missing:?}");
}
