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

/// The rules for values that AWS does not show, which an update must send again.
pub(crate) const MASKED: &str = "masked";
pub(crate) const NOT_READ: &str = "not-read";
/// The rule of the table of quirks.
const QUIRK: &str = "type-rule";
/// A value under such a name is not printed, even where AWS reads it back in clear.
const SECRET_WORDS: [&str; 7] = ["secret", "password", "passphrase", "token", "privatekey", "apikey", "credential"];

/// Where the resource lies, as far as that is known.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub account: Option<String>,
    pub region: Option<String>,
}

/// How the inside of a value is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    /// Only what was declared counts.
    #[default]
    Model,
    /// Every key counts, and so does order.
    Program,
    /// Every key counts, and lists are sets.
    Filter,
    /// As a filter, once IAM's spellings are made one.
    Policy,
    /// Only what was declared counts, and lists are sets.
    Completed,
}

#[derive(Clone)]
struct Spot<'a> {
    path: Path,
    node: Node<'a>,
    mode: Mode,
    /// The length of the path to the document that it lies in.
    document: Option<usize>,
    /// The declared object that holds it.
    holder: &'a Value,
    in_tags: bool,
    /// The schema has its last key, which is therefore not the user's own.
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

    /// A value, as far as it is safe and short enough to show.
    fn show(&self, shown: &Value) -> String {
        let path = text::folded(&self.path.to_string());
        // A variable's name says as much as a key does.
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
    /// All that was declared.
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
            return spot.unverifiable(MASKED, "AWS reads back a mask in its place");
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
            spot.equivalent("transform", "the schema says that AWS reads it back so")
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
            // A list of nothing but write-only values leaves nothing to read back.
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
        if findings.is_empty() { spot.equivalent("single", "a list of one equals its member") } else { findings }
    }

    /// Compares a policy, JSON in a text, or a document that the table names. `None`: it is none of these.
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
                (findings, ("policy", "it is the same policy, spelled otherwise"))
            } else if in_text || (named.is_some() && spot.mode == Mode::Model) {
                let findings = self.compare(&spot.inside(named.unwrap_or(Mode::Program)), desired, Some(actual));
                (findings, ("json", "it is the same document, spelled otherwise"))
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

    /// What is read back for `key` under another name, with the rule that says so.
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
        // A transform would take 8.0.4 for 8.0.45.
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
    // Few schemas say which keys exclude each other, but a bare object that stands alone can only be a choice.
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
