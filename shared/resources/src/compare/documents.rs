//! Compares free-form documents: policies, JSON in a string, and definitions with substitutions.

use serde_json::Value;

use super::{Comparer, Mode, Spot, policy};
use crate::rules::Rule;
use crate::{Finding, FindingKind, document, value};

impl Comparer<'_> {
    /// Compares a value as a document, if it is a policy, JSON in a string, or listed in `rules.yaml`. Returns `None`
    /// otherwise.
    pub(super) fn as_document(&self, spot: &Spot<'_>, desired: &Value, actual: &Value) -> Option<Vec<Finding>> {
        let named = self.schema.rules.at(&spot.path).find_map(|(rule, _)| match rule {
            Rule::Filter => Some(Mode::Filter),
            Rule::Program => Some(Mode::Program),
            Rule::Completed => Some(Mode::Completed),
            _ => None,
        });
        // Some types take a document as YAML, and read it back as an object or as JSON.
        let parse = |own: &Value, other: &Value| {
            let yaml = || {
                let text =
                    own.as_str().filter(|_| other.is_object() || (named.is_some() && spot.mode == Mode::Model))?;
                document::parse(text.as_bytes()).ok().filter(Value::is_object)
            };
            value::embedded(own).or_else(yaml)
        };
        let (parsed, read) = (parse(desired, actual), parse(actual, desired));
        let in_text = parsed.is_some() || read.is_some();
        let (desired, actual) = (parsed.as_ref().unwrap_or(desired), read.as_ref().unwrap_or(actual));
        if [desired, actual].iter().any(|side| !side.is_object() && !side.is_array()) {
            return None;
        }
        let (findings, rule) = if spot.mode != Mode::Policy
            && [desired, actual].into_iter().any(policy::is_policy)
            && !spot.node.declares("Statement")
        {
            let findings =
                self.compare(&spot.inside(Mode::Policy), &policy::normal(desired), Some(&policy::normal(actual)));
            (findings, ("policy", "it is the same policy, written differently"))
        } else if in_text || (named.is_some() && spot.mode == Mode::Model) {
            let findings = self.compare(&spot.inside(named.unwrap_or(Mode::Program)), desired, Some(actual));
            (findings, ("json", "it is the same document, written differently"))
        } else {
            return None;
        };
        let same = findings.iter().all(|finding| finding.kind == FindingKind::Equivalent);
        Some(if same && (in_text || desired != actual) { spot.equivalent(rule.0, rule.1) } else { findings })
    }
}

/// A document with each `${NAME}` replaced from `substitutions`, as Step Functions does before it stores a definition.
pub(crate) fn substituted(declared: &Value, substitutions: &Value) -> Value {
    let mut text = declared.as_str().map_or_else(|| declared.to_string(), Into::into);
    if value::function(substitutions).is_some() {
        text = text.replace("${", "{{resolve:");
    }
    for (name, given) in substitutions.as_object().into_iter().flatten() {
        // A value that is itself unresolved is marked as a dynamic reference, so that its place is unverifiable.
        let inserted = value::text(given).unwrap_or_else(|| format!("{{{{resolve:{name}}}}}"));
        let placeholder = format!("${{{name}}}");
        if text.len() + text.matches(&placeholder).count().saturating_mul(inserted.len()) <= document::MAX_BYTES {
            text = text.replace(&placeholder, &inserted);
        }
    }
    let text = Value::String(text);
    value::embedded(&text).unwrap_or(text)
}
