//! One row of a release's table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, State, Targets, Time, Verb};

/// What became of one member of a release. The order is that of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// Its operation failed or was cancelled, or it was left as an earlier failure had left it.
    Failed,
    /// Its wait ended without a verdict.
    Unknown,
    /// Its operation has not ended.
    Running,
    /// No operation began on it, and either the command failed or the member does not exist.
    #[strum(to_string = "not reached")]
    NotReached,
    /// Its operation passed.
    Deployed,
    /// No operation began on it, and it is healthy.
    Unchanged,
    /// No operation has begun on it so far.
    Waiting,
}

/// One member of a release. The fields besides `outcome` are those of the member's own report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MemberRow {
    /// What became of it.
    pub outcome: Outcome,
    /// Its address, if it is a resource of a Terraform plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// Its kind.
    #[schemars(with = "String")]
    pub kind: Kind,
    /// Its name.
    pub target: String,
    /// Its account.
    pub account: String,
    /// Its region.
    pub region: String,
    /// The id of its deployment.
    pub id: String,
    /// The state of its deployment.
    pub state: State,
    /// What its deployment set out to do.
    pub operation: Verb,
    /// When its deployment began.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub started_at: Option<Time>,
    /// When its deployment ended.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub settled_at: Option<Time>,
    /// The counts of its accounts or instances, if its kind has those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub targets: Option<Targets>,
}
