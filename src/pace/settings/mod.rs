//! Where a policy comes from: the defaults, then the settings file, then the variables.

mod file;
#[cfg(test)]
mod tests;
mod variables;

use anyhow::{Context, Result, ensure};

use super::error::Error;
use super::policy::Policy;
use crate::disk::{self, Home};
use crate::text::input;

impl Policy {
    /// Reads the settings file and the variables. A bad value is an error that names
    /// its line or its variable.
    pub fn from_env() -> Result<Self, Error> {
        let read = || {
            let path = Home::from_env()?.settings;
            let bytes = disk::read(&path)?;
            ensure!(bytes.is_some() || !path.is_symlink(), "{} is a broken link", path.display());
            let bytes = bytes.unwrap_or_default();
            let mut policy = Self::default();
            file::apply(&input::decode(&bytes), &mut policy)
                .with_context(|| path.display().to_string())?;
            policy
                .with_variables(|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
        };
        read().map_err(|error| Error::Setting(format!("{error:#}")))
    }

    pub(super) fn with_variables(
        mut self,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        variables::apply(variable, &mut self).map(|()| self)
    }
}
