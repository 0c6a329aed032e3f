//! The jar as it was when last read.

use std::collections::HashMap;

use anyhow::Result;

use crate::cookies::{Cookie, JarFile, OriginStorage, Stamp, by_site};

pub struct JarCopy {
    pub file: JarFile,
    pub stamp: Option<Stamp>,
    cookies: HashMap<String, Vec<Cookie>>,
    pub origins: Vec<OriginStorage>,
}

impl JarCopy {
    pub fn read(file: JarFile) -> Result<Self> {
        let mut copy = Self { file, stamp: None, cookies: HashMap::new(), origins: Vec::new() };
        copy.refresh()?;
        Ok(copy)
    }

    /// Says whether the file had changed.
    pub fn refresh(&mut self) -> Result<bool> {
        let stamp = self.file.stamp();
        if stamp == self.stamp && stamp.is_some() {
            return Ok(false);
        }
        let jar = self.file.read()?;
        (self.origins, self.cookies) = (OriginStorage::all_of(&jar.origins), by_site(jar.cookies));
        Ok(std::mem::replace(&mut self.stamp, stamp) != stamp)
    }

    pub fn is_current(&self) -> bool {
        self.file.stamp() == self.stamp
    }

    pub fn cookies_of(&self, site: &str) -> &[Cookie] {
        self.cookies.get(site).map_or(&[], Vec::as_slice)
    }
}
