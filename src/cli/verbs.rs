//! The verbs that `session` and `browse --batch` share.

use super::flags::*;
use super::table::Command;

const ACTION: &[&[super::Flag]] = &[&[CONFIRM]];

/// `ls` and `close` come last, since they are about the session and a batch doesn't have them.
const ALL: &[Command] = &[
    Command::new("open", "URL", "Load a page in a new tab").with(&[VIEWS, BROWSER, CONNECTION]),
    Command::new("goto", "URL", "Load a page in the current tab").with(&[VIEWS]),
    Command::new("reload", "", "Load the page again").with(&[VIEWS]),
    Command::new("back", "", "Go back in the tab's history").with(&[VIEWS]),
    Command::new("forward", "", "Go forward in the tab's history").with(&[VIEWS]),
    Command::new("text", "[TARGET]", "Print the visible text"),
    Command::new("html", "[TARGET]", "Print the DOM after scripts"),
    Command::new("snapshot", "", "Print the accessibility tree, with refs").with(&[&[INTERACTIVE]]),
    Command::new("click", "TARGET", "Click an element").with(ACTION),
    Command::new("fill", "TARGET VALUE", "Replace a field's text; - reads standard input")
        .with(ACTION),
    Command::new("select", "TARGET VALUE", "Choose an option by its value or label").with(ACTION),
    Command::new("press", "KEY", "Press a key, such as Enter or Control+a").with(ACTION),
    Command::new("wait", "TARGET", "Wait until an element is visible"),
    Command::new("eval", "JS", "Print the value of a script; - reads standard input").with(ACTION),
    Command::new("screenshot", "FILE", "Save a PNG, JPEG or WebP picture").with(&[&[FULL_PAGE]]),
    Command::new("tabs", "", "List the tabs"),
    Command::new("tab", "N", "Switch to a tab"),
    Command::new("close-tab", "[N]", "Close the current tab, or tab N"),
    Command::new("ls", "", "List the running sessions"),
    Command::new("close", "", "Save the cookies and end the session"),
];

pub const OF_A_SESSION: &[Command] = ALL;

/// The root against which one step of a batch is parsed.
pub const STEP: Command =
    Command { subcommands: ALL.split_at(ALL.len() - 2).0, ..Command::new("", "VERB", "") };
