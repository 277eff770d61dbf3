//! Finds the changes of an update that did not take effect.
//!
//! A provider can report success after AWS has undone a change. It then reads the old value back into the state. So an
//! attribute counts if it still equals `before`. Comparing it with `after` would trip on every value that AWS respells.

use std::collections::BTreeSet;

use deploywatch_core::{NotInEffect, text};
use serde_json::Value;

use crate::object::{entries, marks_at};
use crate::plan::Written;
use crate::types;

const APPLY_IMMEDIATELY: &str = "apply_immediately";
/// The most bytes of an attribute's path in a report. The key of a map can be of any length.
const MAX_PATH: usize = 256;

/// The attributes that a plan changes to a known value.
#[derive(Debug, Default)]
pub(crate) struct Update {
    /// The path of each, with its value before the apply.
    edits: Vec<(Vec<String>, Value)>,
    /// The planned value of `apply_immediately`, if the type has that attribute.
    apply_immediately: Option<Value>,
}

/// Providers write an unset attribute in any of these ways, and change from one to another.
pub(crate) fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn are_same(one: &Value, other: &Value) -> bool {
    one == other || (is_unset(one) && is_unset(other))
}

fn has_mark(marks: &Value) -> bool {
    *marks == true || entries(marks).any(|(_, inner)| has_mark(inner))
}

fn inner<'a>(value: &'a Value, key: &str) -> &'a Value {
    if value.is_array() || value.is_object() { marks_at(value, key) } else { &Value::Null }
}

/// One place in a change.
#[derive(Clone, Copy)]
struct Compared<'a> {
    before: &'a Value,
    after: &'a Value,
    unknown: &'a Value,
    sensitive: [&'a Value; 2],
}

impl Compared<'_> {
    /// Whether the values inside can be compared one by one. The members of two lists of different lengths cannot be
    /// paired, and the keys of a sensitive map are sensitive too.
    fn has_pairs(&self) -> bool {
        let is_paired = match (self.before, self.after) {
            (Value::Array(before), Value::Array(after)) => before.len() == after.len(),
            (Value::Object(_) | Value::Null, Value::Object(_)) | (Value::Object(_), Value::Null) => true,
            _ => false,
        };
        is_paired && *self.unknown != true && self.sensitive.iter().all(|marks| **marks != true)
    }

    fn find_edits(&self, path: &mut Vec<String>, edits: &mut Vec<(Vec<String>, Value)>) {
        if are_same(self.before, self.after) {
            return;
        }
        if !self.has_pairs() {
            edits.extend((!has_mark(self.unknown)).then(|| (path.clone(), self.before.clone())));
            return;
        }
        for key in entries(self.before).chain(entries(self.after)).map(|(key, _)| key).collect::<BTreeSet<_>>() {
            let inside = Compared {
                before: inner(self.before, &key),
                after: inner(self.after, &key),
                unknown: marks_at(self.unknown, &key),
                sensitive: self.sensitive.map(|marks| marks_at(marks, &key)),
            };
            path.push(key);
            inside.find_edits(path, edits);
            path.pop();
        }
    }
}

impl Update {
    pub fn of(change: &Written) -> Self {
        let Written { before, after, after_unknown, before_sensitive, after_sensitive, .. } = change;
        let mut edits = Vec::new();
        Compared { before, after, unknown: after_unknown, sensitive: [before_sensitive, after_sensitive] }
            .find_edits(&mut Vec::new(), &mut edits);
        Self { edits, apply_immediately: after.get(APPLY_IMMEDIATELY).cloned() }
    }

    /// The changes that `state`, the resource's values after the apply, does not show.
    pub fn not_in_effect(&self, address: &str, resource_type: &str, state: &Value) -> Vec<NotInEffect> {
        let apply_immediately = self.apply_immediately.as_ref().or(state.get(APPLY_IMMEDIATELY));
        let scheduled = apply_immediately.is_some_and(|value| *value != true);
        let is_as_before = |(path, before): &&(Vec<String>, Value)| {
            are_same(path.iter().fold(state, |value, key| inner(value, key)), before)
        };
        let listed = |(path, _): &(Vec<String>, Value)| {
            let names: Vec<&str> =
                path.iter().map(String::as_str).filter(|key| key.parse::<usize>().is_err()).collect();
            NotInEffect {
                address: address.into(),
                attribute: text::cut(&path.join("."), MAX_PATH).into(),
                decides: !scheduled && types::says_what_runs(resource_type, &names.join(".")),
                scheduled,
            }
        };
        self.edits.iter().filter(is_as_before).map(listed).collect()
    }
}
