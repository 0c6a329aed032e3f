//! `fetch`, with the words of its manual.

use super::flags::*;
use super::id::CommandId::Fetch;
use super::table::{Command, Flag};

pub const VARIABLES: &[(&str, &str)] = &[
    ("CURL_CA_BUNDLE", "The default for --cacert."),
    ("NETRC", "The file that -n reads, in place of ~/.netrc."),
];

/// curl's flags that ask for what `fetch` does anyway.
const ALREADY_SO: &[Flag] = &[
    Flag::new('L', "location", "", "Already so: redirects are followed"),
    Flag::new(' ', "follow", "", "Already so: redirects are followed"),
    Flag::new('S', "show-error", "", "Already so: errors are shown"),
    Flag::new('#', "progress-bar", "", "Already so: a terminal shows progress"),
    Flag::new(' ', "no-progress-meter", "", "Already so, unless a terminal is watching"),
    Flag::new('N', "no-buffer", "", "Already so: a body is printed as it comes"),
    Flag::new('Z', "parallel", "", "Already so: a list's sites run side by side"),
    Flag::new(' ', "remove-on-error", "", "Already so: a file appears only when it is whole"),
    Flag::new(' ', "basic", "", "Already so: -u is basic authentication"),
    Flag::new(' ', "http1.1", "", "Already so"),
    Flag::new('1', "tlsv1", "", "Already so: TLS is 1.2 or later"),
    Flag::new(' ', "tlsv1.0", "", "Already so"),
    Flag::new(' ', "tlsv1.1", "", "Already so"),
    Flag::new(' ', "tlsv1.2", "", "Already so"),
    Flag::new(' ', "ca-native", "", "Already so: the system's certificates are trusted"),
    Flag::new(' ', "ssl-no-revoke", "", "Already so: revocation is not checked"),
    Flag::new(' ', "tcp-nodelay", "", "Already so"),
    Flag::new(' ', "no-keepalive", "", "Already so: TCP sends no probes"),
    Flag::new(' ', "disable", "", "Already so: .curlrc is not read"),
];

pub const FETCH: Command = Command {
    description: &[
        "Sends an HTTP request through the gate, follows redirects, and streams the decoded body \
         to standard output. The flags are curl's, so a browser's \"Copy as cURL\" works with its \
         first word replaced. Credentials and -H headers don't follow a redirect to another origin.",
        "With several URLs or --urls, sites run side by side, each at its own pace. Bodies come \
         out whole, in the order of the list. Lines of --json come out as they finish. The exit \
         status is the first of 75, 77, 1 and 22 that any URL had.",
        "--json directly before @file, {...} or [...] is curl's, and sends a JSON body. Otherwise it adds headers, and one of body, body_base64, markdown and file, to url, final_url, status, \
         waited_ms, retry_at, sign_in and error.",
    ],
    flags: &[
        &[REQUEST, HEADER, DATA, DATA_RAW, DATA_BINARY, DATA_URLENCODE, JSON_BODY, GET, URL_QUERY],
        &[FORM, FORM_STRING, UPLOAD_FILE, REFERER, HEAD, RANGE, TIME_COND],
        &[USER, OAUTH2_BEARER, NETRC, NETRC_OPTIONAL, NETRC_FILE, COOKIE, SAVE_COOKIES],
        &[OUTPUT, REMOTE_NAME, REMOTE_NAME_ALL, REMOTE_HEADER_NAME, CREATE_DIRS, CONTINUE_AT],
        &[INCLUDE, DUMP_HEADER, WRITE_OUT, VERBOSE, FAIL, FAIL_WITH_BODY, JSON, MARKDOWN, MAIN],
        PORTION,
        &[URLS, COLUMN, JOBS, OUTPUT_DIR, SKIP_EXISTING, PAGINATE, NEXT_AT],
        &[NO_FOLLOW, MAX_REDIRS, PROTO, PROTO_REDIR],
        &[RETRY, RETRY_DELAY, RETRY_MAX_TIME, RETRY_CONNREFUSED, RETRY_ALL_ERRORS],
        PACING,
        &[TIMEOUT, CONNECT_TIMEOUT, MAX_TIME, CACERT, NOPROXY, IPV4, IPV6],
        CONNECTION,
        &[GLOBOFF, COMPRESSED, URL, SILENT, DATA_ASCII, SHOW_HEADERS],
        ALREADY_SO,
    ],
    examples: &[
        (
            "Save a page, and try again after a block",
            "harnery fetch --retry 2 -o page.html example.com",
        ),
        ("Read an article", "harnery fetch --main example.com/post"),
        ("Read an API to its last page", "harnery fetch --paginate api.example.com/items"),
        ("Download a file, or resume it", "harnery fetch -C - -O example.com/big.iso"),
        ("Post a form", "harnery fetch -d q=rust example.com/search"),
        (
            "Fetch a list, or resume one",
            "harnery fetch --urls urls.txt --output-dir pages --skip-existing",
        ),
    ],
    ..Command::new(
        Fetch,
        "fetch",
        "[URL...]",
        "Fetch without a browser, with the shared cookie jar",
    )
};
