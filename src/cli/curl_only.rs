//! The flags of curl that `fetch` doesn't have, each with the nearest thing that it has.

/// A short form stands before its long one.
const LACKING: &[(&str, &str)] = &[
    (
        "-0 --http1.0 --http0.9 --http2 --http2-prior-knowledge --http3 --http3-only --alt-svc \
         --no-alpn --no-npn --proxy-http2 --proxy-http3 --proxy1.0",
        "fetch speaks HTTP/1.1, so leave it out",
    ),
    (
        "--anyauth --digest --negotiate --ntlm --ntlm-wb --aws-sigv4 --delegation --krb \
         --service-name --login-options --sasl-* --tlsauthtype --tlspassword --tlsuser",
        "there are -u, -n, --oauth2-bearer and -H 'Authorization: ...'",
    ),
    (
        "-U --proxy-user -p --proxytunnel --preproxy --socks* --proxy-* --haproxy-* \
         --suppress-connect-headers",
        "--proxy takes a whole URL, such as socks5h://user:password@host:1080",
    ),
    ("--capath", "SSL_CERT_DIR names a folder of certificates"),
    (
        "-E --cert --cert-* --key --key-type --pass --engine --pinnedpubkey --crlfile --ciphers \
         --curves --sigalgs --ech --tls* -2 --sslv2 -3 --sslv3 --ssl* --false-start --egd-file \
         --random-file --dump-ca-embed",
        "TLS has only --cacert and -k",
    ),
    (
        "--connect-to --dns-* --doh-* --interface --local-port --unix-socket \
         --abstract-unix-socket --happy-eyeballs-timeout-ms",
        "--resolve, -4 and -6 choose the address",
    ),
    ("-K --config --variable --expand-*", "give the flags themselves; -H @FILE reads headers"),
    ("-: --next --fail-early", "run fetch once for each request"),
    ("--rate --limit-rate", "the gap and budgets of the settings file set the pace"),
    ("-Y --speed-limit -y --speed-time --expect100-timeout --keepalive-*", "see --timeout and -m"),
    ("--max-filesize", "-r 0-N asks for a file's start"),
    ("--parallel-*", "--jobs sets how many run at once"),
    ("--no-clobber", "--skip-existing leaves a file that exists"),
    ("--out-null", "use -o /dev/null"),
    ("-R --remote-time --xattr --create-file-mode", "-w '%header{last-modified}' prints the date"),
    ("--etag-compare --etag-save", "use -z FILE, or -H 'If-None-Match: ...'"),
    ("--trace* --stderr --libcurl --styled-output", "-v shows each exchange on standard error"),
    (
        "--location-trusted --post301 --post302 --post303",
        "use --no-follow -w '%{redirect_url}', and fetch that URL",
    ),
    ("--path-as-is --request-target", "percent-encode the slashes that must reach the server"),
    ("--raw --tr-encoding --ignore-content-length", "use -H 'Accept-Encoding: identity'"),
    ("--junk-session-cookies", "--no-cookies starts with none"),
    ("--proto-default --hsts", "write the URL with its scheme"),
    ("--form-escape --crlf", "--data-binary sends a body byte for byte"),
    ("-M --manual", "see 'man harnery-fetch'"),
    (
        "-a --append -B --use-ascii -l --list-only -P -Q --quote -t --telnet-option --ftp-* \
         --tftp-* --mail-* --disable-* --hostpub* --knownhosts --pubkey --compressed-ssh \
         --upload-flags --ipfs-gateway --metalink",
        "fetch speaks only http and https",
    ),
    (
        "--disallow-username-in-url --ip-tos --mptcp --no-sessionid --tcp-fastopen --vlan-priority",
        "leave it out",
    ),
];

/// `None` for a flag that curl doesn't have either.
pub fn nearest(spelling: &str) -> Option<&'static str> {
    let is_it = |flag: &str| match flag.strip_suffix('*') {
        Some(start) => spelling.starts_with(start),
        None => spelling == flag,
    };
    LACKING.iter().find(|(flags, _)| flags.split(' ').any(is_it)).map(|(_, nearest)| *nearest)
}
