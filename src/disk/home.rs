//! Where harnery keeps its files.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

const SETTINGS: &str = "config.toml";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Home {
    /// The folder whose files make processes share one gate.
    pub state: PathBuf,
    /// The settings file.
    pub settings: PathBuf,
}

impl Home {
    pub fn at(folder: PathBuf) -> Self {
        Self { settings: folder.join(SETTINGS), state: folder }
    }

    pub fn from_env() -> Result<Self> {
        if let Some(folder) = env::var_os("HARNERY_HOME").filter(|folder| !folder.is_empty()) {
            return Ok(Self::at(path::absolute(folder).context("HARNERY_HOME")?));
        }
        let settings = xdg_folder("XDG_CONFIG_HOME", ".config")?.join(SETTINGS);
        Ok(Self { state: xdg_folder("XDG_STATE_HOME", ".local/state")?, settings })
    }
}

fn xdg_folder(variable: &str, under_home: &str) -> Result<PathBuf> {
    // The XDG specification has a relative path ignored.
    let base = env::var_os(variable).map(PathBuf::from).filter(|base| base.is_absolute());
    let home = || env::home_dir().filter(|home| home.is_absolute());
    let base = base.or_else(|| Some(home()?.join(under_home)));
    Ok(base.context("there is no home folder: set HOME or HARNERY_HOME")?.join("harnery"))
}
