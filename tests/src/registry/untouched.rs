//! The property that a patch leaves alone whatever is ignored or undeclared.
//!
//! A trial generates a valid resource, and declares only a part of it. It changes a few declared values, and ignores some
//! others, whose declared values it changes too. The exceptions are those that docs/guides/resources.md gives.

use deploywatch_resources::{Action, Context, Update, diff};
use fastrand::Rng;
use serde_json::{Value, json};

use super::generate::Generator;
use super::{Outcome, Subject, keys, scalars};

type Scalars = Vec<(String, Value)>;

fn scalars_of(model: &Value) -> Scalars {
    let mut found = Vec::new();
    scalars(model, String::new(), &mut found);
    found
}

fn changed(scalar: &Value) -> Value {
    match scalar {
        Value::Bool(flag) => json!(!flag),
        Value::String(text) => {
            text.chars().map(|letter| if letter == 'q' { 'x' } else { 'q' }).collect::<String>().into()
        }
        number => json!(number.as_i64().unwrap_or_default().saturating_add(1)),
    }
}

/// The pointer and each one above it, without the root.
fn places(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |place| place.rsplit_once('/').map(|(parent, _)| parent))
        .filter(|place| !place.is_empty())
}

fn is_member(place: &&str) -> bool {
    place.rsplit('/').next().is_some_and(|last| last.parse::<usize>().is_ok())
}

/// Whether a key says which member of a list this is.
fn is_name(key: &str) -> bool {
    ["Name", "Identifier"].iter().any(|ending| key.ends_with(ending))
        || ["Key", "Id", "Sid", "name", "id", "key"].contains(&key)
}

fn shuffle_lists(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::Array(items) => {
            rng.shuffle(items);
            items.iter_mut().for_each(|item| shuffle_lists(item, rng));
        }
        Value::Object(fields) => fields.values_mut().for_each(|field| shuffle_lists(field, rng)),
        _ => {}
    }
}

impl Subject {
    /// Applies `edit` to the declaration, unless that makes it invalid. Returns whether it did.
    fn edit(&self, declared: &mut Value, edit: impl FnOnce(&mut Value)) -> bool {
        let mut edited = declared.clone();
        edit(&mut edited);
        self.validator.is_valid(&edited).then(|| *declared = edited).is_some()
    }

    pub fn untouched_trial(&self, seed: u64) -> Outcome {
        let mut generator = Generator { root: &self.document, rng: Rng::with_seed(seed), density: 0.0 };
        let Some((whole, _)) = self.resources(&mut generator) else { return Outcome::NoResource };
        let (rng, all, mut declared) = (&mut generator.rng, scalars_of(&whole), whole.clone());
        let mut pick = |count: usize| -> Vec<&str> {
            let mut one = || {
                let above: Vec<&str> = places(&rng.choice(&all)?.0).filter(|place| !is_member(place)).collect();
                if rng.bool() { above.first().copied() } else { rng.choice(above) }
            };
            (0..count).filter_map(|_| one()).filter(|place| !self.is_fixed(place)).collect()
        };
        let (undeclared, ignored, changes) = (pick(4), pick(2), pick(8));
        for (parent, key) in undeclared.iter().filter_map(|place| place.rsplit_once('/')) {
            self.edit(&mut declared, |model| {
                _ = model.pointer_mut(parent).and_then(Value::as_object_mut).map(|fields| fields.remove(key))
            });
        }
        let is_ignored = |pointer: &str| ignored.iter().any(|place| keys(pointer).starts_with(&keys(place)));
        let mut renewed: Vec<String> = Vec::new();
        for (pointer, scalar) in scalars_of(&declared) {
            if (is_ignored(&pointer) || changes.contains(&pointer.as_str()))
                && self.edit(&mut declared, |model| *model.pointer_mut(&pointer).unwrap() = changed(&scalar))
            {
                renewed.push(pointer);
            }
        }
        let mut schema = self.schema.clone();
        for place in &ignored {
            let pattern: Vec<&str> =
                place.split('/').map(|part| if part.parse::<usize>().is_ok() { "*" } else { part }).collect();
            if let Err(error) = schema.ignore(&pattern.join("/")) {
                return Outcome::Failed(format!("{place} cannot be ignored: {error}"));
            }
        }

        let mut read = Self::without(&whole, "", &|at| self.lists("writeOnlyProperties", at));
        // A changed member of a list is a new one, unless it has a name that has stayed the same.
        let is_new_member = |member: &str| {
            let inside: Vec<&str> =
                renewed.iter().filter_map(|pointer| pointer.strip_prefix(member)?.strip_prefix('/')).collect();
            let has_name = declared.pointer(member).and_then(Value::as_object).is_some_and(|fields| {
                fields.iter().any(|(key, name)| {
                    is_name(key) && name.is_string() && read.pointer(&format!("{member}/{key}")).is_some()
                })
            });
            inside.iter().any(|pointer| is_name(pointer)) || (!inside.is_empty() && !has_name)
        };
        let is_in_new_member = |pointer: &str| places(pointer).filter(is_member).any(is_new_member);
        let mut kept = scalars_of(&read);
        let ignores_new_member =
            scalars_of(&declared).iter().any(|(pointer, _)| is_ignored(pointer) && is_in_new_member(pointer));
        kept.retain(|(pointer, _)| {
            (is_ignored(pointer) || declared.pointer(pointer).is_none()) && !is_in_new_member(pointer)
        });
        if !kept.iter().any(|(pointer, _)| places(pointer).any(|place| is_member(&place))) {
            shuffle_lists(&mut read, rng);
        }

        let context = &Context::default();
        let findings = &diff(&schema, &declared, &read, context).findings;
        let planned = Update { schema: &schema, context, desired: &declared, actual: &read, previous: None, findings }
            .plan_apply();
        if planned.action != Action::Update {
            return Outcome::OtherReason(format!("{:?}", planned.action));
        }
        let mut result = read.clone();
        json_patch::patch(&mut result, &serde_json::from_value::<json_patch::Patch>(json!(planned.patch)).unwrap())
            .unwrap();
        // A repair says what it removes. So does an undeclared value that counts as drift, such as a key of a policy.
        let drift = findings
            .iter()
            .filter(|finding| finding.is_drift() && declared.pointer(&finding.path).is_none())
            .map(|finding| &*finding.path);
        let repairs = planned.reasons.iter().filter_map(|reason| Some(reason.split_once(": it is removed")?.0));
        let removed: Vec<&str> = repairs.chain(drift).collect();
        let is_removed =
            |pointer: &str| !is_ignored(pointer) && removed.iter().any(|place| keys(pointer).starts_with(&keys(place)));
        let has = |all: &Scalars, (pointer, scalar): &(String, Value)| {
            all.iter().any(|(other, value)| keys(other) == keys(pointer) && value == scalar)
        };
        let (before, after) = (scalars_of(&read), scalars_of(&result));
        let lost = kept.iter().find(|value| !has(&after, value) && !is_removed(&value.0));
        let sent = after.iter().find(|value| is_ignored(&value.0) && !ignores_new_member && !has(&before, value));
        match lost.or(sent) {
            Some((pointer, _)) => Outcome::Failed(format!(
                "the patch touches {pointer}, with {ignored:?} ignored\n  declared: {declared}\n  read back: {read}\n  patched: {result}"
            )),
            None if kept.is_empty() => Outcome::Valid,
            None => Outcome::LeftAlone,
        }
    }
}
