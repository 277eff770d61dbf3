//! Compares what was declared with what was read back, by meaning.

mod documents;
mod list;
mod matching;
mod object;
mod policy;
mod scalar;
mod spot;
pub(crate) mod tags;

pub(crate) use object::rivals;
use serde_json::Value;
use spot::{Mode, Spot};

use crate::finding::IGNORED;
use crate::path::Path;
use crate::rules::Rule;
use crate::transform::Evaluator;
use crate::{Diff, Finding, FindingKind, Schema, value};

/// The name of the rule for values that AWS hides, which an update must send again.
pub(crate) const MASKED: &str = "masked";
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
    let spot = Spot {
        path: Path::default(),
        node: schema.root(),
        mode: Mode::Model,
        document: None,
        holder: desired,
        in_tags: false,
        named: true,
        secrets: &schema.secrets,
    };
    let transforms = Evaluator::new(schema, desired);
    let comparer = Comparer { schema, context, desired, actual, transforms: Some(&transforms) };
    Diff::about(desired, comparer.compare(&spot, desired, Some(actual)))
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
            return spot.all_unverifiable(desired, "write-only", "it is write-only, so AWS does not read it back");
        } else if actual.is_some_and(value::is_mask) {
            return spot.all_unverifiable(desired, MASKED, "AWS returns a placeholder instead of the value");
        } else if value::is_unresolved(desired, &spot.node) {
            return spot.unresolved(desired);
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

    fn absent<'v>(&self, spot: &Spot<'v>, desired: &'v Value) -> Vec<Finding> {
        // Some read handlers omit what is switched off, so an absent value never passes for `true`.
        let is_default = |default: &Value| {
            value::text(default).is_some_and(|own| own != "true" && Some(own) == value::text(desired))
        };
        if value::is_empty(desired) {
            spot.equivalent("empty", "an empty value is not read back")
        } else if let Some(why) = self.schema.rules.why(&spot.path, &Rule::NotRead) {
            spot.all_unverifiable(desired, NOT_READ, why)
        } else if !self.schema.readable && !spot.path.is_in_list() && spot.document.is_none() && !spot.in_tags {
            spot.all_unverifiable(desired, NOT_READ, "it is absent, but the type has no read handler")
        } else if spot.named && spot.node.values("default").any(is_default) {
            spot.equivalent("default", "it is absent, and the schema says that this value is its default")
        } else if let Value::Object(fields) = desired {
            fields.iter().flat_map(|(key, field)| self.compare(&spot.key(key, desired), field, None)).collect()
        } else if let Value::Array(items) = desired {
            // If a list holds only write-only values, AWS reads back no list at all.
            let node = spot.node.items();
            let inner: Vec<_> = items
                .iter()
                .enumerate()
                .flat_map(|(i, item)| self.compare(&spot.member(i, &node), item, None))
                .collect();
            let hidden = !drifts(&inner) && inner.iter().any(|finding| finding.kind == FindingKind::Unverifiable);
            if hidden { inner } else { spot.drift(&format!("{} is declared, but it is absent", spot.show(desired))) }
        } else {
            spot.drift(&format!("{} is declared, but it is absent", spot.show(desired)))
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
                (Rule::OmittedWhen(omitted), None) => value::text(omitted).is_some_and(|omitted| {
                    value::text(desired).is_some_and(|declared| declared.eq_ignore_ascii_case(&omitted))
                }),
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
                    let inner = Spot { secrets: std::slice::from_ref(&spot.path), ..spot.inside(Mode::Program) };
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
