//! CloudFormation Hooks, which can fail a stack's resource or a Cloud Control request.

use serde::{Deserialize, Serialize};

/// A hook's run, on a request or on a stack's resource.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    pub name: String,
    pub status: String,
    pub message: Option<String>,
    /// Its failure mode is `WARN`.
    pub only_warns: bool,
}

impl Hook {
    pub fn failed(&self) -> bool {
        matches!(self.status.as_str(), "HOOK_COMPLETE_FAILED" | "HOOK_FAILED")
    }

    pub(crate) fn describe(&self) -> String {
        format!("hook {}: {}", self.name, self.message.as_deref().unwrap_or("it gave no reason"))
    }
}
