//! A place in a declaration, and the findings that are made about it.

use deploywatch_core::text;
use serde_json::Value;

use crate::node::Node;
use crate::path::Path;
use crate::{Finding, FindingKind, value};

/// A value under such a name is not printed, even where AWS reads it back in clear.
const SECRET_WORDS: [&str; 7] = ["secret", "password", "passphrase", "token", "privatekey", "apikey", "credential"];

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

/// The place in a declaration that is being compared.
#[derive(Clone)]
pub struct Spot<'a> {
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
    /// The paths whose values are never shown, such as those that came from a `NoEcho` parameter.
    pub secrets: &'a [Path],
}

impl<'a> Spot<'a> {
    pub fn key(&self, key: &str, holder: &'a Value) -> Self {
        Self {
            path: self.path.key(key),
            node: self.node.property(key),
            named: self.node.declares(key),
            holder,
            ..*self
        }
    }

    pub fn member(&self, index: usize, node: &Node<'a>) -> Self {
        Self { path: self.path.index(index), node: node.clone(), ..*self }
    }

    pub fn inside(&self, mode: Mode) -> Self {
        Self { mode, document: self.document.or(Some(self.path.0.len())), ..self.clone() }
    }

    pub fn finding(&self, kind: FindingKind, rule: Option<&'static str>, reason: &str) -> Vec<Finding> {
        let mut finding = Finding::new(&self.path, kind, rule, reason);
        finding.unit = finding.unit.first(self.document.unwrap_or(usize::MAX));
        vec![finding]
    }

    pub fn drift(&self, reason: &str) -> Vec<Finding> {
        self.finding(FindingKind::Drift, None, reason)
    }

    pub fn equivalent(&self, rule: &'static str, reason: &str) -> Vec<Finding> {
        self.finding(FindingKind::Equivalent, Some(rule), reason)
    }

    pub fn unverifiable(&self, rule: &'static str, reason: &str) -> Vec<Finding> {
        self.finding(FindingKind::Unverifiable, Some(rule), reason)
    }

    pub fn unresolved(&self, declared: &Value) -> Vec<Finding> {
        self.all_unverifiable(declared, "unresolved", "only CloudFormation knows what this reference stands for")
    }

    /// Like [`Spot::unverifiable`], for every value in `declared`.
    pub fn all_unverifiable(&self, declared: &Value, rule: &'static str, reason: &str) -> Vec<Finding> {
        let values = value::count(declared);
        self.unverifiable(rule, reason).into_iter().map(|finding| Finding { values, ..finding }).collect()
    }

    /// Formats a value for a finding. Secrets are hidden, and long values are shortened.
    pub fn show(&self, shown: &Value) -> String {
        let path = text::folded(&self.path.to_string());
        // In `{Name: PASSWORD, Value: x}`, the name marks the value as a secret just as a key would.
        let label = ["Name", "Key"]
            .iter()
            .filter_map(|key| self.holder.get(key)?.as_str())
            .filter(|_| self.path.name() == "Value");
        let secret =
            label.map(text::folded).chain([path]).any(|name| SECRET_WORDS.iter().any(|word| name.contains(word)));
        let no_echo = self.secrets.iter().any(|hidden| self.path.starts_with(hidden));
        match shown {
            Value::Object(_) => "an object".into(),
            Value::Array(items) => format!("a list of {}", items.len()),
            _ if no_echo => "a value that is not shown".into(),
            Value::String(_) if secret || value::embedded(shown).is_some() => "a value that is not shown".into(),
            _ => text::cut(&shown.to_string(), 120).into(),
        }
    }
}
