//! What the tools of `harnery mcp` give an agent.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::*;

#[test]
fn read_gives_the_rest_of_a_page_without_loading_it_again() {
    let paragraphs: String = (0..3000).map(|n| format!("<p>Paragraph número {n}</p>")).collect();
    let server = Server::new(move |_| {
        Reply::page(format!("<nav>Menu</nav><main>{paragraphs}</main>"))
            .header("Cache-Control", "no-store")
    });
    let (user, url) = (User::of(&server), server.url("/long"));
    let whole = user.fetch(&["--main", &url]).run().ok();
    let mut agent = Agent::of(&user, &[]);
    for browser in [false, true] {
        let loads = server.arrivals().len();
        let mut answer = agent.call("read", json!({"url": url, "main": true, "browser": browser}));
        let mut parts = vec![answer.blocks()[0].to_owned()];
        while let Some((_, offset)) = answer.ok().split_once("next_offset: ") {
            answer =
                agent.call("read", json!({"url": url, "offset": offset.parse::<u64>().unwrap()}));
            parts.push(answer.blocks()[0].into());
        }
        assert!(parts.len() > 2 && parts.iter().all(|part| part.chars().count() <= 20_000));
        assert_eq!(parts.concat().trim_end(), whole.trim_end());
        assert_eq!(server.arrivals().len(), loads + 1);
    }
    let start = agent.call("read", json!({"url": url, "max_chars": 10.0})).ok();
    assert!(start.starts_with("Menu") && server.arrivals().len() == 4, "{start}");
}

#[test]
fn read_tells_an_error_page_and_a_sign_in_form_from_the_page() {
    let server = Server::new(|arrival| match arrival.path.as_str() {
        "/inbox" => Reply::redirect(302, "/login"),
        "/login" => Reply::page("Password"),
        _ => Reply::status(404).html().body("No such page"),
    });
    let user = User::of(&server);
    let mut agent = Agent::of(&user, &[]);
    for browser in [false, true] {
        let mut read =
            |path| agent.call("read", json!({"url": server.url(path), "browser": browser}));
        assert!(read("/gone").fails("HTTP 404").contains("No such page"));
        read("/inbox").fails("signed out");
    }
}

#[test]
fn the_browser_lasts_between_calls_and_shares_its_sign_in_with_read() {
    let server = Server::new(|arrival| match arrival.path.as_str() {
        "/" => Reply::page("<form action=/in><input name=who aria-label=Who><button>Go</button>"),
        "/me" => Reply::page(arrival.header("cookie").unwrap_or("nobody")),
        _ => Reply::page("<title>In</title>Welcome").cookie("who=ada"),
    });
    let user = User::of(&server);
    let mut agent = Agent::of(&user, &[]);
    assert!(agent.steps(&format!("goto {}; snapshot -i", server.url("/"))).ok().contains("@e2"));
    // Standard input is the protocol's, so a dash is only a dash.
    let ids =
        ["fill @e1 -", "click @e2", "text"].map(|it| agent.begin("browser", json!({"steps": it})));
    assert_eq!(agent.answer(ids[2]).ok().trim(), "Welcome");
    assert_eq!(server.last().path, "/in?who=-");

    for browser in [false, true] {
        let answer = agent.call("read", json!({"url": server.url("/me"), "browser": browser}));
        assert!(answer.ok().contains("who=ada"));
    }
    assert_eq!(agent.steps("tabs").ok().lines().count(), 1);
    let pictures = agent.steps("screenshot; screenshot shot.jpg");
    assert!(pictures.ok().contains("no file was written") && !user.path("shot.jpg").exists());
    for (picture, kind, start) in [(0, "image/png", "iVBOR"), (1, "image/jpeg", "/9j/")] {
        let picture = &pictures.0["content"][picture];
        assert!(
            picture["mimeType"] == kind && picture["data"].as_str().unwrap().starts_with(start)
        );
    }
    assert!(agent.steps("text; click #none; reload").fails("step 2 of 3").starts_with("Welcome"));
    assert!(agent.steps("eval 'x'.repeat(1e6)").ok().len() < 21_000);
}

#[test]
fn a_crashed_browser_is_started_again() {
    let server = Server::new(|_| Reply::page("Here"));
    let user = User::of(&server);
    let (mut agent, goto) = (Agent::of(&user, &[]), format!("goto {} --text", server.url("/")));
    agent.steps(&goto).ok();
    for (id, _) in
        user.processes().iter().filter(|(_, words)| words.contains("--remote-debugging-pipe"))
    {
        let _ = kill_process(Pid::from_raw(*id).unwrap(), Signal::KILL);
    }
    eventually("it notices", || agent.steps("tabs").text().contains("goto URL"));
    assert_eq!(agent.steps(&goto).ok().trim(), "Here");
}

#[test]
fn no_chromium_outlives_the_client() {
    let server = Server::new(|_| Reply::page("Here"));
    for signal in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let user = User::of(&server);
        let mut agent = Agent::of(&user, &[]);
        agent.steps(&format!("goto {}", server.url("/"))).ok();
        agent.call("read", json!({"url": server.url("/"), "browser": true})).ok();
        agent.begin("browser", json!({"steps": "wait --text never"}));
        assert!(!user.processes().is_empty());
        agent.leave(signal);
        eventually("nothing is left", || user.processes().is_empty());
    }
}

#[test]
fn the_skill_is_written_and_its_commands_exist() {
    let user = User::of_ports(&[]);
    user.harnery(&["generate", "--skill", "skills"]).run().ok();
    assert_eq!(files_under(&user.path("skills")), [user.path("skills/harnery/SKILL.md")]);
    let skill = user.read("skills/harnery/SKILL.md");
    assert!(skill.starts_with("---\nname: harnery\ndescription: "));
    let commands: Vec<_> = skill.lines().filter(|line| line.starts_with("harnery ")).collect();
    assert!(commands.len() > 5);
    for command in commands {
        let with_help = format!("{} --help", command.split(" #").next().unwrap());
        user.program("sh").args(["-c", &with_help]).run().ok();
    }
}
