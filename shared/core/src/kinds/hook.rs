//! CloudFormation Hooks, which can fail a stack's resource or a Cloud Control request.

use serde::{Deserialize, Serialize};

/// One run of a CloudFormation Hook, on a Cloud Control request or on a stack's resource.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    /// The hook's type name.
    pub name: String,
    pub status: String,
    /// The reason that the hook gave.
    pub message: Option<String>,
    /// Whether the hook's failure mode is `WARN`, so that its failure does not stop the operation.
    pub only_warns: bool,
    /// `HookInvocationId`, with which `GetHookResult` finds this run's annotations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invocation_id: Option<String>,
}

/// The result of one of a hook's rules, from `GetHookResult`.
#[derive(Clone, Debug, Default)]
pub struct Annotation {
    /// `AnnotationName`.
    pub name: String,
    /// `Status`: `PASSED`, `FAILED` or `SKIPPED`.
    pub status: String,
    /// `StatusMessage`.
    pub message: Option<String>,
    /// `RemediationMessage`.
    pub remediation: Option<String>,
}

impl Annotation {
    /// Says why the rule failed, if it did. The hook's author wrote its advice, so that does not become a remedy, which
    /// messages show as deploywatch's own words.
    pub(crate) fn failure(&self) -> Option<String> {
        let words: Vec<&str> = self.message.iter().chain(&self.remediation).map(String::as_str).collect();
        let why = if words.is_empty() { String::new() } else { format!(": {}", words.join("; ")) };
        (self.status == "FAILED").then(|| format!("rule {} failed{why}", self.name))
    }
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
