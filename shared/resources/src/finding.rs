//! The result of a comparison.

use serde::Serialize;
use serde_json::Value;

use crate::node::Node;
use crate::path::Path;
use crate::{Schema, value};

/// The name of the rule for what the user chose not to compare.
pub(crate) const IGNORED: &str = "ignored";
/// The name of the rule for a template's function whose value is not known.
pub(crate) const UNRESOLVED: &str = "unresolved";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Match,
    Drift,
    /// Nothing differs, but no value could be checked either.
    Unverified,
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
    /// How many declared values the finding is about.
    #[serde(skip)]
    pub(crate) values: usize,
}

impl Finding {
    pub(crate) fn new(at: &Path, kind: FindingKind, rule: Option<&'static str>, reason: &str) -> Self {
        let (path, unit) = (at.to_string(), at.outside_lists());
        Self { path, kind, rule, reason: reason.into(), at: at.clone(), unit, values: 1 }
    }

    pub fn is_drift(&self) -> bool {
        self.kind == FindingKind::Drift
    }
}

/// How many of the declared values were compared. A value that the user chose to ignore is in neither count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub checked: usize,
    pub unchecked: usize,
}

impl Counts {
    /// The counts for a declaration of `total` values.
    fn among(total: usize, findings: &[Finding]) -> Self {
        let sum = |is_ignored: bool| -> usize {
            let unverifiable = findings.iter().filter(|finding| finding.kind == FindingKind::Unverifiable);
            unverifiable.filter(|finding| (finding.rule == Some(IGNORED)) == is_ignored).map(|found| found.values).sum()
        };
        let (ignored, unchecked) = (sum(true), sum(false));
        Self { checked: total.saturating_sub(ignored + unchecked), unchecked }
    }

    pub(crate) fn of(desired: &Value, findings: &[Finding]) -> Self {
        Self::among(desired.as_object().into_iter().flatten().map(|(_, field)| value::count(field)).sum(), findings)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diff {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub counts: Counts,
    /// The findings, with drift first.
    pub findings: Vec<Finding>,
}

impl Diff {
    /// The result of these findings about the properties `desired`.
    pub fn about(schema: &Schema, desired: &Value, mut findings: Vec<Finding>) -> Self {
        let mut counts = Counts::of(desired, &findings);
        // The identifier found the resource, so it always matches. Alone, it says nothing of an unresolved declaration.
        let is_identifier =
            |found: &Value, path: &Path, _: &Node<'_>| value::text(found).is_some() && schema.identifier.cover(path);
        let identifiers = value::find(desired, &Path::default(), &schema.root(), is_identifier);
        let checked = identifiers
            .iter()
            .filter(|at| findings.iter().all(|f| f.at != **at || f.kind != FindingKind::Unverifiable));
        if counts.checked <= checked.count() && findings.iter().any(|finding| finding.rule == Some(UNRESOLVED)) {
            counts.checked = 0;
        }
        for Finding { path, reason, .. } in &mut findings {
            (*path, *reason) = (schema.secrets.remove(path), schema.secrets.remove(reason));
        }
        Self::new(counts, findings)
    }

    /// The result of these findings, which were made by comparing `checked` values.
    pub fn among(checked: usize, findings: Vec<Finding>) -> Self {
        Self::new(Counts { checked, ..Counts::among(0, &findings) }, findings)
    }

    /// The result for a resource that does not exist.
    pub fn gone(schema: &Schema, desired: &Value, reason: &str) -> Self {
        Self::about(schema, desired, vec![Finding::new(&Path::default(), FindingKind::Drift, None, reason)])
    }

    fn new(counts: Counts, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| finding.kind);
        let verdict = match counts.checked {
            _ if findings.iter().any(Finding::is_drift) => Verdict::Drift,
            0 => Verdict::Unverified,
            _ => Verdict::Match,
        };
        Self { verdict, counts, findings }
    }
}
