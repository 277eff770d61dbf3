//! What the looks at a rollout remember. All of it is stored, and each small struct as a JSON array of its fields.

use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use super::unchanged::SmallRollout;
use crate::model::Time;

/// What the looks at a rollout remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    pub(super) delete: Option<KnownDelete>,
    pub(super) awaited: Option<AwaitedAccounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) counted: Option<AccountCount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) small: Option<SmallRollout>,
}

/// The latest delete.
#[derive(Clone, Copy, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub(super) struct KnownDelete {
    /// The summary's time when a look first saw the delete. No API gives its real start.
    pub began: Time,
    pub failed_at: Option<Time>,
}

/// The active accounts that lacked a final row when the organization's accounts were last listed.
#[derive(Clone, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub(super) struct AwaitedAccounts {
    /// The first few of them.
    pub sample: Vec<String>,
    pub count: u64,
    pub listed_at: Time,
}

/// How many accounts one operation will reach.
#[derive(Clone, Copy, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub(super) struct AccountCount {
    pub operation_began: Time,
    /// It is `None` if the accounts could not be listed.
    pub accounts: Option<u64>,
}
