//! Where a single body goes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::http::{Head, header};
use crate::output::AtomicFile;
use crate::text::{address, one_line, parameter};

#[derive(Clone)]
pub enum Destination {
    Stdout,
    File(PathBuf),
    /// `-J`: a new file in this folder, with the name that the server offers.
    OfferedName(PathBuf),
}

impl Destination {
    /// `-O`: the last part of the URL's path, as it is written.
    pub fn name_in(url: &Url) -> Result<&str> {
        let name = url.path().rsplit('/').next().filter(|name| !name.is_empty());
        name.with_context(|| format!("{} has no file name; use -o", address::brief(url)))
    }

    pub(super) fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub(super) fn create_folders(&self) -> Result<()> {
        match self {
            Self::Stdout => Ok(()),
            Self::File(path) => AtomicFile::prepare_folder(path),
            Self::OfferedName(folder) => AtomicFile::prepare_folder(&folder.join("any")),
        }
    }

    pub(super) fn open(&self) -> Result<Option<AtomicFile>> {
        match self {
            Self::Stdout => Ok(None),
            Self::File(path) => AtomicFile::create(path).map(Some),
            Self::OfferedName(folder) => AtomicFile::create_new_in(folder).map(Some),
        }
    }

    /// Names the file, if that was left until the response came.
    pub(super) fn name(&self, file: &mut AtomicFile, url: &Url, head: &Head) -> Result<()> {
        if !matches!(self, Self::OfferedName(_)) {
            return Ok(());
        }
        let offer = head.headers.get(header::CONTENT_DISPOSITION);
        let offer =
            offer.and_then(|offer| offered_name(&String::from_utf8_lossy(offer.as_bytes())));
        let path = file.rename(offer.as_deref().map_or_else(|| Self::name_in(url), Ok)?);
        let is_taken = path.symlink_metadata().is_ok();
        ensure!(!is_taken, "{} exists, and -J never replaces a file", path.display());
        Ok(())
    }
}

/// The name in a `Content-Disposition`, without any folder, and unable to pass for a hidden file
/// such as `.bash_profile` or for a flag.
fn offered_name(disposition: &str) -> Option<String> {
    let value = |name| parameter(disposition, name);
    let encoded =
        || percent_decode_str(value("filename*")?.rsplit('\'').next()?).decode_utf8().ok();
    let name = value("filename").map(Into::into).or_else(encoded)?;
    let name = name.rsplit(['/', '\\']).next()?.trim_start_matches(['.', '-', ' ']);
    (!name.is_empty() && one_line(name) == name).then(|| name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offered_name_is_a_plain_one() {
        for (parameters, name) in [
            (r#"filename="a; b.pdf"; size=1"#, Some("a; b.pdf")),
            ("FILENAME = /etc/x", Some("x")),
            (r#"filename="..\..\.profile""#, Some("profile")),
            ("filename*=UTF-8''..%2F%C3%BC.txt", Some("ü.txt")),
            ("filename*=UTF-8''a%0Ab", None),
            ("filename=..", None),
        ] {
            assert_eq!(offered_name(&format!("attachment; {parameters}")).as_deref(), name);
        }
    }
}
