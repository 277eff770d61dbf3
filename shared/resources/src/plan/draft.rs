//! A copy of the resource's present properties, which is edited until it validates. The patch is the difference between
//! the two.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::repair::{self, Fix, Repairer};
use super::{Action, Plan, Step, Update, outgoing};
use crate::compare::rivals;
use crate::node::Node;
use crate::path::{Part, Path};
use crate::rules::Rule;
use crate::validate::{Cause, Validator, Violation};
use crate::{Schema, value};

/// The most rounds of repairs. One repair can make another necessary, as when removing a key leaves its parent empty.
const MAX_ROUNDS: usize = 10;

pub struct Draft<'a> {
    schema: &'a Schema,
    desired: &'a Value,
    actual: &'a Value,
    update: &'a Update<'a>,
    model: Value,
    /// The paths that were written, and whether the read-back's value there can be trusted to exist.
    touched: BTreeMap<Path, bool>,
    reasons: Vec<String>,
    obstacles: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(update: &'a Update<'a>) -> Self {
        let Update { schema, desired, actual, .. } = *update;
        let (touched, reasons, obstacles) = Default::default();
        Self { schema, desired, actual, update, model: actual.clone(), touched, reasons, obstacles }
    }

    pub fn note(&mut self, reason: String) {
        self.reasons.push(reason);
    }

    /// Records why no patch can make the change.
    pub fn refuse(&mut self, reason: String) {
        self.obstacles.push(reason);
    }

    /// Writes the declared value at `path`. If it is not `needed`, it is only being sent again, and may be left out.
    pub fn set(&mut self, path: &Path, needed: bool) {
        // A JSON patch cannot add a key to an object that does not exist, so the missing parent is written instead. A
        // parent with only empty lists and texts counts as missing, because AWS reads back such objects for what is unset.
        let is_object = |length: &usize| {
            let parent = path.first(*length);
            let fields = value::get(&self.model, &parent).and_then(Value::as_object);
            let is_set = |field: &Value| field.is_object() || !value::is_empty(field);
            fields.is_some_and(|fields| fields.values().any(is_set) || self.schema.is_fixed(&parent))
        };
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
        let Some(written) = self.update.merged(path, value::get(self.actual, path)) else { return };
        self.obstacles.extend(outgoing::unsendable(self.schema, &written, path));
        self.displace_rivals(path);
        if !needed {
            self.note(format!("{path}: it is sent again, since AWS does not read it back"));
        }
        self.write(path, Some(written));
        *self.touched.entry(path.clone()).or_insert(true) &= needed && !self.schema.write_only.cover(path);
    }

    /// Sends what was written at `path` even if it equals the read-back, which hides a part of the value.
    pub(crate) fn distrust(&mut self, path: &Path) {
        self.touched.entry(path.clone()).and_modify(|trusted| *trusted = false);
    }

    fn displace_rivals(&mut self, path: &Path) {
        let parent = path.parent();
        let node = self.schema.root().at(&parent);
        let fields = |model: &'a Value| value::get(model, &parent).and_then(Value::as_object);
        let Some((declared, read)) = fields(self.desired).zip(fields(self.actual)) else { return };
        for rival in rivals(&node, &parent, declared, read, path.name()) {
            self.displace(&parent.key(rival), path.name());
        }
    }

    fn displace(&mut self, path: &Path, kept: &str) {
        if self.schema.is_ignored(path) {
            return self.refuse(format!("{path}: it is ignored, but it cannot be set together with {kept}"));
        }
        self.note(format!("{path}: it is removed, because it cannot be set together with {kept}"));
        self.remove(path);
    }

    pub fn remove(&mut self, path: &Path) {
        if !self.schema.is_removable(value::get(&self.model, path).unwrap_or(&Value::Null), path) {
            return self.obstacles.push(format!("{path}: it must go, but it is create-only or read-only"));
        }
        self.write(path, None);
    }

    /// Writes a value into the model, or removes it.
    fn write(&mut self, path: &Path, written: Option<Value>) {
        match (self.model.pointer_mut(&path.parent().to_string()), path.0.last(), written) {
            (Some(Value::Object(fields)), Some(Part::Key(key)), Some(written)) => {
                _ = fields.insert(key.clone(), written)
            }
            (Some(Value::Object(fields)), Some(Part::Key(key)), None) => _ = fields.remove(key),
            (Some(Value::Array(items)), Some(Part::Index(index)), written) if *index < items.len() => {
                items.splice(*index..=*index, written);
            }
            _ => return,
        }
        self.touched.entry(path.outside_lists()).or_insert(true);
    }

    /// Removes one of each pair of properties that AWS reads back together but refuses to be sent together.
    fn separate_exclusive_pairs(&mut self) {
        let (schema, mut unwanted) = (self.schema, Vec::new());
        value::walk(&self.model, &Path::default(), &schema.root(), &mut |own, path, _| {
            for (rule, _) in schema.rules.at(path).filter(|_| *path == path.holding_key() && !value::is_empty(own)) {
                let Rule::Excludes(name) = rule else { continue };
                let other = path.parent().key(name);
                if value::get(&self.model, &other).is_some_and(|found| !value::is_empty(found)) {
                    // If neither is declared, the one that has the rule stays.
                    match (repair::is_declared(self.desired, path), repair::is_declared(self.desired, &other)) {
                        (_, false) => unwanted.push((other, path.name().to_owned())),
                        (false, true) => unwanted.push((path.clone(), name.clone())),
                        (true, true) => {}
                    }
                }
            }
            true
        });
        for (path, kept) in unwanted.iter().filter(|(path, _)| !schema.is_fixed(&path.outside_lists())) {
            self.displace(path, kept);
        }
    }

    /// Removes the undeclared values that AWS reads back and refuses to be sent.
    fn remove_refused(&mut self) {
        let (schema, desired) = (self.schema, self.desired);
        let why = |path: &Path| schema.rules.why(path, &Rule::Refused).filter(|_| !repair::is_declared(desired, path));
        for path in
            value::find(&self.model, &Path::default(), &schema.root(), |_, path, _| why(path).is_some()).iter().rev()
        {
            self.note(format!("{path}: it is removed, because {}", why(path).unwrap_or_default()));
            self.remove(path);
        }
    }

    /// Repairs the model until it is valid or no repair is left, and returns the violations that remain.
    fn repair(&mut self, validator: &Validator) -> Vec<Violation> {
        let mut violations = validator.violations(&self.model);
        for _ in 0..MAX_ROUNDS {
            let repairer = Repairer { schema: self.schema, desired: self.desired, model: &self.model };
            let fixes: BTreeMap<Path, Fix> =
                violations.iter().filter_map(|found| repairer.fixes(found)).flatten().collect();
            if fixes.is_empty() {
                break;
            }
            // Later members of a list are removed first, so that the paths of the earlier ones stay right.
            for (path, fix) in fixes.into_iter().rev() {
                self.note(format!("{path}: {}", fix.reason()));
                self.write(
                    &path,
                    if let Fix::Respell(written) | Fix::Add(written) = fix { Some(written) } else { None },
                );
            }
            violations = validator.violations(&self.model);
        }
        violations
    }

    pub fn finish(mut self) -> Plan {
        self.separate_exclusive_pairs();
        self.remove_refused();
        let validator = self.schema.validator();
        if !validator.works() {
            self.note("the result is not validated, since the schema is not valid JSON Schema".into());
        }
        for violation in self.repair(validator) {
            if violation.is_doubtful() {
                self.note(format!("{violation}, so AWS may refuse the update"));
            } else if let Cause::Missing(key) = &violation.cause
                && self.schema.is_ignored(&violation.path.key(key))
            {
                let path = violation.path.key(key);
                self.obstacles
                    .push(format!("{path}: it is ignored, but AWS needs it in every update and does not read it back"));
            } else if self.schema.is_fixed(&violation.path.outside_lists()) && !violation.path.0.is_empty() {
                self.obstacles.push(format!("{violation}, and no patch may touch what is create-only or read-only"));
            } else {
                self.obstacles.push(violation.to_string());
            }
        }
        // A masked value must not be sent, because the resource handler would take the mask for the secret's new value.
        let is_sent_mask = |found: &Value, path: &Path, _: &Node<'_>| {
            value::is_mask(found) && !self.schema.is_fixed(&path.outside_lists())
        };
        let masks = value::find(&self.model, &Path::default(), &self.schema.root(), is_sent_mask);
        self.obstacles.extend(masks.iter().map(outgoing::mask_refusal));

        let patch = self.patch();
        self.obstacles.sort();
        self.obstacles.dedup();
        let mut said = HashSet::new();
        self.reasons.retain(|reason| said.insert(reason.clone()));
        match (self.obstacles.is_empty(), patch.is_empty()) {
            (false, _) => Plan::without_patch(Action::Impossible, self.obstacles),
            (_, true) => Plan::without_patch(Action::None, Vec::new()),
            _ => Plan { patch, ..Plan::without_patch(Action::Update, self.reasons) },
        }
    }

    fn patch(&self) -> Vec<Step> {
        let outermost = self
            .touched
            .iter()
            .filter(|(path, _)| !(0..path.0.len()).any(|length| self.touched.contains_key(&path.first(length))));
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
