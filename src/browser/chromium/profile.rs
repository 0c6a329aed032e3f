//! Makes a profile in which no page can get round the gate.

use std::fs;
use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::disk::{self, Lock};

/// Marks a kept profile as ours, and is locked while a browser uses it.
const MARKER: &str = "harnery.lock";

/// Claims a folder that the user wants kept.
pub fn claim(folder: &Path, jar: Option<&Path>) -> Result<Lock> {
    let marker = folder.join(MARKER);
    // Preparing a profile deletes its service workers and changes its preferences.
    let is_foreign = folder.join("Default").exists() && !marker.exists();
    ensure!(
        !is_foreign,
        "{} is another browser's profile; give --profile a new folder",
        folder.display()
    );
    let lock = Lock::on(&marker, Duration::ZERO);
    let is_taken = lock.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::TimedOut);
    ensure!(!is_taken, "the profile {} is in use", folder.display());
    let claimed = lock.and_then(|lock| drop_copied_cookies(folder, jar).map(|()| lock));
    claimed.with_context(|| format!("cannot use {}", folder.display()))
}

/// A profile's cookies are copies of its last jar's. Dropping them lets that jar's deletions count.
/// With another jar, or none, they are all that there is, and stay.
fn drop_copied_cookies(folder: &Path, jar: Option<&Path>) -> io::Result<()> {
    let (marker, jar) =
        (folder.join(MARKER), jar.unwrap_or(Path::new("")).as_os_str().as_encoded_bytes());
    let last_jar = fs::read(&marker)?;
    let has_only_copies = !jar.is_empty() && (last_jar == jar || last_jar.is_empty());
    if has_only_copies {
        for store in ["Cookies", "Cookies-journal", "Network/Cookies", "Network/Cookies-journal"] {
            // Which of them exist depends on the platform.
            let _ = fs::remove_file(folder.join("Default").join(store));
        }
    }
    fs::write(marker, if has_only_copies { jar } else { b"cookies of its own" })
}

pub fn prepare(folder: &Path, proxy: Option<Value>) -> io::Result<()> {
    let default = folder.join("Default");
    disk::create_folder(&default)?;
    // A service worker answers and sends requests unseen, and old tabs would load again.
    for leftover in ["Service Worker", "Sessions"].map(|name| default.join(name)) {
        if leftover.exists() {
            fs::remove_dir_all(leftover)?;
        }
    }
    let path = default.join("Preferences");
    let kept = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let mut preferences: serde_json::Map<String, Value> = kept.unwrap_or_default();
    // Speculation rules prefetch and prerender without passing through interception.
    preferences.insert("net".into(), json!({"network_prediction_options": 2}));
    preferences.insert("credentials_enable_service".into(), json!(false));
    // Otherwise what is filled into a form is remembered, and looked up at every key.
    let autofill = json!({"profile_enabled": false, "credit_card_enabled": false});
    preferences.insert("autofill".into(), autofill);
    // Otherwise closing the last window deletes the session cookies, before we have saved them.
    preferences.insert("session".into(), json!({"restore_on_startup": 1}));
    preferences.remove("proxy");
    preferences.extend(proxy.map(|proxy| ("proxy".into(), proxy)));
    fs::write(path, Value::Object(preferences).to_string())
}

/// Whether a browser has started on the profile, and so has read its preferences.
pub fn is_in_use(folder: &Path) -> bool {
    folder.join("SingletonLock").is_symlink()
}
