//! The commands in a sandbox like an agent's.

use crate::support::*;

const ADVICE: &str = "`harnery mcp`";

/// A seccomp program that fails `socket(AF_UNIX, ...)` with EPERM.
fn without_unix_sockets() -> Vec<u8> {
    let (load, jump_if_equal, answer) = (0x20u16, 0x15, 0x06);
    let socket = if cfg!(target_arch = "x86_64") { 41u32 } else { 198 };
    let program = [
        (load, 0u8, 0),
        (jump_if_equal, 3, socket),
        (load, 0, 16),
        (jump_if_equal, 1, 1),
        (answer, 0, 0x5_0001),
        (answer, 0, 0x7fff_0000),
    ];
    let bytes = |(code, else_skip, value): (u16, u8, u32)| {
        [&code.to_ne_bytes()[..], &[0, else_skip], &value.to_ne_bytes()].concat()
    };
    program.into_iter().flat_map(bytes).collect()
}

#[test]
fn a_command_in_a_sandbox_points_to_the_tool_server() {
    let server = Server::new(|request| match request.path.as_str() {
        "/?cookie" => Reply::page("shown").header("Set-Cookie", "a=1"),
        _ => Reply::status(if request.index == 0 { 404 } else { 200 }).html().body("page"),
    });
    let (user, url) = (User::of(&server), server.url("/"));
    assert!(!user.fetch(&[&url]).run().exits(22).stderr.contains(ADVICE));

    let sandboxed_at = |url: &str, limits: &[&str], words: &[&str]| {
        let mut command = user.program("bwrap");
        command.args(["--dev-bind", "/", "/"]).args(limits).arg("harnery").args(words);
        command.args(user.pins()).arg(url).input(without_unix_sockets()).run()
    };
    let sandboxed = |limits: &[&str], words: &[&str]| sandboxed_at(&url, limits, words);
    let state = user.path("state").display().to_string();
    let read_only = ["--ro-bind", &state, &state];
    for words in [&["fetch", "-q"][..], &["browse"], &["pace", "wait"]] {
        sandboxed(&read_only, words).exits(0).says(ADVICE);
    }
    let unsaved = sandboxed_at(&server.url("/?cookie"), &read_only, &["browse"]);
    assert_eq!(unsaved.exits(1).says(ADVICE).stdout(), "shown\n");
    sandboxed(&read_only, &["session", "open"]).exits(1).says(ADVICE);
    for words in [&["browse"][..], &["session", "open"]] {
        sandboxed(&["--seccomp", "0"], words)
            .exits(1)
            .says("Unix sockets are blocked")
            .says(ADVICE);
    }
}
