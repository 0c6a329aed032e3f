//! Runs each line of like_curl.txt through real curl and through `fetch`, and compares the requests,
//! the output and the files. What is evened out here is listed in docs/fetch.md.

use std::collections::BTreeMap;

use crate::support::*;

const TEXT: &str = "0123456789 some text\n";

fn answer(request: &Arrival) -> Reply {
    let text = |body: &str| Reply::ok(body).header("Content-Type", "text/plain");
    let offers_gzip = request.header("accept-encoding").is_some_and(|it| it.contains("gzip"));
    match (request.path.split('?').next().unwrap(), request.header("range")) {
        ("/moved", _) => Reply::redirect(302, "/text"),
        ("/307", _) => Reply::redirect(307, "/text"),
        ("/loop", _) => Reply::redirect(302, "/loop"),
        ("/away", _) => Reply::redirect(302, &request.url_on("example.org", "/text")),
        ("/404", _) => Reply::status(404).body("gone"),
        ("/silent", _) => text("").after(PATIENCE),
        ("/hang-up", _) => Reply::hang_up(),
        ("/flaky", _) if request.index == 0 => Reply::status(502).body("bad gateway"),
        ("/late", _) if request.index == 0 => Reply::status(404),
        ("/packed", _) if offers_gzip => Reply::ok(gzip(TEXT)).header("Content-Encoding", "gzip"),
        ("/packed", Some("bytes=0-3")) => Reply::part(TEXT, 0..4),
        ("/packed", Some(_)) => Reply::part(TEXT, 4..TEXT.len()),
        ("/kit.tar.gz", _) => Reply::ok(gzip(TEXT)).header("Content-Encoding", "gzip"),
        ("/attachment", _) => {
            text("a,b").header("Content-Disposition", "attachment; filename=\"../report.csv\"")
        }
        ("/dated", _) => text(TEXT).header("Last-Modified", "Wed, 01 Jan 2020 00:00:00 GMT"),
        ("/login", _) => Reply::status(200).cookie("sid=1; HttpOnly; Path=/"),
        ("/other", _) => text("other"),
        _ => text(TEXT),
    }
}

#[derive(Debug, PartialEq)]
struct Outcome {
    requests: Vec<String>,
    stdout: String,
    files: BTreeMap<String, String>,
}

fn outcome(program: &str, line: &str) -> Result<Outcome, String> {
    let server = Server::new(answer);
    let user = User::of(&server);
    let samples = [
        ("body.json", "{\r\n \"a\": 1\n}\n"),
        ("notes.txt", "one two\n"),
        ("logo.png", "\u{1}PNG\0\r\n"),
        ("headers.in", "X-One: 1\nX-TWO: 2\n"),
        ("format.in", " %{http_code}\n %{size_upload}\\n\n"),
        (".netrc", "machine example.com\n login ada\n password secret\n"),
    ];
    samples.iter().for_each(|(name, text)| user.write(&format!("work/{name}"), text));
    let pins = user.pins().join("' '");
    let script = format!("curl() {{ command {program} '{pins}' \"$@\"; }}\n{line}");
    let mut shell = user.program("bash");
    shell.args(["-c", &script]).current_dir(user.path("work")).env("HOME", user.path("work"));
    let ran = shell.env("U", server.url("")).env("CLOSED", free_port().to_string()).run();
    if ran.code != 0 {
        return Err(format!("{program} exited {}: {}", ran.code, ran.stderr));
    }
    let portless = |text: String| text.replace(&format!(":{}", server.port), "");
    let file = |path: &std::path::PathBuf| {
        let name = path.strip_prefix(user.folder()).unwrap().display().to_string();
        let text = std::fs::read(path).unwrap().escape_ascii().to_string();
        // A cookie file's comments name its writer.
        let lines = text.split("\\n").filter(|line| !line.is_empty() && !line.starts_with("# "));
        let text = if name.ends_with("jar.txt") { lines.collect() } else { text.clone() };
        (name, text)
    };
    Ok(Outcome {
        requests: server.arrivals().iter().map(described).map(portless).collect(),
        stdout: portless(ran.stdout()),
        files: files_under(&user.path("work")).iter().map(file).collect(),
    })
}

fn described(request: &Arrival) -> String {
    let differs_on_purpose = |line: &&String| {
        let starts = ["User-Agent: curl/", "User-Agent: harnery/", "Accept-Encoding:", "Expect:"];
        starts.iter().any(|start| line.starts_with(start))
    };
    let mut lines: Vec<_> = request.lines.iter().filter(|it| !differs_on_purpose(it)).collect();
    lines.sort();
    // Older curls write the escapes that they make in lower case.
    let escapes = request.path.split('%').skip(1).map(|it| it[..2].to_uppercase() + &it[2..]);
    let start = request.path.split('%').take(1).map(String::from);
    let (path, body) =
        (start.chain(escapes).collect::<Vec<_>>().join("%"), request.body.escape_ascii());
    let text = format!("{} {path} {lines:?} {body}", request.method);
    match request.header("content-type").and_then(|kind| kind.split_once("boundary=")) {
        // The boundary is random, and its length is part of the body's.
        Some((_, boundary)) => text
            .replace(boundary, "BOUNDARY")
            .replace(&format!("Content-Length: {}", request.body.len()), "Content-Length"),
        None => text,
    }
}

#[test]
fn everyday_lines_do_what_curl_does() {
    let lines = include_str!("like_curl.txt").lines();
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    assert!(lines.len() >= 60);
    let difference = |line: &&str| {
        let [theirs, ours] = ["curl", "harnery fetch"].map(|program| outcome(program, line));
        let is_same = theirs.is_ok() && theirs == ours;
        (!is_same).then(|| format!("{line}\n   curl: {theirs:?}\nharnery: {ours:?}\n"))
    };
    let differences: Vec<_> = lines.iter().filter_map(difference).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn every_other_flag_of_curls_is_refused_by_name() {
    let user = User::of_ports(&[]);
    let ours = user.harnery(&["fetch", "--help"]).run().ok();
    let ours: Vec<_> = ours.split([' ', ',', '\n']).collect();
    let help = user.program("curl").args(["--help", "all"]).run().ok();
    let spellings = help.lines().flat_map(|line| {
        line.split([' ', ',']).filter(|it| !it.is_empty()).take_while(|it| it.starts_with('-'))
    });
    let lacking: Vec<_> = spellings.filter(|flag| !ours.contains(flag)).collect();
    assert!(lacking.len() > 100);
    for flag in lacking {
        user.fetch(&[flag]).run().exits(2).says(&format!("curl's {flag} is not supported; "));
    }
}
