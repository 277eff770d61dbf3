//! Reads the output of `show -json`, and tells a plan from a state and from anything else.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::error::Category;

use crate::configuration::{Configuration, Variable};
use crate::plan::{Change, PriorState};
use crate::state::{StateResource, Values};

/// The most bytes of JSON that a plan or a state may have. Real ones reach a tenth of it.
const MAX_BYTES: u64 = 1 << 30;

/// Why something is not the plan or the state that was wanted. No message quotes a value, which could be a secret.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Invalid {
    #[error("it is empty or cut short")]
    CutShort,
    #[error("it is not JSON, from line {0}, column {1}")]
    NotJson(usize, usize),
    #[error("it has an unexpected value at line {0}, column {1}")]
    Unexpected(usize, usize),
    #[error("it has no format_version, so `show -json` did not print it")]
    OfAnotherTool,
    /// It is JSON, and only the program that wrote it can read it.
    #[error("it is an encrypted or a remote plan")]
    SavedPlan,
    #[error("its format_version is {0}, and only 1.x is known")]
    Version(String),
    #[error("it is a state")]
    State,
    #[error("it is a plan")]
    Plan,
    #[error("it is marked as errored, so it is not complete")]
    Errored,
    #[error("it is over 1 GB")]
    TooLarge,
    #[error("{0}")]
    Unreadable(String),
}

/// The fields of a plan and of a state that matter here. The others are skipped, and take no memory.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(crate) struct Document {
    format_version: Option<String>,
    planned_values: Option<IgnoredAny>,
    pub resource_changes: Option<Vec<Change>>,
    pub prior_state: Option<PriorState>,
    pub configuration: Option<Configuration>,
    pub variables: Option<BTreeMap<String, Variable>>,
    pub errored: Option<bool>,
    pub values: Option<Values<StateResource>>,
    /// Every state file has this.
    lineage: Option<IgnoredAny>,
    #[serde(alias = "remote_plan_format")]
    encrypted_data: Option<IgnoredAny>,
}

impl Document {
    pub fn read(source: impl Read) -> Result<Self, Invalid> {
        let mut source = source.take(MAX_BYTES + 1);
        let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, &mut source));
        // What follows the first value is checked last, so that a log of JSON lines is called what it is.
        let read = Self::deserialize(&mut json).map(|document| (document, json.end()));
        let invalid = |error: serde_json::Error| match error.classify() {
            Category::Eof if source.limit() == 0 => Invalid::TooLarge,
            Category::Eof => Invalid::CutShort,
            Category::Syntax => Invalid::NotJson(error.line(), error.column()),
            Category::Data => Invalid::Unexpected(error.line(), error.column()),
            Category::Io => Invalid::Unreadable(error.to_string()),
        };
        let (document, end) = read.map_err(invalid)?;
        match &document.format_version {
            None if document.encrypted_data.is_some() => Err(Invalid::SavedPlan),
            None if document.lineage.is_some() => Err(Invalid::State),
            None => Err(Invalid::OfAnotherTool),
            Some(version) if version.split('.').next() != Some("1") => {
                Err(Invalid::Version(deploywatch_core::text::cut(version, 20).into()))
            }
            Some(_) => end.map_err(invalid).map(|()| document),
        }
    }

    pub fn is_plan(&self) -> bool {
        self.planned_values.is_some() || self.resource_changes.is_some() || self.errored.is_some()
    }
}
