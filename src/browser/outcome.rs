//! What a verb found.

use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::output::Summary;

/// Apart from `picture` and `failure`, which their reader takes out, this is a line of `--json`.
#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub html: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// What a script gave. `undefined` is absent, and `null` is present.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub value: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tabs: Option<Vec<TabInfo>>,
    /// In base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

pub(super) fn present<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> Result<Option<serde_json::Value>, D::Error> {
    serde_json::Value::deserialize(from).map(Some)
}

#[derive(Serialize, Deserialize)]
pub struct TabInfo {
    pub tab: u32,
    pub current: bool,
    pub url: String,
    pub title: String,
}

impl Outcome {
    pub fn failed(error: &anyhow::Error) -> Self {
        Self { failure: Some(error.into()), ..Self::default() }
    }

    /// Adds a later verb's findings, for a command that runs several as one.
    pub fn absorb(&mut self, later: Self) {
        self.summary
            .add_wait(std::time::Duration::from_millis(later.summary.waited_ms.unwrap_or(0)));
        self.text = later.text.or(self.text.take());
        self.html = later.html.or(self.html.take());
        self.snapshot = later.snapshot.or(self.snapshot.take());
        self.value = later.value.or(self.value.take());
        self.picture = later.picture.or(self.picture.take());
        self.failure = Failure::worst(self.failure.take(), later.failure);
    }
}
