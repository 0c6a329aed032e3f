//! Every flag.

use super::table::Flag;

macro_rules! flags {
    ($($name:ident: $short:literal $long:literal $value:literal $help:literal;)*) => {
        $(pub const $name: Flag = Flag::new($short, $long, $value, $help);)*
    };
}

flags! {
    HELP: 'h' "help" "" "Show this help";
    VERSION: 'V' "version" "" "Show the version";
    QUIET: 'q' "quiet" "" "Silence waits and progress, but not errors";
    JSON: ' ' "json" "" "Print one JSON object per line, for failures too";

    MARKDOWN: ' ' "markdown" "" "Print the page as Markdown";
    MAIN: ' ' "main" "" "Print only its main content, as Markdown";
    MAX_CHARS: ' ' "max-chars" "N" "Stop at the last line's end within N characters";
    OFFSET: ' ' "offset" "N" "Start after N characters, to get the rest";

    NO_PACE: ' ' "no-pace" "" "Skip the gap; pauses and budgets still hold";
    MAX_WAIT: ' ' "max-wait" "TIME" "Exit 75 if a pause or a spent budget lasts longer (30s)";
    ROBOTS: ' ' "robots" "" "Obey robots.txt: exit 77 for a URL that it forbids";
    TIMEOUT: ' ' "timeout" "TIME" "Give up after this long to connect, or of silence (30s)";
    VERB_TIMEOUT: ' ' "timeout" "TIME" "Fail a verb after this long, less waits at the gate (30s)";

    RESOLVE: ' ' "resolve" "HOST:PORT:ADDR" "Use ADDR for HOST, or for any host with *";
    PROXY: 'x' "proxy" "URL" "Go through this HTTP or SOCKS proxy";
    USER_AGENT: 'A' "user-agent" "TEXT" "Send this User-Agent";
    INSECURE: 'k' "insecure" "" "Accept any certificate";
    COOKIE_JAR: ' ' "cookie-jar" "FILE" "Use this jar instead of the shared one";
    NO_COOKIES: ' ' "no-cookies" "" "Neither read nor write a jar or its local storage";

    REQUEST: 'X' "request" "METHOD" "Use this method";
    HEADER: 'H' "header" "HEADER" "Send 'Name: value'; 'Name:' sends none; @file reads lines";
    DATA: 'd' "data" "DATA" "POST this; @file or @- reads it, without line ends";
    DATA_RAW: ' ' "data-raw" "DATA" "POST this, even if it starts with @";
    DATA_BINARY: ' ' "data-binary" "DATA" "POST this; @file or @- reads it byte for byte";
    DATA_URLENCODE: ' ' "data-urlencode" "DATA" "POST name=text or name@file, percent-encoded";
    JSON_BODY: ' ' "json-body" "JSON" "POST this as JSON, as does --json before {, [ or @file";
    GET: 'G' "get" "" "Put the data in the query, and send GET";
    URL_QUERY: ' ' "url-query" "DATA" "Add this to the query, as --data-urlencode writes it";
    FORM: 'F' "form" "NAME=VALUE" "POST a multipart field; @file attaches a file, <file reads one";
    FORM_STRING: ' ' "form-string" "NAME=VALUE" "POST a multipart field as it is";
    UPLOAD_FILE: 'T' "upload-file" "FILE" "PUT this file, or standard input for -";
    RANGE: 'r' "range" "FROM-TO" "Ask for these bytes only";
    TIME_COND: 'z' "time-cond" "FILE|DATE" "Get the body only if it is newer, or older after a -";
    OAUTH2_BEARER: ' ' "oauth2-bearer" "TOKEN" "Send this bearer token";
    NETRC: 'n' "netrc" "" "Take the host's password from ~/.netrc";
    NETRC_OPTIONAL: ' ' "netrc-optional" "" "The same, if there is such a file";
    NETRC_FILE: ' ' "netrc-file" "FILE" "Take the host's password from FILE";
    SAVE_COOKIES: 'c' "save-cookies" "FILE" "Write this command's cookies to FILE, as curl does";
    COOKIE: 'b' "cookie" "PAIRS|FILE" "Also send 'a=1; b=2', or a cookie file's cookies";
    USER: 'u' "user" "USER:PASSWORD" "Use basic authentication; a terminal asks for the password";
    REFERER: 'e' "referer" "URL" "Send this Referer";
    HEAD: 'I' "head" "" "Send HEAD, and print the headers";
    INCLUDE: 'i' "include" "" "Print the headers before the body";
    OUTPUT: 'o' "output" "FILE" "Save a whole, successful body; a failure leaves FILE alone";
    REMOTE_NAME: 'O' "remote-name" "" "Save it under the last part of the URL's path";
    REMOTE_NAME_ALL: ' ' "remote-name-all" "" "The same for every URL";
    REMOTE_HEADER_NAME: 'J' "remote-header-name" "" "With -O, take the server's name, for a new file";
    CREATE_DIRS: ' ' "create-dirs" "" "Make the folders that the output needs";
    CONTINUE_AT: 'C' "continue-at" "-" "Resume a download, if the file is still the same";
    DUMP_HEADER: 'D' "dump-header" "FILE" "Write the response headers to FILE, or print them for -";
    WRITE_OUT: 'w' "write-out" "FORMAT" "Then print facts, such as %{http_code}";
    VERBOSE: 'v' "verbose" "" "Show each request and response, without their secrets";
    FAIL_WITH_BODY: ' ' "fail-with-body" "" "Save the body of an error too";
    FAIL: 'f' "fail" "" "Print no body for a status of 400 or more";
    SILENT: 's' "silent" "" "The same as --quiet";
    CACERT: ' ' "cacert" "FILE" "Trust the certificates in this PEM file alone";
    MAX_REDIRS: ' ' "max-redirs" "N" "Follow at most N redirects (20)";
    NO_FOLLOW: ' ' "no-follow" "" "Stop at the first response";
    RETRY: ' ' "retry" "N" "Repeat an idempotent request after a block, a time-out or a 5xx (0)";
    RETRY_DELAY: ' ' "retry-delay" "TIME" "Wait this long between tries, rather than 1s, 2s, 4s...";
    RETRY_MAX_TIME: ' ' "retry-max-time" "TIME" "Start no retry after this long";
    RETRY_CONNREFUSED: ' ' "retry-connrefused" "" "Retry a refused connection too";
    RETRY_ALL_ERRORS: ' ' "retry-all-errors" "" "Retry any network error, and any method";
    MAX_TIME: 'm' "max-time" "TIME" "Give up a try after this long, not counting the gate";
    CONNECT_TIMEOUT: ' ' "connect-timeout" "TIME" "Give up after this long to connect";
    NOPROXY: ' ' "noproxy" "HOSTS" "Reach these hosts, or * for all, without the proxy";
    IPV4: '4' "ipv4" "" "Use only IPv4";
    IPV6: '6' "ipv6" "" "Use only IPv6";
    PROTO: ' ' "proto" "=https" "Refuse plain HTTP";
    PROTO_REDIR: ' ' "proto-redir" "=https" "Refuse a redirect to plain HTTP";
    PAGINATE: ' ' "paginate" "" "Follow Link: rel=next to the last page";
    NEXT_AT: ' ' "next-at" "POINTER" "Follow the URL at this place in each JSON page, such as /next";
    COLUMN: ' ' "column" "NAME|N" "Take the URLs from this column, or whole lines for 0";
    URL: ' ' "url" "URL" "The same as a URL operand";
    URLS: ' ' "urls" "FILE" "Fetch the URLs of a list or a table, or of standard input for -";
    JOBS: 'j' "jobs" "N" "Run at most N requests of a list at once (16)";
    OUTPUT_DIR: ' ' "output-dir" "DIR" "Save each body under DIR, named by host and path";
    SKIP_EXISTING: ' ' "skip-existing" "" "Skip a URL whose file exists";
    GLOBOFF: 'g' "globoff" "" "Send a URL's brackets, braces and backslashes as they are";
    COMPRESSED: ' ' "compressed" "" "Offer gzip and brotli with -I and -r too";
    DATA_ASCII: ' ' "data-ascii" "DATA" "The same as --data";
    SHOW_HEADERS: ' ' "show-headers" "" "The same as --include";

    HEADED: ' ' "headed" "" "Show the browser's window";
    PROFILE: ' ' "profile" "DIR" "Keep the browser's profile in DIR";
    VIEWPORT: ' ' "viewport" "WxH" "Give pages this size (1280x720)";
    TEXT: ' ' "text" "" "Print the page's visible text";
    HTML: ' ' "html" "" "Print the DOM after scripts";
    SNAPSHOT: ' ' "snapshot" "" "Print the accessibility tree, with refs";
    INTERACTIVE: 'i' "interactive" "" "Keep only the controls in a snapshot";
    SCREENSHOT: ' ' "screenshot" "FILE" "Save a picture of the page";
    FULL_PAGE: ' ' "full-page" "" "Picture the whole page, not just the viewport";
    EVAL: ' ' "eval" "JS" "Print the value of a script";
    WAIT_FOR: ' ' "wait-for" "SELECTOR" "After the load, wait until this is visible";
    BATCH: ' ' "batch" "STEPS" "Run verbs that ; or line ends separate";
    LOGIN: ' ' "login" "" "Open a window to sign in by hand, and save its cookies";
    CONFIRM: ' ' "confirm" "" "Answer OK to a confirm or prompt dialog, not Cancel";
    NAME: ' ' "name" "NAME" "Use this session (default)";

    ALLOW: ' ' "allow" "SITE,..." "Reach only these sites, which may be local or private";
    FILE_FOLDER: ' ' "files" "DIR" "Allow uploads from DIR, and downloads to it";
    SKILL: ' ' "skill" "" "Write DIR/harnery/SKILL.md instead, a guide for agents";

    ALL: ' ' "all" "" "Every site";
    SINCE: ' ' "since" "TIME" "Go back this far, rather than the whole week";
    SITES: ' ' "sites" "" "Print the names of the sites alone";
    NETSCAPE: ' ' "netscape" "" "Write cookies.txt, as curl, wget and yt-dlp read it";
}

pub const PORTION: &[Flag] = &[MAX_CHARS, OFFSET];
pub const PACING: &[Flag] = &[NO_PACE, MAX_WAIT, ROBOTS];
pub const CONNECTION: &[Flag] = &[RESOLVE, PROXY, USER_AGENT, INSECURE, COOKIE_JAR, NO_COOKIES];
pub const BROWSER: &[Flag] = &[HEADED, PROFILE, VIEWPORT];
pub const VIEWS: &[Flag] = &[TEXT, HTML, MARKDOWN, MAIN, SNAPSHOT, INTERACTIVE, MAX_CHARS, OFFSET];
