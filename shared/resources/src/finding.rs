//! The result of a comparison.

use serde::Serialize;

use crate::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Match,
    Drift,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Drift,
    /// The value cannot be checked, because it is write-only, masked, or an unresolved template function.
    Unverifiable,
    /// The value is written differently, and means the same.
    Equivalent,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// A JSON pointer into what was declared.
    pub path: String,
    pub kind: FindingKind,
    /// The name of the rule that tolerates the difference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<&'static str>,
    /// The difference in words. It never holds a secret.
    pub reason: String,
    #[serde(skip)]
    pub(crate) at: Path,
    /// The path that a patch must replace to fix it. A list or a document is replaced whole.
    #[serde(skip)]
    pub(crate) unit: Path,
}

impl Finding {
    pub(crate) fn new(at: &Path, kind: FindingKind, rule: Option<&'static str>, reason: &str) -> Self {
        Self { path: at.to_string(), kind, rule, reason: reason.into(), at: at.clone(), unit: at.outside_lists() }
    }

    pub fn is_drift(&self) -> bool {
        self.kind == FindingKind::Drift
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diff {
    pub verdict: Verdict,
    /// The findings, with drift first.
    pub findings: Vec<Finding>,
}

impl Diff {
    pub fn of(mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| finding.kind);
        Self { verdict: if findings.iter().any(Finding::is_drift) { Verdict::Drift } else { Verdict::Match }, findings }
    }
}
