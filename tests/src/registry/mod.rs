//! Properties of `plan` that hold for any resource schema.
//!
//! [`Subject::trial`] checks that it repairs the empty values which a read handler adds. A trial generates a valid resource
//! and changes one property. It plans that change twice: against a clean read-back, and against one that has gained empty
//! values. If the first plan is an update, the second must be one too.

mod generate;
mod untouched;

use deploywatch_resources::{Action, Context, Schema, plan};
use fastrand::Rng;
use generate::{Generator, keyword, names, property, simplify_patterns};
use serde_json::{Value, json};

/// How often a random resource is generated before the trial gives up on finding a valid one.
const ATTEMPTS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The read-back with its empty values broke the schema, and the patch made it valid.
    Repaired,
    /// The schema allowed the empty values, and the patch was valid.
    Valid,
    /// The change is no update even against the clean read-back, for example because the type has no update handler.
    /// The text is the plan's action.
    OtherReason(String),
    /// The update is impossible only because of an empty value that is create-only or read-only, which no
    /// patch may touch. Without the empty values in those places, the patch was valid.
    Untouchable,
    /// No valid resource with a property to change was generated.
    NoResource,
    /// The patch left each ignored or undeclared value as it was.
    LeftAlone,
    Failed(String),
}

pub struct Subject {
    document: Value,
    schema: Schema,
    /// A validator that shares no code with the one in `plan`, apart from the library.
    validator: jsonschema::Validator,
}

/// The keys of a JSON pointer, without list indexes.
fn keys(pointer: &str) -> Vec<&str> {
    pointer
        .split(['/', '.'])
        .filter(|part| !part.is_empty() && *part != "*" && part.parse::<usize>().is_err())
        .collect()
}

/// Every scalar that is not empty, with its pointer.
fn scalars(value: &Value, pointer: String, found: &mut Vec<(String, Value)>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| scalars(field, format!("{pointer}/{key}"), found))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(n, item)| scalars(item, format!("{pointer}/{n}"), found))
        }
        _ => found.extend((value != "").then(|| (pointer, value.clone()))),
    }
}

/// Whether any property with this name has `scalar` as its default.
fn has_default(schema: &Value, name: &str, scalar: &Value) -> bool {
    schema[name].get("default") == Some(scalar)
        || schema.as_object().is_some_and(|fields| fields.values().any(|inner| has_default(inner, name, scalar)))
}

impl Subject {
    pub fn new(mut document: Value) -> Option<Self> {
        simplify_patterns(&mut document);
        let validator = jsonschema::draft7::options().offline().build(&document).ok()?;
        let schema = Schema::new(document["typeName"].as_str()?, document.clone()).ok()?;
        Some(Self { document, schema, validator })
    }

    /// Whether the schema's `keyword` lists this place or one above it.
    fn lists(&self, keyword: &str, pointer: &str) -> bool {
        let mut listed = self.document[keyword].as_array().into_iter().flatten().filter_map(Value::as_str);
        listed.any(|path| keys(pointer).starts_with(&keys(path.trim_start_matches("/properties"))))
    }

    fn is_fixed(&self, pointer: &str) -> bool {
        self.lists("createOnlyProperties", pointer) || self.lists("readOnlyProperties", pointer)
    }

    /// The value without the parts that `is_unwanted` picks by their pointers.
    fn without(value: &Value, pointer: &str, is_unwanted: &dyn Fn(&str) -> bool) -> Value {
        match value {
            Value::Object(fields) => (fields.iter().map(|(key, field)| (key, field, format!("{pointer}/{key}"))))
                .filter(|(.., pointer)| !is_unwanted(pointer))
                .map(|(key, field, pointer)| (key.clone(), Self::without(field, &pointer, is_unwanted)))
                .collect(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(n, item)| Self::without(item, &format!("{pointer}/{n}"), is_unwanted))
                .collect(),
            _ => value.clone(),
        }
    }

    /// A valid resource, and a valid one that differs from it in one property.
    fn resources(&self, generator: &mut Generator<'_>) -> Option<(Value, Value)> {
        let root = generator.root;
        (0..ATTEMPTS).find_map(|attempt| {
            generator.density = 0.7 * (1.0 - attempt as f64 / ATTEMPTS as f64);
            let mut generate =
                || Self::without(&generator.value(vec![root], 0), "", &|at| self.lists("readOnlyProperties", at));
            let (before, other) = (generate(), generate());
            let mut changes: Vec<_> = other.as_object().filter(|_| self.validator.is_valid(&before))?.iter().collect();
            generator.rng.shuffle(&mut changes);
            changes.sort_by_key(|(name, _)| self.is_fixed(name) || self.lists("writeOnlyProperties", name));
            changes.into_iter().find_map(|(name, changed)| {
                let mut after = before.clone();
                after[name] = changed.clone();
                (after != before && self.validator.is_valid(&after)).then(|| (before.clone(), after))
            })
        })
    }

    /// Adds an empty value for about half of the properties that are unset, at every depth.
    fn gain<'a>(generator: &mut Generator<'a>, value: &mut Value, schemas: Vec<&'a Value>) {
        let parts = generator.parts(schemas);
        match value {
            Value::Array(items) => {
                items.iter_mut().for_each(|item| Self::gain(generator, item, keyword(&parts, "items")))
            }
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(name, field)| Self::gain(generator, field, property(&parts, name)));
                for name in names(&parts) {
                    if !fields.contains_key(name) && generator.rng.bool() {
                        fields.extend(generator.empty(property(&parts, name), 0).map(|empty| (name.clone(), empty)));
                    }
                }
            }
            _ => {}
        }
    }

    /// The read-back after the planned update, or the plan's action and reasons if it is no update.
    fn updated(&self, [before, after]: [&Value; 2], read: &Value) -> Result<Value, String> {
        let planned = plan(&self.schema, after, read, Some(before), &Context::default());
        if planned.action != Action::Update {
            return Err(format!("{:?}: {}", planned.action, planned.reasons.join("; ")));
        }
        let mut model = read.clone();
        json_patch::patch(&mut model, &serde_json::from_value::<json_patch::Patch>(json!(planned.patch)).unwrap())
            .unwrap();
        Ok(model)
    }

    /// Checks that the update is valid, and leaves the same values as the update of the clean read-back. A value that
    /// is its property's default may be left out.
    fn check(&self, resources: [&Value; 2], read: &Value, clean_result: &Value) -> Result<(), String> {
        let result = self.updated(resources, read)?;
        self.validator.validate(&result).map_err(|error| format!("the patched resource is invalid: {error}"))?;
        let [own, clean] = [&result, clean_result].map(|model| {
            let mut found = Vec::new();
            scalars(model, String::new(), &mut found);
            found.retain(|(pointer, scalar)| !has_default(&self.document, pointer.rsplit('/').next().unwrap(), scalar));
            found.sort_by(|one, other| one.0.cmp(&other.0));
            found
        });
        (own == clean).then_some(()).ok_or_else(|| format!("the patch leaves {result}, and not {clean_result}"))
    }

    pub fn trial(&self, seed: u64) -> Outcome {
        let mut generator = Generator { root: &self.document, rng: Rng::with_seed(seed), density: 0.0 };
        let Some((before, after)) = self.resources(&mut generator) else { return Outcome::NoResource };
        let is_write_only = |at: &str| self.lists("writeOnlyProperties", at);
        let clean = Self::without(&before, "", &is_write_only);
        let clean_result = match self.updated([&before, &after], &clean) {
            Ok(result) => result,
            Err(why) => return Outcome::OtherReason(why.split(':').next().unwrap().into()),
        };
        let mut read = clean.clone();
        Self::gain(&mut generator, &mut read, vec![&self.document]);
        let read = Self::without(&read, "", &is_write_only);
        let touchable = Self::without(&read, "", &|at| self.is_fixed(at) && clean.pointer(at).is_none());
        match self.check([&before, &after], &read, &clean_result) {
            Ok(()) if self.validator.iter_errors(&read).count() > self.validator.iter_errors(&clean).count() => {
                Outcome::Repaired
            }
            Ok(()) => Outcome::Valid,
            Err(why)
                if why.starts_with("Impossible")
                    && self.check([&before, &after], &touchable, &clean_result).is_ok() =>
            {
                Outcome::Untouchable
            }
            Err(why) => Outcome::Failed(format!("{why}\n  before: {before}\n  after: {after}\n  read back: {read}")),
        }
    }
}
