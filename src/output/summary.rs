//! The fields that every command's `--json` has.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Console;
use crate::failure::{Exit, Failure};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub final_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waited_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Summary {
    pub fn add_wait(&mut self, waited: Duration) {
        *self.waited_ms.get_or_insert(0) += waited.as_millis() as u64;
    }

    pub fn set_failure(&mut self, failure: &Failure) {
        self.error = Some(failure.message.clone());
        self.retry_at = failure.retry_at.clone().or(self.retry_at.take());
    }

    /// Reports the failure, here and on the console, and returns its exit code.
    pub fn fail(&mut self, failure: &Failure, console: &Console) -> Exit {
        console.error(&failure.message);
        self.set_failure(failure);
        failure.exit
    }
}
