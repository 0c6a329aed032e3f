//! What every load of a `fetch` shares, from its flags.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use rustix::process::{Resource, getrlimit};

use super::{curl_flags, options};
use crate::cli::Args;
use crate::cli::flags::*;
use crate::cookies::JarFile;
use crate::http::{
    Client, ClientOptions, Cookies, Fetcher, IpFamily, Netrc, RetryPolicy, RobotsClient, Template,
    Timeouts, Trust, Verbose, header,
};
use crate::net::{Network, Proxies};
use crate::output::Console;
use crate::text::duration;

const DEFAULT_REDIRECTS: usize = 20;
const MOST_IDLE_CONNECTIONS: usize = 100;

/// How many of a list's requests can run, and how many connections can wait, within `ulimit -n`.
pub fn room_for_files() -> (usize, usize) {
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(1 << 20) as usize;
    let free = limit.saturating_sub(16);
    // A request may hold a socket, a second that is racing it, a draft and the gate's files.
    ((free * 2 / 3 / 4).max(1), (free / 3).min(MOST_IDLE_CONNECTIONS))
}

pub fn of(
    args: &Args,
    template: Template,
    spellings: Vec<String>,
    timeouts: Timeouts,
    console: &Console,
) -> Result<Fetcher> {
    let mut network = options::network(args)?;
    if let Some(list) = args.text(&NOPROXY)? {
        network.proxies.bypass = Proxies::parse_bypass(&list);
    }
    let client_options = ClientOptions {
        trust: trust(args, &network)?,
        timeouts,
        family: family(args),
        spellings,
        idle_connections: room_for_files().1,
    };
    // curl's -1 means no limit, which would let a loop hammer its site.
    let redirects = |text: &str| if text == "-1" { Ok(100) } else { options::count(text) };
    let max_redirects = args.parse_last(&MAX_REDIRS, redirects)?.unwrap_or(DEFAULT_REDIRECTS);
    let gate = options::gate(options::policy(args)?, console)?;
    let client = Client::new(&network, client_options.clone());
    let user_agent =
        template.headers.get(header::USER_AGENT).and_then(|it| it.to_str().ok()).map(Into::into);
    let network = Network { user_agent, ..network };
    gate.fetch_robots_with(RobotsClient { network, options: client_options });

    let jar = options::wanted_jar_path(args)?.map(JarFile::new);
    let may_start_in_clear = args.parse_last(&PROTO, allows_http)?.unwrap_or(true);
    let may_redirect_to_clear = args.parse_last(&PROTO_REDIR, allows_http)?.unwrap_or(true);
    let tracer = console.clone();
    Ok(Fetcher {
        gate,
        client,
        cookies: Cookies::new(
            jar,
            curl_flags::lent_cookies(args, console)?,
            args.has(&SAVE_COOKIES),
        ),
        template,
        netrc: netrc(args)?,
        max_redirects: (!args.has(&NO_FOLLOW)).then_some(max_redirects),
        may_start_in_clear,
        may_redirect_to_clear: may_start_in_clear && may_redirect_to_clear,
        retry: retry(args)?,
        verbose: args.has(&VERBOSE).then(|| Verbose(Box::new(move |line| tracer.trace(line)))),
    })
}

fn trust(args: &Args, network: &Network) -> Result<Trust> {
    match args.path(&CACERT) {
        _ if network.insecure => Ok(Trust::Anyone),
        Some(file) => Trust::from_file(&file),
        None => Ok(Trust::from_env()),
    }
}

/// As in curl, 0 is the same as leaving the flag out.
fn time(args: &Args, flag: &crate::cli::Flag) -> Result<Option<Duration>> {
    Ok(args.parse_last(flag, duration::parse)?.filter(|time| !time.is_zero()))
}

pub fn timeouts(args: &Args) -> Result<Timeouts> {
    let (usual, whole) = (options::timeout(args)?, time(args, &MAX_TIME)?);
    // Whoever allows two minutes for the whole expects a slow answer to be waited for.
    let silence = whole.filter(|_| !args.has(&TIMEOUT)).map_or(usual, |whole| usual.max(whole * 2));
    Ok(Timeouts { connect: time(args, &CONNECT_TIMEOUT)?.unwrap_or(usual), silence, whole })
}

fn family(args: &Args) -> IpFamily {
    match () {
        () if args.has(&IPV4) => IpFamily::Ipv4Only,
        () if args.has(&IPV6) => IpFamily::Ipv6Only,
        () => IpFamily::Any,
    }
}

fn allows_http(protocols: &str) -> Result<bool> {
    match protocols.to_ascii_lowercase().as_str() {
        "=https" | "-all,https" | "-all,+https" | "-http" => Ok(false),
        "=http,https" | "=https,http" | "-all,http,https" | "all" => Ok(true),
        _ => bail!("it is '=https' or '=http,https'"),
    }
}

fn netrc(args: &Args) -> Result<Netrc> {
    let usual = || {
        let named = env::var_os("NETRC").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = named.or_else(|| Some(Path::new(&env::var_os("HOME")?).join(".netrc")));
        path.filter(|path| args.has(&NETRC) || path.exists())
    };
    let wants_usual = args.has(&NETRC) || args.has(&NETRC_OPTIONAL);
    let path = args.path(&NETRC_FILE).or_else(|| wants_usual.then(usual)?);
    path.map_or(Ok(Netrc::default()), |path| Netrc::read(&path))
}

fn retry(args: &Args) -> Result<RetryPolicy> {
    Ok(RetryPolicy {
        count: args.parse_last(&RETRY, options::count)?.unwrap_or(0),
        delay: time(args, &RETRY_DELAY)?,
        within: time(args, &RETRY_MAX_TIME)?,
        refused_connections: args.has(&RETRY_CONNREFUSED),
        all_errors: args.has(&RETRY_ALL_ERRORS),
        status_is_error: args.has(&FAIL) || args.has(&FAIL_WITH_BODY),
    })
}
