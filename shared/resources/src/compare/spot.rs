//! A place in a declaration, and the findings that are made about it.

use deploywatch_core::text;
use serde_json::Value;

use super::{policy, tags};
use crate::finding::UNRESOLVED;
use crate::node::Node;
use crate::path::Path;
use crate::{Finding, FindingKind, Schema, privacy, value};

const NOT_SHOWN: &str = "a value that is not shown";

/// How the inside of a value is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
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

/// What the findings about a place may show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shown {
    Everything,
    /// The path, and any value that is not text.
    NoText,
    OnlyPath,
    /// Not even the keys inside a document, because a `NoEcho` parameter may have given one.
    Nothing,
}

/// The place in a declaration that is being compared.
#[derive(Clone)]
pub struct Spot<'a> {
    pub schema: &'a Schema,
    pub path: Path,
    pub node: Node<'a>,
    pub mode: Mode,
    /// If the value is inside a free-form document, the length of the path to that document.
    pub document: Option<usize>,
    /// The declared object that holds the value.
    pub holder: &'a Value,
    pub in_tags: bool,
    /// Whether the schema defines the path's last key. If not, the key is the user's own, as in a map.
    pub named: bool,
    /// Whether the schema requires the path's last key.
    pub required: bool,
    pub shown: Shown,
}

impl<'a> Spot<'a> {
    pub fn root(schema: &'a Schema, desired: &'a Value) -> Self {
        Self {
            schema,
            path: Path::default(),
            node: schema.root(),
            mode: Mode::Model,
            document: None,
            holder: desired,
            in_tags: false,
            named: true,
            required: false,
            shown: Shown::Everything,
        }
    }

    pub fn key(&self, key: &str, holder: &'a Value) -> Self {
        let path = self.path.key(key);
        let is_named_by_user = match self.mode {
            // IAM chose a policy's keys. A condition can hold a shared secret, such as an external id.
            Mode::Policy => key == "Condition",
            _ => !self.schema.holds_tags(&self.path.holding_key()) && privacy::is_named_by_user(&self.node, key),
        };
        // In the tag `{Key: password, Value: x}`, the key marks the value as a secret just as a property's name would.
        let label = tags::key_of(holder).filter(|_| key.ends_with("Value"));
        let shown = if self.schema.secret_paths.contains(&path) {
            Shown::Nothing
        } else if is_named_by_user {
            Shown::OnlyPath
        } else if privacy::has_secret_name(key) || label.is_some_and(|label| privacy::has_secret_name(&label)) {
            Shown::NoText
        } else {
            Shown::Everything
        };
        let (node, named, required) = (self.node.property(key), self.node.declares(key), self.node.requires(key));
        Self { path, node, named, required, holder, shown: shown.max(self.shown), ..*self }
    }

    pub fn member(&self, index: usize, node: &Node<'a>) -> Self {
        Self { path: self.path.index(index), node: node.clone(), required: false, ..*self }
    }

    pub fn inside(&self, mode: Mode) -> Self {
        Self { mode, document: self.document.or(Some(self.path.0.len())), ..self.clone() }
    }

    pub fn finding(&self, kind: FindingKind, rule: Option<&'static str>, reason: &str) -> Vec<Finding> {
        let document = self.path.first(self.document.unwrap_or(usize::MAX));
        let mut finding = Finding::new(&self.path, kind, rule, reason);
        finding.unit = document.outside_lists();
        if self.shown == Shown::Nothing {
            finding.path = document.to_string();
        }
        vec![finding]
    }

    pub fn drift(&self, reason: &str) -> Vec<Finding> {
        self.finding(FindingKind::Drift, None, reason)
    }

    pub(crate) fn equivalent(&self, rule: &'static str, reason: &str) -> Vec<Finding> {
        self.finding(FindingKind::Equivalent, Some(rule), reason)
    }

    pub(crate) fn unverifiable(&self, rule: &'static str, reason: &str) -> Vec<Finding> {
        self.finding(FindingKind::Unverifiable, Some(rule), reason)
    }

    pub(crate) fn unresolved(&self, declared: &Value) -> Vec<Finding> {
        self.all_unverifiable(declared, UNRESOLVED, "only CloudFormation knows what this reference stands for")
    }

    /// The drift, if a policy's resource or principal is declared as an unresolved reference and has become a wildcard.
    pub(crate) fn widened(&self, function: &Value, read: &Value) -> Option<Vec<Finding>> {
        let names_something = self.mode == Mode::Policy && ["Resource", "AWS"].contains(&self.path.name());
        (names_something && policy::is_wider_than(function, read))
            .then(|| self.drift("a reference is declared, but it is a wildcard"))
    }

    /// Like [`Spot::unverifiable`], for every value in `declared`.
    pub(crate) fn all_unverifiable(&self, declared: &Value, rule: &'static str, reason: &str) -> Vec<Finding> {
        let values = value::count(declared);
        self.unverifiable(rule, reason).into_iter().map(|finding| Finding { values, ..finding }).collect()
    }

    /// Formats a value for a finding. Secrets are hidden, and long values are shortened.
    pub fn show(&self, shown: &Value) -> String {
        match shown {
            Value::Object(_) => "an object".into(),
            Value::Array(items) => format!("a list of {}", items.len()),
            _ if self.shown >= Shown::OnlyPath => NOT_SHOWN.into(),
            Value::String(_) if self.shown == Shown::NoText || value::embedded(shown).is_some() => NOT_SHOWN.into(),
            _ => text::cut(&self.schema.secrets.remove(&shown.to_string()), 120).into(),
        }
    }
}
