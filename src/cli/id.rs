//! What the table calls each command, so that no code has to know its spelling.

#[derive(Clone, Copy, PartialEq)]
pub enum CommandId {
    /// It only has subcommands.
    Group,
    Fetch,
    Browse,
    Verb(VerbKind),
    SessionLs,
    SessionClose,
    PaceLs,
    PaceLog,
    PaceForget,
    PaceWait,
    CookiesLs,
    CookiesImport,
    CookiesExport,
    CookiesClear,
    Mcp,
    Generate,
}

#[derive(Clone, Copy, PartialEq)]
pub enum VerbKind {
    Open,
    Goto,
    Reload,
    Back,
    Forward,
    Text,
    Html,
    Snapshot,
    Markdown,
    Links,
    Click,
    Hover,
    Check,
    Uncheck,
    Scroll,
    Upload,
    Download,
    Type,
    Fill,
    Select,
    Press,
    Wait,
    Eval,
    Screenshot,
    Tabs,
    Tab,
    CloseTab,
}
