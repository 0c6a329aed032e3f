//! `harnery cookies`.

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use serde_json::{Value, json};

use super::options;
use crate::cli::{Args, flags};
use crate::cookies::{Cookie, Import, JarFile, OriginStorage, StorageState, netscape, unix_now};
use crate::failure::Exit;
use crate::output::{self, Console, table};
use crate::pace::{Policy, Site, parse_url, rfc3339};
use crate::text::{counted, input};

fn jar(args: &Args) -> Result<JarFile> {
    options::jar_path(args).map(JarFile::new)
}

fn site(text: &str) -> Result<Site> {
    Ok(Site::of(&parse_url(text.trim_start_matches('.'))?))
}

fn live(jar: &JarFile) -> Result<StorageState> {
    let (mut state, now) = (jar.read()?, unix_now());
    state.cookies.retain(|cookie| !cookie.has_expired(now));
    Ok(state)
}

pub fn ls(args: &Args) -> Result<()> {
    let wanted = args.parse_operands(site)?.pop();
    let mut cookies = live(&jar(args)?)?.cookies;
    cookies.retain(|cookie| wanted.as_ref().is_none_or(|site| site.as_str() == cookie.site()));
    cookies.sort_by_cached_key(|cookie| (cookie.site().to_owned(), cookie.host().to_owned()));
    if args.has(&flags::JSON) {
        let line = |cookie: &Cookie| {
            let mut line = json!(cookie);
            line.as_object_mut().map(|fields| fields.remove("value"));
            format!("{line}\n")
        };
        return output::print(cookies.iter().map(line).collect());
    }
    let rows: Vec<_> = cookies.iter().map(row).collect();
    output::print(table::render(["DOMAIN", "PATH", "NAME", "EXPIRES", "FLAGS"], &rows))
}

fn row(cookie: &Cookie) -> [String; 5] {
    let date = || {
        rfc3339(UNIX_EPOCH + Duration::from_secs((cookie.expires as u64).min(1 << 40)))[..10]
            .to_owned()
    };
    let flags = [(cookie.secure, "Secure"), (cookie.http_only, "HttpOnly")];
    let flags: Vec<_> =
        flags.into_iter().filter_map(|(is_set, name)| is_set.then_some(name)).collect();
    let expires = if cookie.is_session() { "session".into() } else { date() };
    [cookie.domain.clone(), cookie.path.clone(), cookie.name.clone(), expires, flags.join(" ")]
}

pub fn import(args: &Args, console: &Console) -> Result<Exit> {
    let path = args.operand_path();
    let (import, jar) = (Import::read(&path)?, jar(args)?);
    jar.merge(&import.cookies)?;
    jar.storage().import(&import.origins)?;
    let gate = options::gate(Policy::from_env()?, console)?;
    let names = import.cookies.iter().map(Cookie::site);
    let names = names.chain(import.origins.iter().map(|storage| storage.origin.as_str()));
    let sites: BTreeSet<_> = names.filter_map(|name| site(name).ok()).collect();
    sites.iter().for_each(|site| gate.end_refusals(site));
    for refusal in &import.refused {
        console.error(&format!("{}, {refusal}", input::name(&path)));
    }
    let (taken, expired, refused) = (import.cookies.len(), import.expired, import.refused.len());
    if args.has(&flags::JSON) {
        output::print_json(
            &json!({"imported": taken, "expired": expired, "refused": import.refused}),
        )?;
    } else {
        let left =
            [(expired, "expired"), (refused, "bad")].into_iter().filter(|(count, _)| *count > 0);
        let left: String = left.map(|(count, why)| format!(", left {count} {why}")).collect();
        output::print(format!("imported {}{left}", counted(taken, "cookie")))?;
    }
    Ok(if refused == 0 { Exit::Done } else { Exit::Failed })
}

pub fn export(args: &Args) -> Result<()> {
    let jar = jar(args)?;
    let StorageState { cookies, origins, .. } = live(&jar)?;
    if args.has(&flags::NETSCAPE) {
        return output::print_raw(&netscape::for_any_reader(&cookies));
    }
    let origins = jar.storage().export(&OriginStorage::all_of(&origins))?;
    let cookies: Vec<_> = cookies.iter().map(for_playwright).collect();
    output::print_json(&json!({"cookies": cookies, "origins": origins}))
}

fn for_playwright(cookie: &Cookie) -> Value {
    let mut fields = json!(cookie);
    // Without this, Playwright sends a partitioned cookie only from another site's frame.
    if cookie.partition_key.is_some() {
        fields["_crHasCrossSiteAncestor"] = json!(!cookie.is_first_party());
    }
    fields
}

pub fn clear(args: &Args) -> Result<()> {
    let sites = options::operands_or_all(args, site)?;
    let goes = |name: &str| sites.is_empty() || sites.iter().any(|site| site.as_str() == name);
    let origin_goes = |origin: &str| goes(site(origin).as_ref().map_or("", Site::as_str));
    let cleared = jar(args)?.clear(goes, origin_goes)?;
    if args.has(&flags::JSON) {
        return output::print_json(&json!({"cleared": cleared}));
    }
    output::print(format!("cleared {}", counted(cleared, "cookie")))
}
