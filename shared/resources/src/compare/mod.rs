//! Compares what was declared with what was read back, by meaning.

mod list;
mod matching;
mod policy;
mod scalar;
pub(crate) mod tags;

use deploywatch_core::text;
use serde_json::{Map, Value};

use crate::node::Node;
use crate::path::Path;
use crate::quirks::Quirk;
use crate::transform::Transform;
use crate::{Diff, Finding, FindingKind, Schema, document, value};

/// The name of the rule for values that AWS hides, which an update must send again.
pub(crate) const MASKED: &str = "masked";
pub(crate) const NOT_READ: &str = "not-read";
/// The name of the rule for differences that the table in `quirks.rs` allows.
const QUIRK: &str = "type-rule";
/// A value under such a name is not printed, even where AWS reads it back in clear.
const SECRET_WORDS: [&str; 7] = ["secret", "password", "passphrase", "token", "privatekey", "apikey", "credential"];

/// The resource's account and region, as far as they are known.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub account: Option<String>,
    pub region: Option<String>,
}

/// How the inside of a value is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    /// Only the declared keys are compared.
    #[default]
    Model,
    /// Every key is compared, and so is the order of lists.
    Program,
    /// Every key is compared, and lists are sets.
    Filter,
    /// Like `Filter`, after IAM's equivalent spellings have been normalised.
    Policy,
    /// Only the declared keys are compared, and lists are sets.
    Completed,
}

#[derive(Clone)]
struct Spot<'a> {
    path: Path,
    node: Node<'a>,
    mode: Mode,
    /// If the value is inside a free-form document, the length of the path to that document.
    document: Option<usize>,
    /// The declared object that holds the value.
    holder: &'a Value,
    in_tags: bool,
    /// Whether the schema defines the path's last key. If not, the key is the user's own, as in a map.
    named: bool,
}

impl<'a> Spot<'a> {
    fn key(&self, key: &str, holder: &'a Value) -> Self {
        Self {
            path: self.path.key(key),
            node: self.node.property(key),
            named: self.node.declares(key),
            holder,
            ..*self
        }
    }

    fn member(&self, index: usize, node: &Node<'a>) -> Self {
        Self { path: self.path.index(index), node: node.clone(), ..*self }
    }

    fn inside(&self, mode: Mode) -> Self {
        Self { mode, document: self.document.or(Some(self.path.0.len())), ..self.clone() }
    }

    fn finding(&self, kind: FindingKind, rule: Option<&'static str>, reason: &str) -> Vec<Finding> {
        let mut finding = Finding::new(&self.path, kind, rule, reason);
        finding.unit = finding.unit.first(self.document.unwrap_or(usize::MAX));
        vec![finding]
    }

    fn drift(&self, reason: &str) -> Vec<Finding> {
        self.finding(FindingKind::Drift, None, reason)
    }

    fn equivalent(&self, rule: &'static str, reason: &str) -> Vec<Finding> {
        self.finding(FindingKind::Equivalent, Some(rule), reason)
    }

    fn unverifiable(&self, rule: &'static str, reason: &str) -> Vec<Finding> {
        self.finding(FindingKind::Unverifiable, Some(rule), reason)
    }

    /// Formats a value for a finding. Secrets are hidden, and long values are shortened.
    fn show(&self, shown: &Value) -> String {
        let path = text::folded(&self.path.to_string());
        // In `{Name: PASSWORD, Value: x}`, the name marks the value as a secret just as a key would.
        let label = ["Name", "Key"]
            .iter()
            .filter_map(|key| self.holder.get(key)?.as_str())
            .filter(|_| self.path.name() == "Value");
        let secret =
            label.map(text::folded).chain([path]).any(|name| SECRET_WORDS.iter().any(|word| name.contains(word)));
        match shown {
            Value::Object(_) => "an object".into(),
            Value::Array(items) => format!("a list of {}", items.len()),
            Value::String(_) if secret || value::embedded(shown).is_some() => "a value that is not shown".into(),
            _ => text::cut(&shown.to_string(), 120).into(),
        }
    }
}

fn drifts(findings: &[Finding]) -> bool {
    findings.iter().any(Finding::is_drift)
}

struct Comparer<'a> {
    schema: &'a Schema,
    context: &'a Context,
    /// The whole declared model.
    root: &'a Value,
    transforms: bool,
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
    };
    Diff::of(Comparer { schema, context, root: desired, transforms: true }.compare(&spot, desired, Some(actual)))
}

impl Comparer<'_> {
    fn compare<'v>(&self, spot: &Spot<'v>, desired: &'v Value, actual: Option<&Value>) -> Vec<Finding> {
        let (schema, path) = (self.schema, &spot.path);
        let actual = actual.filter(|actual| !actual.is_null());
        if desired.is_null() {
            return Vec::new();
        } else if schema.write_only.cover(path) {
            return spot.unverifiable("write-only", "it is write-only, so AWS does not read it back");
        } else if actual.is_some_and(value::is_mask) {
            return spot.unverifiable(MASKED, "AWS returns a placeholder instead of the value");
        } else if value::is_unresolved(desired, &spot.node) {
            return spot.unverifiable("unresolved", "only CloudFormation knows what this reference stands for");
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
            findings
        }
    }

    fn absent<'v>(&self, spot: &Spot<'v>, desired: &'v Value) -> Vec<Finding> {
        let omitted = |(quirk, _): &(Quirk, _)| matches!(quirk, Quirk::OmittedWhen(own) if value::text(desired).as_deref() == Some(own));
        if value::is_empty(desired) {
            spot.equivalent("empty", "an empty value is not read back")
        } else if let Some((_, why)) = self.schema.quirks.at(&spot.path).find(omitted) {
            spot.equivalent(QUIRK, why)
        } else if let Some(why) = self.schema.quirks.why(&spot.path, Quirk::NotRead) {
            spot.unverifiable(NOT_READ, why)
        } else if !self.schema.readable && !spot.path.is_in_list() && spot.document.is_none() && !spot.in_tags {
            spot.unverifiable(NOT_READ, "it is absent, but the type has no read handler")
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

    /// Compares a value as a document, if it is a policy, JSON in a string, or listed in `quirks.rs`. Returns `None`
    /// otherwise.
    fn as_document(&self, spot: &Spot<'_>, desired: &Value, actual: &Value) -> Option<Vec<Finding>> {
        // Some types take a document as YAML, and read it back as an object.
        let parse = |own: &Value, other: &Value| {
            let yaml = || {
                document::parse(own.as_str().filter(|_| other.is_object())?.as_bytes()).ok().filter(Value::is_object)
            };
            value::embedded(own).or_else(yaml)
        };
        let (parsed, read) = (parse(desired, actual), parse(actual, desired));
        let in_text = parsed.is_some() || read.is_some();
        let (desired, actual) = (parsed.as_ref().unwrap_or(desired), read.as_ref().unwrap_or(actual));
        if [desired, actual].iter().any(|side| !side.is_object() && !side.is_array()) {
            return None;
        }
        let named = self.schema.quirks.at(&spot.path).find_map(|(quirk, _)| match quirk {
            Quirk::Filter => Some(Mode::Filter),
            Quirk::Program => Some(Mode::Program),
            Quirk::Completed => Some(Mode::Completed),
            _ => None,
        });
        let (findings, rule) =
            if spot.mode != Mode::Policy && policy::is_policy(desired) && !spot.node.declares("Statement") {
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

    fn object<'v>(
        &self,
        spot: &Spot<'v>,
        desired: &'v Value,
        fields: &'v Map<String, Value>,
        read: &Map<String, Value>,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (key, field) in fields {
            let inner = spot.key(key, desired);
            let renamed = self.renamed(&inner, key, read).filter(|_| !read.contains_key(key));
            let rival = rivals(&spot.node, &spot.path, fields, read, key).next().filter(|_| value::is_empty(field));
            findings.extend(match (renamed, rival) {
                (Some((actual, rule, why)), _) if !drifts(&self.compare(&inner, field, Some(actual))) => {
                    inner.equivalent(rule, why)
                }
                (_, Some(rival)) => inner.drift(&format!("{} is chosen in its place", text::cut(rival, 120))),
                _ => self.compare(&inner, field, read.get(key)),
            });
        }
        if matches!(spot.mode, Mode::Program | Mode::Filter | Mode::Policy) {
            // In a filter, even an empty list narrows what matches.
            let counts = |key: &str, extra: &Value| match spot.mode {
                Mode::Policy => !value::is_empty(extra) && !policy::FILLED.contains(&key),
                mode => !value::is_empty(extra) || (mode == Mode::Filter && extra.is_array()),
            };
            for (key, _) in read.iter().filter(|(key, extra)| !fields.contains_key(*key) && counts(key, extra)) {
                findings.extend(spot.key(key, desired).drift("it is there, and is not declared"));
            }
        }
        findings
    }

    /// The value that AWS reads back for `key` under another name, and the rule that allows this.
    fn renamed<'r>(
        &self,
        spot: &Spot<'_>,
        key: &str,
        read: &'r Map<String, Value>,
    ) -> Option<(&'r Value, &'static str, &'static str)> {
        let listed = self.schema.quirks.at(&spot.path).find_map(|(quirk, why)| match quirk {
            Quirk::RenamedTo(name) => Some((read.get(name)?, QUIRK, why)),
            _ => None,
        });
        let holder = || self.schema.root().at(&spot.path.parent());
        let recased =
            || read.iter().find(|(name, _)| !spot.named && name.eq_ignore_ascii_case(key) && holder().declares(name));
        listed.or_else(|| Some((recased()?.1, "key-case", "AWS reads the key back as its schema spells it")))
    }

    fn is_transformed(&self, spot: &Spot<'_>, desired: &Value, actual: Option<&Value>) -> bool {
        let mut transforms =
            self.schema.transforms.iter().filter(|(pattern, _)| self.transforms && pattern.is(&spot.path));
        // Transforms are not applied to versions, because they would accept 8.0.45 for 8.0.4.
        let Some((_, transform)) = transforms.next().filter(|_| !scalar::is_version(spot.path.name(), desired)) else {
            return false;
        };
        let plainly = Comparer { transforms: false, ..*self };
        transform.results(&[spot.holder, self.root]).any(|(source, result)| match (&result, actual) {
            (Value::Null, _) => actual.is_none_or(value::is_empty),
            (Value::String(result), Some(Value::String(actual))) => {
                result == actual || Transform::describes(source, result, actual)
            }
            _ => !drifts(&plainly.compare(spot, &result, actual)),
        })
    }
}

/// The undeclared keys of `read` that stand in place of `key`, as `Block: {}` does for `Allow: {}`.
pub(crate) fn rivals<'a>(
    node: &'a Node<'_>,
    path: &Path,
    declared: &'a Map<String, Value>,
    read: &'a Map<String, Value>,
    key: &'a str,
) -> impl Iterator<Item = &'a String> {
    let is_bare = |branch: &Value| branch.as_object().is_some_and(Map::is_empty);
    let selects = !path.0.is_empty() && declared.get(key).is_some_and(Value::is_object);
    let bare = declared.get(key).is_some_and(is_bare);
    // Few schemas say which keys exclude each other. An empty object that is its parent's only key is taken to be one
    // of several alternatives.
    let replaces = move |other: &Value| match (declared.len(), read.len()) {
        (1, 1) => other.is_object() && (bare || is_bare(other)),
        (1, _) => bare && other.is_object(),
        _ => bare && is_bare(other),
    };
    let undeclared = read.iter().filter(move |(other, _)| !read.contains_key(key) && !declared.contains_key(*other));
    undeclared
        .filter(move |(name, other)| (selects && replaces(other)) || (!other.is_null() && node.separates(key, name)))
        .map(|(name, _)| name)
}
