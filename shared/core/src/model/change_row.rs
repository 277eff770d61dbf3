//! One thing that a deployment changes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Verb;
use crate::text;

/// The most bytes of a name or a version.
const MAX_TEXT: usize = 300;

/// What a deployment does to one thing. The order is that of a report, which has the riskiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    /// A new resource takes its place.
    Replaced,
    /// It is deleted, or taken out of the stack.
    Removed,
    /// It is updated in place.
    Changed,
    /// It is created or imported.
    Added,
}

impl From<Verb> for Action {
    fn from(verb: Verb) -> Self {
        match verb {
            Verb::Create | Verb::Import => Self::Added,
            Verb::Delete => Self::Removed,
            Verb::Update | Verb::Renew | Verb::None => Self::Changed,
        }
    }
}

/// One thing that a deployment changes. It has names and versions, and never a property's value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangeRow {
    /// What the deployment does to it.
    pub action: Action,
    /// A path of logical ids, or a name such as `task definition` or `image of app`.
    pub name: String,
    /// Its CloudFormation type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    /// Its version before the deployment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The version that is deployed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

impl ChangeRow {
    pub(crate) fn new(action: Action, name: &str, resource_type: Option<&str>) -> Self {
        let cut = |words: &str| text::excerpt(words, MAX_TEXT);
        Self { action, name: cut(name), resource_type: resource_type.map(cut), from: None, to: None }
    }

    #[must_use]
    pub(crate) fn with_versions(self, from: Option<&str>, to: Option<&str>) -> Self {
        let cut = |version: &str| text::excerpt(version, MAX_TEXT);
        Self { from: from.map(cut), to: to.map(cut), ..self }
    }
}
