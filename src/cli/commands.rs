//! Every command, with the words of its manual.

use super::environment::*;
use super::flags::*;
use super::id::CommandId::*;
use super::table::Command;
use super::{fetch_command, verbs};

pub const HARNERY: Command = Command {
    description: &[
        "Every page load, from every command and every process of the user, passes one gate. \
         Loads of a site take turns, first come first served, a random 3 to 9 seconds apart. A \
         site is a registrable domain. Local and private hosts are exempt.",
        "When a response asks for a pause, by Retry-After, a spent quota, a 429 or a 503, every \
         request to that origin waits until it ends. A pause longer than --max-wait makes each \
         command exit 75 at once, with nothing sent. After a block, the origin also gets a longer \
         gap, which halves every 30 minutes.",
        "A site that keeps refusing, with blocks, 401 or 403, or redirects to its sign-in page, \
         is paused for twice as long each time, up to 4 hours. A budget in the settings file, such \
         as 200/1d, caps a site's loads from every process.",
        "Results go to standard output and all else to standard error. A TIME is 500ms, 30s, 10m \
         or 2h, and a bare number is seconds. A URL without a scheme is https, or http for a local \
         host.",
    ],
    flags: &[&[QUIET, HELP, VERSION]],
    subcommands: &[FETCH, BROWSE, SESSION, PACE, COOKIES, MCP, GENERATE],
    examples: &[
        ("Fetch a page", "harnery fetch example.com"),
        ("Read it after its scripts have run", "harnery browse example.com"),
        ("See who is waiting, and why", "harnery pace ls"),
    ],
    variables: &[
        PACE_VARIABLES,
        PROXY_VARIABLES,
        TLS_VARIABLES,
        BROWSER_VARIABLES,
        SESSION_VARIABLES,
        HOME_VARIABLES,
    ],
    ..Command::new(
        Group,
        "harnery",
        "COMMAND",
        "Read the web at a human pace, through one shared gate",
    )
};

const FETCH: Command = Command {
    variables: &[
        PACE_VARIABLES,
        PROXY_VARIABLES,
        TLS_VARIABLES,
        fetch_command::VARIABLES,
        HOME_VARIABLES,
    ],
    ..fetch_command::FETCH
};

const BROWSE: Command = Command {
    description: &[
        "Loads one page in Chromium, on a throw-away profile filled from the cookie jar, and \
         prints its visible text. Cookie changes go back into the jar.",
        "--batch runs the verbs of harnery-session(1) after the load, and stops at the first that \
         fails. Put quotes round an operand that holds a space or a semicolon. Refs such as @e3 \
         are the ones that --snapshot prints for the same page.",
        "--login opens a window for a person, who needs no gap and is held only by the pauses \
         that a server stated, and by budgets. Closing it ends the site's run of refusals and challenges.",
    ],
    flags: &[
        VIEWS,
        &[SCREENSHOT, FULL_PAGE, EVAL, JSON, WAIT_FOR, BATCH, LOGIN],
        BROWSER,
        PACING,
        &[VERB_TIMEOUT],
        CONNECTION,
    ],
    examples: &[
        ("Read a page", "harnery browse example.com"),
        ("Follow its first link", "harnery browse example.com --batch 'click @e1; text'"),
        ("Sign in by hand, once", "harnery browse --login example.com/login"),
    ],
    variables: &[PACE_VARIABLES, PROXY_VARIABLES, BROWSER_VARIABLES, HOME_VARIABLES],
    ..Command::new(Browse, "browse", "URL", "Read one page in Chromium")
};

const SESSION: Command = Command {
    description: &[
        "The first open starts Chromium in the background, behind a Unix socket that only its \
         owner can reach. The session keeps the browser options of that open. It ends with close, \
         or after an idle hour unless it is headed. Pacing settings belong to each verb.",
        "A TARGET is a CSS selector, or a ref from snapshot such as @e3. A ref lasts as long as \
         its element. An ambiguous or stale TARGET is an error.",
        "Every top-level load takes a turn, whether a verb, a link, a form, a script or a popup \
         started it, and so does every action that reaches its site. A verb returns when the page \
         has its content. If the load, or one of the page's own calls, is blocked, the verb exits \
         75. Ctrl-C cancels whatever is waiting, for good, and the session lives on.",
    ],
    flags: &[&[NAME, JSON], PACING, &[VERB_TIMEOUT]],
    subcommands: verbs::OF_A_SESSION,
    examples: &[
        (
            "Sign in",
            "harnery session open example.com/login --snapshot -i\n\
             harnery session fill @e1 ada\n\
             harnery session fill @e2 - < password.txt\n\
             harnery session click @e3",
        ),
        (
            "Read a page, and sit out any pause of up to ten minutes",
            "harnery session goto example.com/inbox --text --max-wait 10m",
        ),
        (
            "Finish, and go on without a browser",
            "harnery session close\nharnery fetch example.com/inbox",
        ),
    ],
    variables: &[
        PACE_VARIABLES,
        PROXY_VARIABLES,
        BROWSER_VARIABLES,
        SESSION_VARIABLES,
        HOME_VARIABLES,
    ],
    ..Command::new(Group, "session", "VERB", "Drive a Chromium that stays open between commands")
};

const PACE: Command = Command {
    description: &[
        "ls changes nothing. forget drops the gap and the rules of a site with all its origins, \
         or, given a URL, the gap and that origin's rule. Waiters notice within a second or two, \
         and keep their order. It lifts no budget.",
        "wait takes a turn and returns, so that another tool can load the URL. It can't see that \
         tool's response, so the gap runs from its return. It uses the network only for robots.txt.",
        "log lists each load that was sent, with its time, status, wait, command, method and URL, \
         and ends with counts for each site. It holds no query or credential.",
    ],
    flags: &[&[JSON]],
    subcommands: &[
        Command::new(
            PaceLs,
            "ls",
            "",
            "List sites and origins with their turns, pauses and budgets",
        )
        .with(&[&[SITES]]),
        Command::new(PaceLog, "log", "[SITE]", "List what was sent in the last week")
            .with(&[&[SINCE]]),
        Command::new(PaceForget, "forget", "[SITE|URL...]", "Drop a site's gap and rules")
            .with(&[&[ALL]]),
        Command::new(PaceWait, "wait", "URL", "Take a turn, for another tool")
            .with(&[PACING, &[TIMEOUT, RESOLVE, PROXY, USER_AGENT, INSECURE]]),
    ],
    examples: &[
        ("Gate curl", "harnery pace wait example.com && curl https://example.com"),
        ("See what the gate knows", "harnery pace ls"),
        ("See what a site was sent today", "harnery pace log example.com --since 24h"),
        ("Start afresh with a site", "harnery pace forget example.com"),
    ],
    variables: &[PACE_VARIABLES, HOME_VARIABLES],
    ..Command::new(Group, "pace", "COMMAND", "See and clear what the gate knows; gate another tool")
};

const COOKIES: Command = Command {
    description: &[
        "One jar serves fetch, browse and session, session cookies included. import reads \
         Playwright's storage state, Netscape cookies.txt and the JSON of browser extensions. It \
         takes every good cookie, names each bad one, and exits 1 if there was any.",
    ],
    flags: &[&[COOKIE_JAR, JSON]],
    subcommands: &[
        Command::new(CookiesLs, "ls", "[SITE]", "List cookies, without their values"),
        Command::new(
            CookiesImport,
            "import",
            "FILE",
            "Add the cookies of a file; - reads standard input",
        ),
        Command::new(CookiesExport, "export", "", "Write the jar to standard output")
            .with(&[&[NETSCAPE]]),
        Command::new(CookiesClear, "clear", "[SITE...]", "Delete a site's cookies").with(&[&[ALL]]),
    ],
    examples: &[
        (
            "Lend the jar to curl",
            "(umask 077; harnery cookies export --netscape > cookies.txt)\ncurl -b cookies.txt https://example.com",
        ),
        ("Take in a browser's cookies", "harnery cookies import cookies.txt"),
        ("Sign out of a site", "harnery cookies clear example.com"),
    ],
    variables: &[HOME_VARIABLES],
    ..Command::new(Group, "cookies", "COMMAND", "List, import, export and clear the cookie jar")
};

const MCP: Command = Command {
    description: &[
        "A Model Context Protocol server on standard input and output, for an agent's client to \
         start. Its tools are read, browser and pace. None can skip a gap, change a setting or \
         move a rule. A call returns within 50 seconds, with retry_at if its turn is further off.",
        "It runs outside the agent's sandbox, so it loads only http and https, refuses local and \
         private hosts, and reads and writes no file for the agent. That covers redirects and a \
         page's own requests. A site in --allow includes the hosts under it.",
    ],
    flags: &[&[ALLOW, FILE_FOLDER], BROWSER, PACING, &[VERB_TIMEOUT], CONNECTION],
    examples: &[
        ("Add it to Claude Code", "claude mcp add -s user harnery -- harnery mcp"),
        (
            "Keep an agent to one site, with a folder for its files",
            "harnery mcp --allow example.com --files ~/Downloads",
        ),
    ],
    variables: &[PACE_VARIABLES, PROXY_VARIABLES, TLS_VARIABLES, BROWSER_VARIABLES, HOME_VARIABLES],
    ..Command::new(Mcp, "mcp", "", "Serve the gate to an agent, as tools")
};

const GENERATE: Command = Command {
    description: &["Writes the man pages to DIR/man/man1, and completions to \
         DIR/bash-completion/completions, DIR/zsh/site-functions and \
         DIR/fish/vendor_completions.d. bash and fish look under ~/.local/share by themselves. \
         zsh needs its folder added to fpath, and man may need DIR/man added to MANPATH."],
    flags: &[&[SKILL]],
    examples: &[
        ("Install them for this user", "harnery generate ~/.local/share"),
        ("Teach an agent the commands", "harnery generate --skill ~/.claude/skills"),
    ],
    variables: &[HOME_VARIABLES],
    ..Command::new(Generate, "generate", "DIR", "Write man pages and shell completions, or a skill")
};

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::cli::table::Route;

    #[test]
    fn no_spelling_means_two_things() {
        for route in Route::to(&HARNERY).descendants() {
            let shorts = route.flags().filter_map(|flag| flag.short).map(String::from);
            let mut seen = HashSet::new();
            for spelling in route.flags().map(|flag| flag.long.to_owned()).chain(shorts) {
                assert!(seen.insert(spelling.clone()), "{spelling} twice in {}", route.name());
            }
        }
    }

    #[test]
    fn every_help_fits_80_columns() {
        for route in Route::to(&HARNERY).descendants() {
            for line in crate::cli::help::of(&route).lines() {
                assert!(line.len() <= 80, "{line}");
            }
        }
    }
}
