//! Bad input gets one line that names the cause, and sends nothing.

use crate::support::*;

#[test]
fn each_mistake_is_named() {
    let server = Server::plain();
    let user = User::of(&server);
    let url = server.url("/");
    for (args, code, cause) in [
        (&["http://a.com:99999/"][..], 2, "invalid port"),
        (&["ftp://a.com/"], 2, "only http and https"),
        (&["http://exa mple.com"], 2, "bad URL"),
        (&["http://a.com/\x1b[2J"], 2, "control character"),
        (&["-H", "no colon"], 2, "--header"),
        (&["-H", "A: b\r\nInjected: c"], 2, "control character"),
        (&["-A", "a\nb"], 2, "--user-agent"),
        (&["-b", "a=b\r\nc"], 2, "--cookie"),
        (&["-X", "GET /"], 2, "--request"),
        (&["--max-wait", "soon"], 2, "--max-wait: 'soon'"),
        (&["--timeout", "-1"], 2, "--timeout"),
        (&["--retry", "many"], 2, "--retry"),
        (&["--jobs", "0"], 2, "--jobs"),
        (&["--resolve", "a.com:80"], 2, "HOST:PORT:ADDR"),
        (&["--timeout"], 2, "missing argument"),
        (&["--json=yes"], 2, "unexpected argument"),
        (&["--no-pase"], 2, "did you mean '--no-pace'?"),
        (&["-o", "a", &url], 2, "--output-dir"),
        (&["http://a.com/page[1-3]"], 2, "patterns"),
        (&["http://a.com/{a,b}"], 2, "patterns"),
        (&["-w", "%{nonsense}"], 2, "'nonsense' is not one of"),
        (&["-F", "a=b;c"], 2, "--form-string"),
        (&["-F", "a=b", "-d", "c"], 2, "different bodies"),
        (&["-F", "a=@absent"], 1, "cannot read absent"),
        (&["-T", "tmp"], 1, "it is a folder"),
        (&["-O"], 2, "no file name"),
        (&["-C", "100", "-o", "a"], 2, "-C takes only"),
        (&["-r", "start"], 2, "--range"),
        (&["-n"], 1, ".netrc"),
        (&["-c", "no/such/folder"], 1, "cannot write"),
        (&["-o", "no/such/folder"], 1, "cannot write no/such/folder"),
        (&["-o", "tmp"], 1, "cannot write tmp"),
        (&["--cookie-jar", "tmp"], 2, "not a plain file"),
        (&["-d", "@absent"], 1, "cannot read absent"),
        (&["--cacert", "/dev/null"], 1, "no certificate"),
    ] {
        let ran = user.fetch(&[&url]).args(args).run().exits(code).says(cause);
        assert!(ran.stderr.lines().count() == 1 && !ran.stderr.contains('\x1b'), "{}", ran.stderr);
    }
    for name in
        ["HARNERY_PACE", "HARNERY_PACE_MIN_MS", "HARNERY_PACE_SITES", "HARNERY_PACE_MAX_WAIT"]
    {
        user.fetch(&[&url, "--no-pace"]).env(name, "bad").run().exits(2).says(name);
    }
    assert!(server.arrivals().is_empty());
}

#[test]
fn a_mistyped_command_gets_a_suggestion() {
    let user = User::of_ports(&[]);
    user.harnery(&["fetc"]).run().exits(2).says("did you mean 'fetch'?");
    user.harnery(&["pace", "froget"]).run().exits(2).says("did you mean 'forget'?");
    user.harnery(&["pace", "forget"]).run().exits(2).says("--all");
    user.harnery(&["pace"]).run().exits(2).says("ls, log, forget, wait");
    assert!(user.harnery(&["pace", "wait", "--help"]).run().ok().contains("--max-wait"));
}

#[test]
fn input_past_its_limit_is_refused_unread() {
    let user = User::of_ports(&[]);
    std::fs::File::create(user.path("huge")).unwrap().set_len(1 << 40).unwrap();
    user.fetch(&["--urls", "huge"]).run().exits(1).says("limit of 256 MiB");
    user.harnery(&["cookies", "import", "huge"]).run().exits(1).says("limit of 256 MiB");
    user.fetch(&[&format!("a.com/{}", "x".repeat(70_000))])
        .run()
        .exits(2)
        .says("longer than 64 KiB");
}
