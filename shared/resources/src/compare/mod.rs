//! Compares what was declared with what was read back, by meaning.

mod absent;
mod documents;
mod list;
mod matching;
mod object;
mod order;
pub(crate) mod policy;
mod scalar;
mod spot;
pub(crate) mod tags;

use std::collections::HashMap;

pub(crate) use matching::Catalogue;
pub(crate) use object::rivals;
use serde_json::Value;
use spot::{Mode, Shown, Spot};

use crate::finding::IGNORED;
use crate::path::{Part, Path};
use crate::rules::Rule;
use crate::transform::Evaluator;
use crate::{Diff, Finding, FindingKind, Schema, value};

/// The name of the rule for values that AWS hides, which an update must send again.
pub(crate) const MASKED: &str = "masked";
pub(crate) const WRITE_ONLY: &str = "write-only";
pub(crate) const NOT_READ: &str = "not-read";
/// The name of the rule for differences that a row of `rules.yaml`, or of a user's table, allows.
const TYPE_RULE: &str = "type-rule";

/// The resource's account and region, as far as they are known.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub account: Option<String>,
    pub region: Option<String>,
}

fn drifts(findings: &[Finding]) -> bool {
    findings.iter().any(Finding::is_drift)
}

struct Comparer<'a> {
    schema: &'a Schema,
    context: &'a Context,
    /// The whole declared model.
    desired: &'a Value,
    /// The whole read-back.
    actual: &'a Value,
    /// It is `None` while a transform's own result is compared.
    transforms: Option<&'a Evaluator<'a>>,
}

/// Compares only what `desired` declares.
pub fn diff(schema: &Schema, desired: &Value, actual: &Value, context: &Context) -> Diff {
    let transforms = Evaluator::new(schema, desired);
    let comparer = Comparer { schema, context, desired, actual, transforms: Some(&transforms) };
    Diff::about(schema, desired, comparer.compare(&Spot::root(schema, desired), desired, Some(actual)))
}

/// Pairs the members of two lists at `path` as [`diff`] does, in the declaration `desired`. Returns the position in `read`
/// of each declared member that matches one.
pub(crate) fn matching_members(
    schema: &Schema,
    context: &Context,
    desired: &Value,
    path: &Path,
    declared: &[Value],
    read: &[Value],
) -> HashMap<usize, usize> {
    let spot = path.0.iter().fold(Spot::root(schema, desired), |spot, part| match part {
        Part::Key(key) => spot.key(key, value::get(desired, &spot.path).unwrap_or(&Value::Null)),
        Part::Index(index) => spot.member(*index, &spot.node.items()),
    });
    let transforms = Evaluator::new(schema, desired);
    let comparer = Comparer { schema, context, desired, actual: &Value::Null, transforms: Some(&transforms) };
    comparer.partners(&spot, declared, read)
}

impl Comparer<'_> {
    fn compare<'v>(&self, spot: &Spot<'v>, desired: &'v Value, actual: Option<&Value>) -> Vec<Finding> {
        let (schema, path) = (self.schema, &spot.path);
        let actual = actual.filter(|actual| !actual.is_null());
        if desired.is_null() {
            return Vec::new();
        } else if let Some(why) = schema.rules.why(path, &Rule::Ignore) {
            return spot.all_unverifiable(desired, IGNORED, why);
        } else if schema.write_only.cover(path) {
            return spot.all_unverifiable(desired, WRITE_ONLY, "it is write-only, so AWS does not read it back");
        } else if actual.is_some_and(value::is_mask) {
            return spot.all_unverifiable(desired, MASKED, "AWS returns a placeholder instead of the value");
        } else if value::is_unresolved(desired, &spot.node) {
            return actual.and_then(|actual| spot.widened(desired, actual)).unwrap_or_else(|| spot.unresolved(desired));
        }
        let findings = match actual {
            Some(actual) => self.present(spot, desired, actual),
            None => self.absent(spot, desired),
        };
        if !drifts(&findings) {
            findings
        } else if schema.read_only.cover(path) {
            spot.equivalent("read-only", "AWS sets it, whatever is declared")
        } else if self.is_transformed(spot, desired, actual) {
            spot.equivalent("transform", "the schema's propertyTransform says that AWS returns it in this form")
        } else {
            self.by_type_rule(spot, desired, actual).unwrap_or(findings)
        }
    }

    fn present<'v>(&self, spot: &Spot<'v>, desired: &'v Value, actual: &Value) -> Vec<Finding> {
        let plain = !desired.is_object() && !desired.is_array();
        if plain && desired == actual {
            return Vec::new();
        }
        if let Some(findings) = self.as_tags(spot, desired, actual).or_else(|| self.as_document(spot, desired, actual))
        {
            return findings;
        }
        match (desired, actual) {
            (Value::Object(fields), Value::Object(read)) => self.object(spot, desired, fields, read),
            (Value::Array(items), Value::Array(read)) => self.list(spot, items, read),
            _ if value::is_empty(desired) && value::is_empty(actual) => spot.equivalent("empty", "both are empty"),
            (Value::Array(items), _) if items.len() == 1 => {
                self.single(spot, self.list(spot, items, std::slice::from_ref(actual)))
            }
            (_, Value::Array(read)) if read.len() == 1 => self.single(spot, self.compare(spot, desired, read.first())),
            _ => self.scalar(spot, desired, actual),
        }
    }

    fn single(&self, spot: &Spot<'_>, findings: Vec<Finding>) -> Vec<Finding> {
        if findings.is_empty() {
            spot.equivalent("single", "a list with one member equals that member")
        } else {
            findings
        }
    }

    /// The findings under a rule of the table that explains why a value which differs is no drift.
    fn by_type_rule(&self, spot: &Spot<'_>, desired: &Value, actual: Option<&Value>) -> Option<Vec<Finding>> {
        let number = |found: Option<&Value>| found.and_then(value::number);
        self.schema.rules.at(&spot.path).find_map(|(rule, why)| {
            let holds = match (rule, actual) {
                (Rule::EmptyMeans(default), Some(_)) if value::is_empty(desired) && !value::is_empty(default) => {
                    !drifts(&self.compare(&spot.inside(Mode::Program), default, actual))
                }
                (Rule::ZeroMeans(sibling), Some(_)) if number(Some(desired)) == Some(0.0) => {
                    number(spot.holder.get(sibling)).is_some_and(|meant| number(actual) == Some(meant))
                }
                (Rule::GrowsUpTo(limit), Some(_)) => {
                    let limit = number(self.desired.get(limit)).or(number(self.actual.get(limit)))?;
                    (number(Some(desired))?..=limit).contains(&number(actual)?)
                }
                // The document is compared as a program, which also keeps this rule from applying to its own result.
                (Rule::SubstitutedFrom(sibling), Some(_)) if spot.mode == Mode::Model => {
                    let document = documents::substituted(desired, spot.holder.get(sibling)?);
                    // The substitutions are write-only and can be secrets, so no finding shows a value.
                    let inner = Spot { shown: spot.shown.max(Shown::OnlyPath), ..spot.inside(Mode::Program) };
                    let findings = self.compare(&inner, &document, actual);
                    if findings.iter().any(|finding| finding.kind != FindingKind::Equivalent) {
                        return Some(findings);
                    }
                    true
                }
                _ => false,
            };
            holds.then(|| spot.equivalent(TYPE_RULE, why))
        })
    }

    fn is_ignored(&self, spot: &Spot<'_>) -> bool {
        self.schema.rules.why(&spot.path, &Rule::Ignore).is_some()
    }

    fn is_transformed(&self, spot: &Spot<'_>, desired: &Value, actual: Option<&Value>) -> bool {
        // Transforms are not applied to versions, because they would accept 8.0.45 for 8.0.4.
        let Some(transforms) = self.transforms.filter(|_| !scalar::is_version(spot.path.name(), desired)) else {
            return false;
        };
        let plainly = Comparer { transforms: None, ..*self };
        transforms.outcomes(&spot.path, spot.holder).iter().any(|outcome| match (&outcome.value, actual) {
            (Value::Null, _) => actual.is_none_or(value::is_empty),
            (Value::String(_), Some(Value::String(actual))) => outcome.describes(actual),
            (result, _) => !drifts(&plainly.compare(spot, result, actual)),
        })
    }
}
