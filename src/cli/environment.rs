//! The variables and files that the manual lists.

type Entries = &'static [(&'static str, &'static str)];

pub const HOME_VARIABLES: Entries = &[
    ("HARNERY_HOME", "One folder for all the files below."),
    ("XDG_CONFIG_HOME, XDG_STATE_HOME", "Stand in for ~/.config and ~/.local/state."),
    ("NO_COLOR", "Turns colour off."),
];

pub const PACE_VARIABLES: Entries = &[
    (
        "HARNERY_PACE_MIN_MS, HARNERY_PACE_MAX_MS",
        "The window from which gaps are drawn (3000 and 9000). If only one is set and it passes \
         the other's default, the other follows it.",
    ),
    (
        "HARNERY_PACE_SITES",
        "Windows by host suffix, where the longest match wins: \
         example.com=20s-60s,api.example.org=0",
    ),
    ("HARNERY_PACE_EXEMPT", "More host suffixes that need no gap, separated by commas."),
    ("HARNERY_PACE", "off, 0, false or no skips the gap. Pauses and budgets still hold."),
    ("HARNERY_PACE_MAX_WAIT", "The default for --max-wait."),
    (
        "HARNERY_STORE",
        "A Redis or Valkey server, as redis://HOST or rediss://HOST, through which machines share the gate.",
    ),
];

pub const PROXY_VARIABLES: Entries = &[(
    "http_proxy, https_proxy, all_proxy, no_proxy",
    "Choose a proxy for each request, as in curl. They may be in capitals.",
)];

pub const TLS_VARIABLES: Entries =
    &[("SSL_CERT_FILE, SSL_CERT_DIR", "Stand in for the system's certificate store.")];

pub const BROWSER_VARIABLES: Entries = &[
    ("CHROME", "The Chromium or Chrome to run, in place of the one on PATH."),
    ("HARNERY_BROWSER_ARGS", "More flags for the browser, split as a shell would."),
];

pub const SESSION_VARIABLES: Entries = &[("HARNERY_SESSION", "The default for --name.")];

pub const FILES: Entries = &[
    (
        "~/.config/harnery/config.toml",
        "Settings for every process: gap, max_wait, exempt, log, robots and store, and under \
         [site.\"example.com\"] its own gap, budget, robots and sign_in. A flag beats a variable, \
         which beats the file.",
    ),
    ("~/.local/state/harnery/queues/", "Each site's turns. A damaged file counts as empty."),
    (
        "~/.local/state/harnery/rules/",
        "Each site's pauses, and the counts of its budgets. If a file is damaged, that site's \
         writes are refused and its reads go on with a warning, until harnery pace forget SITE.",
    ),
    ("~/.local/state/harnery/log/", "What was sent in the last week, in at most 128 MiB."),
    (
        "~/.local/state/harnery/cookies.json",
        "The cookie jar, in Playwright's storage-state shape. If it is damaged, that is an error \
         and the file stays untouched.",
    ),
    ("~/.local/state/harnery/session-NAME.sock", "The socket of a running session."),
];
