//! A copy of the resource's present properties, which is edited until it validates. The patch is the difference between
//! the two.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Action, Plan, Step, outgoing};
use crate::compare::{rivals, tags};
use crate::node::Node;
use crate::path::{Part, Path};
use crate::validate::{Validator, Violation};
use crate::{Schema, value};

/// The most rounds of repairs. One repair can make another necessary, as when removing a key leaves its parent empty.
const MAX_ROUNDS: usize = 10;

pub struct Draft<'a> {
    schema: &'a Schema,
    desired: &'a Value,
    actual: &'a Value,
    previous: Option<&'a Value>,
    model: Value,
    /// The paths that were written, and whether the read-back's value there can be trusted to exist.
    touched: BTreeMap<Path, bool>,
    reasons: Vec<String>,
    obstacles: Vec<String>,
}

pub fn named(path: &Path) -> String {
    if path.0.is_empty() { "the resource".into() } else { path.to_string() }
}

impl<'a> Draft<'a> {
    pub fn new(schema: &'a Schema, desired: &'a Value, actual: &'a Value, previous: Option<&'a Value>) -> Self {
        let (touched, reasons, obstacles) = Default::default();
        Self { schema, desired, actual, previous, model: actual.clone(), touched, reasons, obstacles }
    }

    pub fn note(&mut self, reason: String) {
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }

    /// Writes the declared value at `path`. If it is not `needed`, it is only being sent again, and may be left out.
    pub fn set(&mut self, path: &Path, needed: bool) {
        // A JSON patch cannot add a key to an object that does not exist, so the missing parent is written instead.
        let is_object = |length: &usize| value::get(&self.model, &path.first(*length)).is_some_and(Value::is_object);
        let path = &path.first((1..path.0.len()).find(|length| !is_object(length)).unwrap_or(usize::MAX));
        let declared = value::get(self.desired, path);
        if self.schema.is_fixed(path) {
            let there = value::get(&self.model, path).is_some_and(Value::is_object);
            match declared.and_then(Value::as_object) {
                _ if self.schema.create_only.cover(path) || self.schema.read_only.cover(path) => {}
                Some(fields) if there => fields.keys().for_each(|key| self.set(&path.key(key), needed)),
                _ if needed => self
                    .obstacles
                    .push(format!("{path}: it must be written whole, but part of it is create-only or read-only")),
                _ => {
                    self.note(format!("{path}: it cannot be sent again, since part of it is create-only or read-only"))
                }
            }
            return;
        }
        self.obstacles
            .extend(declared.into_iter().flat_map(|declared| outgoing::unsendable(self.schema, declared, path)));
        let mut written =
            declared.map_or(Value::Array(Vec::new()), |declared| outgoing::typed(self.schema, declared, path));
        self.keep_others(path, &mut written);
        self.displace_rivals(path);
        if !needed {
            self.note(format!("{path}: it is sent again, since AWS does not read it back"));
        }
        self.write(path, Some(written));
        *self.touched.entry(path.clone()).or_insert(true) &= needed && !self.schema.write_only.cover(path);
    }

    /// Keeps the tags and attributes that others set. Those that we declared before and no longer do are removed.
    fn keep_others(&self, path: &Path, written: &mut Value) {
        let shared = self.schema.holds_tags(path) || self.schema.root().at(path).is_attribute_list();
        let mut ours = outgoing::keys(Some(written));
        ours.extend(outgoing::keys(self.previous.and_then(|previous| value::get(previous, path))));
        let read = value::get(self.actual, path).and_then(Value::as_array).filter(|_| shared).into_iter().flatten();
        if let Value::Array(list) = written {
            list.extend(read.filter(|member| tags::key_of(member).is_some_and(|key| !ours.contains(&key))).cloned());
        }
    }

    fn displace_rivals(&mut self, path: &Path) {
        let parent = path.parent();
        let node = self.schema.root().at(&parent);
        let fields = |model: &'a Value| value::get(model, &parent).and_then(Value::as_object);
        let Some((declared, read)) = fields(self.desired).zip(fields(self.actual)) else { return };
        for rival in rivals(&node, &parent, declared, read, path.name()) {
            self.note(format!(
                "{}: it is removed, because it cannot be set together with {}",
                parent.key(rival),
                path.name()
            ));
            self.remove(&parent.key(rival));
        }
    }

    pub fn remove(&mut self, path: &Path) {
        if self.schema.is_fixed(&path.outside_lists()) {
            return self.obstacles.push(format!("{path}: it must go, but it is create-only or read-only"));
        }
        self.write(path, None);
    }

    fn write(&mut self, path: &Path, written: Option<Value>) {
        let holder = self.model.pointer_mut(&path.parent().to_string()).and_then(Value::as_object_mut);
        if let Some((fields, Part::Key(key))) = holder.zip(path.0.last()) {
            match written {
                Some(written) => fields.insert(key.clone(), written),
                None => fields.remove(key),
            };
            self.touched.entry(path.outside_lists()).or_insert(true);
        }
    }

    /// Repairs one schema violation, if that changes nothing that was declared. Returns whether it did.
    fn repair(&mut self, violation: &Violation) -> bool {
        let path = &violation.path;
        let Some(found) = self.model.pointer(&path.to_string()).cloned() else { return false };
        if !matches!(path.0.last(), Some(Part::Key(_))) || self.schema.is_fixed(&path.outside_lists()) {
            return false;
        }
        let declared = value::get(self.desired, path).filter(|_| !path.is_in_list());
        let respelled =
            outgoing::typed(self.schema, declared.filter(|declared| !declared.is_object()).unwrap_or(&found), path);
        if value::is_empty(&found) {
            self.note(format!("{path}: it is empty, which the schema forbids, so it is removed"));
            self.write(path, None);
        } else if respelled != found
            && !found.is_object()
            && !found.is_array()
            && outgoing::unsendable(self.schema, &respelled, path).is_empty()
        {
            self.note(format!("{path}: AWS reads it back in a form that its schema forbids, so it is sent in the form that the schema requires"));
            self.write(path, Some(respelled));
        } else {
            return false;
        }
        true
    }

    pub fn finish(mut self) -> Plan {
        let validator = Validator::new(self.schema);
        let mut violations = validator.violations(&self.model);
        for _ in 0..MAX_ROUNDS {
            if violations.iter().filter(|violation| self.repair(violation)).count() == 0 {
                break;
            }
            violations = validator.violations(&self.model);
        }
        if !validator.works() {
            self.note("the result is not validated, since the schema is not valid JSON Schema".into());
        }
        for Violation { path, message, doubtful } in violations {
            let problem = format!("{}: {message}", named(&path));
            if doubtful {
                self.note(format!("{problem}, so AWS may refuse the update"))
            } else {
                self.obstacles.push(problem)
            }
        }
        // A masked value must not be sent, because the resource handler would take the mask for the secret's new value.
        let is_sent_mask = |found: &Value, path: &Path, _: &Node<'_>| {
            value::is_mask(found) && !self.schema.is_fixed(&path.outside_lists())
        };
        let masks = value::find(&self.model, &Path::default(), &self.schema.root(), is_sent_mask);
        self.obstacles.extend(
            masks.iter().map(|path| format!("{path}: it is a placeholder for a secret; declare the real value")),
        );

        let patch = self.patch();
        self.obstacles.sort();
        self.obstacles.dedup();
        match (self.obstacles.is_empty(), patch.is_empty()) {
            (false, _) => Plan::without_patch(Action::Impossible, self.obstacles),
            (_, true) => Plan::without_patch(Action::None, Vec::new()),
            _ => Plan { action: Action::Update, patch, reasons: self.reasons },
        }
    }

    fn patch(&self) -> Vec<Step> {
        let outermost = self
            .touched
            .iter()
            .filter(|(path, _)| !self.touched.keys().any(|other| other != *path && path.starts_with(other)));
        let step = |(path, trusted): (&Path, &bool)| {
            let path = path.to_string();
            let (op, value) = match (self.actual.pointer(&path), self.model.pointer(&path)) {
                (None, None) => return None,
                (Some(_), None) => ("remove", None),
                (Some(before), Some(after)) if *trusted && before == after => return None,
                (Some(before), Some(after)) if *trusted && !value::is_mask(before) => ("replace", Some(after.clone())),
                (_, Some(after)) => ("add", Some(after.clone())),
            };
            Some(Step { op, path, value })
        };
        outermost.filter_map(step).collect()
    }
}
