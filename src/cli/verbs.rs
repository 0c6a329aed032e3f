//! The verbs that `session` and `browse --batch` share.

use super::flags::*;
use super::id::CommandId::{Group, SessionClose, SessionLs, Verb};
use super::id::VerbKind::*;
use super::table::{Command, Flag};
use super::verb_flags::*;

const ACTION: &[&[Flag]] = &[&[CONFIRM]];

/// `ls` and `close` come last, since they are about the session and a batch doesn't have them.
const ALL: &[Command] = &[
    Command::new(Verb(Open), "open", "URL", "Load a page in a new tab")
        .with(&[VIEWS, BROWSER, CONNECTION]),
    Command::new(Verb(Goto), "goto", "URL", "Load a page in the current tab").with(&[VIEWS]),
    Command::new(Verb(Reload), "reload", "", "Load the page again").with(&[VIEWS]),
    Command::new(Verb(Back), "back", "", "Go back in the tab's history").with(&[VIEWS]),
    Command::new(Verb(Forward), "forward", "", "Go forward in the tab's history").with(&[VIEWS]),
    Command::new(Verb(Text), "text", "[TARGET]", "Print the visible text").with(&[PORTION]),
    Command::new(Verb(Html), "html", "[TARGET]", "Print the DOM after scripts").with(&[PORTION]),
    Command::new(Verb(Markdown), "markdown", "[TARGET]", "Print the page as Markdown")
        .with(&[&[MAIN], PORTION]),
    Command::new(Verb(Snapshot), "snapshot", "[TARGET]", "Print the accessibility tree, with refs")
        .with(&[&[INTERACTIVE, FIND], PORTION]),
    Command::new(Verb(Links), "links", "[TARGET]", "Print each link's text and URL")
        .with(&[PORTION]),
    Command::new(Verb(Click), "click", "TARGET", "Click an element").with(ACTION),
    Command::new(Verb(Hover), "hover", "TARGET", "Move the mouse over an element").with(ACTION),
    Command::new(Verb(Check), "check", "TARGET", "Tick a box, unless it is ticked").with(ACTION),
    Command::new(Verb(Uncheck), "uncheck", "TARGET", "Clear a box, if it is ticked").with(ACTION),
    Command::new(Verb(Scroll), "scroll", "WAY [TARGET]", "Scroll up, down, top or bottom")
        .with(ACTION),
    Command::new(
        Verb(Fill),
        "fill",
        "TARGET VALUE",
        "Replace a field's text; - reads standard input",
    )
    .with(ACTION),
    Command::new(Verb(Type), "type", "TARGET VALUE", "Send each key; - reads standard input")
        .with(ACTION),
    Command::new(Verb(Select), "select", "TARGET VALUE", "Choose an option by its value or label")
        .with(ACTION),
    Command::new(Verb(Press), "press", "KEY", "Press a key, such as Enter or Control+a")
        .with(ACTION),
    Command::new(Verb(Upload), "upload", "TARGET FILE...", "Give files to an input or its button")
        .with(ACTION),
    Command::new(Verb(Download), "download", "TARGET FILE", "Click, and save the download")
        .with(ACTION),
    Command::new(Verb(Wait), "wait", "[TARGET]", "Wait for an element, text, a URL or a time")
        .with(&[&[UNTIL_TEXT, UNTIL_URL, UNTIL_GONE, FOR_TIME]]),
    Command::new(Verb(Eval), "eval", "JS", "Print the value of a script; - reads standard input")
        .with(ACTION),
    Command::new(Verb(Screenshot), "screenshot", "FILE", "Save a PNG, JPEG or WebP picture")
        .with(&[&[FULL_PAGE]]),
    Command::new(Verb(Tabs), "tabs", "", "List the tabs"),
    Command::new(Verb(Tab), "tab", "N", "Switch to a tab"),
    Command::new(Verb(CloseTab), "close-tab", "[N]", "Close the current tab, or tab N"),
    Command::new(SessionLs, "ls", "", "List the running sessions"),
    Command::new(SessionClose, "close", "", "Save the cookies and end the session"),
];

pub const OF_A_SESSION: &[Command] = ALL;

/// The root against which one step of a batch is parsed.
pub const STEP: Command =
    Command { subcommands: ALL.split_at(ALL.len() - 2).0, ..Command::new(Group, "", "VERB", "") };
