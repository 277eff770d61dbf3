//! CloudFormation Hooks, which can fail a stack's resource or a Cloud Control request.

use serde::{Deserialize, Serialize};

/// One run of a CloudFormation Hook, on a Cloud Control request or on a stack's resource.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    /// The hook's type name.
    pub name: String,
    /// The status of this run.
    pub status: String,
    /// The reason that the hook gave.
    pub message: Option<String>,
    /// Whether the hook's failure mode is `WARN`, so that its failure does not stop the operation.
    pub only_warns: bool,
}

impl Hook {
    /// Whether this run of the hook failed.
    pub fn failed(&self) -> bool {
        matches!(self.status.as_str(), "HOOK_COMPLETE_FAILED" | "HOOK_FAILED")
    }

    pub(crate) fn describe(&self) -> String {
        format!("hook {}: {}", self.name, self.message.as_deref().unwrap_or("the hook gave no reason"))
    }
}
