//! A shell loop against a real rate limiter.

use std::net::TcpStream;

use crate::support::certificate::Certificate;
use crate::support::*;

/// nginx allows 4 requests a second, and logs each request's time and status.
fn xargs_against_nginx(scheme: &str, gap_ms: u64, pages: usize) -> Vec<(f64, u16)> {
    let port = free_port();
    let user = User::of_ports(&[port]).gap(gap_ms);
    let certificate = Certificate::for_host("example.com");
    user.write("cert.pem", certificate.pem);
    user.write("key.pem", certificate.key_pem);
    user.write("www/page", "page\n");
    let ssl = if scheme == "https" { "ssl" } else { "" };
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path tmp;"))
        .concat();
    user.write(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                {temporary}
                log_format times '$msec $status'; access_log access.log times;
                limit_req_zone $host zone=pages:1m rate=4r/s; limit_req_status 429;
                map $status $retry_after {{ 429 1; }}
                server {{
                    listen 127.0.0.1:{port} {ssl};
                    ssl_certificate cert.pem; ssl_certificate_key key.pem;
                    root www; limit_req zone=pages; add_header Retry-After $retry_after always;
                }}
            }}"
        ),
    );
    let mut nginx = user
        .program("nginx")
        .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
        .arg(user.folder())
        .start();
    eventually("nginx listens", || {
        TcpStream::connect(("127.0.0.1", port)).is_ok() || nginx.has_ended()
    });
    assert!(!nginx.has_ended(), "{}", nginx.stderr());

    let urls = format!("{scheme}://example.com:{port}/page\n").repeat(pages);
    let mut xargs = user.program("xargs");
    xargs.args(["-P8", "-n1", "harnery", "fetch", "-f", "--cacert", "cert.pem"]).args(user.pins());
    let fetched = xargs.input(urls).run().stdout().lines().count();

    eventually("the log is complete", || user.read("access.log").lines().count() >= pages);
    let entry = |line: &str| {
        line.split_once(' ').map(|(time, status)| (time.parse().unwrap(), status.parse().unwrap()))
    };
    let log: Vec<(f64, u16)> = user.read("access.log").lines().filter_map(entry).collect();
    assert_eq!(fetched, log.iter().filter(|(_, status)| *status == 200).count());
    log
}

#[test]
fn a_pace_inside_the_limit_gets_every_page() {
    for scheme in ["http", "https"] {
        let statuses: Vec<_> =
            xargs_against_nginx(scheme, 300, 16).into_iter().map(|(_, status)| status).collect();
        assert_eq!(statuses, [200; 16]);
    }
}

#[test]
fn a_pace_over_the_limit_is_blocked_once_and_slows_down() {
    for scheme in ["http", "https"] {
        let log = xargs_against_nginx(scheme, 0, 8);
        let block = log.iter().position(|(_, status)| *status == 429).expect("a block");
        for pair in log[block..].windows(2) {
            // nginx logs a request when it has sent the response, so allow for that on either side.
            assert!(pair[1].1 == 200 && pair[1].0 - pair[0].0 >= 0.75, "{log:?}");
        }
    }
}
