//! Validates a whole model, as Cloud Control does before it calls a handler.

use std::fmt;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::{Value, json};

use crate::Schema;
use crate::path::Path;

pub struct Violation {
    pub path: Path,
    /// What is wrong. It quotes no value, which could be a secret.
    pub message: String,
    pub cause: Cause,
}

/// What a repair of a violation would have to change.
pub enum Cause {
    /// The value itself is wrong.
    Value,
    /// The value does not match a pattern. Schemas use Java's regular expressions, so our result may be wrong.
    Pattern,
    /// The object has these keys, which are not allowed.
    Keys(Vec<String>),
    /// The object lacks this required key.
    Missing(String),
    /// The object's keys or the list's members are not allowed together.
    Combination,
    /// No branch of a `oneOf` or an `anyOf` holds. These are the violations of each branch.
    Branches(Vec<Vec<Violation>>),
}

impl Violation {
    fn new(model: &Value, error: &ValidationError<'_>) -> Self {
        use ValidationErrorKind::*;
        let all = |branch: &Vec<ValidationError<'_>>| branch.iter().map(|inner| Self::new(model, inner)).collect();
        let cause = match error.kind() {
            // Whether a pattern matches the empty text does not depend on the dialect.
            Pattern { .. } if error.instance().as_str() == Some("") => Cause::Value,
            Pattern { .. } | BacktrackLimitExceeded { .. } => Cause::Pattern,
            AdditionalProperties { unexpected } => Cause::Keys(unexpected.clone()),
            AnyOf { context } | OneOfNotValid { context } => Cause::Branches(context.iter().map(all).collect()),
            OneOfMultipleValid { .. } | Not { .. } | MaxProperties { .. } | MaxItems { .. } | UniqueItems => {
                Cause::Combination
            }
            Required { .. } if error.schema_path().as_str().contains("/dependencies") => Cause::Combination,
            Required { property: Value::String(key) } => Cause::Missing(key.clone()),
            _ => Cause::Value,
        };
        let path = path_in(model, error.instance_path().as_str());
        Self { path, message: error.masked_with("the value").to_string(), cause }
    }

    pub fn is_doubtful(&self) -> bool {
        match &self.cause {
            Cause::Pattern => true,
            Cause::Branches(branches) => branches.iter().any(|branch| branch.iter().all(Self::is_doubtful)),
            _ => false,
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.named(), self.message)
    }
}

#[derive(Clone, Debug)]
pub struct Validator(Option<jsonschema::Validator>);

fn build(schema: &Value) -> Option<jsonschema::Validator> {
    jsonschema::draft7::options().should_validate_formats(false).offline().build(schema).ok()
}

/// Drops what would stop the schema from compiling: patterns that only Java reads, and references that lead nowhere.
fn tame(schema: &mut Value, root: &Value) {
    let compiles = |pattern: &str| build(&json!({"pattern": pattern})).is_some();
    if let Value::Object(fields) = schema {
        let resolves = |target: &str| target.strip_prefix('#').is_some_and(|pointer| root.pointer(pointer).is_some());
        let patterns = fields.get("patternProperties").and_then(Value::as_object);
        let unreadable = patterns.is_some_and(|patterns| !patterns.keys().all(|pattern| compiles(pattern)));
        fields.retain(|keyword, field| match (keyword.as_str(), field.as_str()) {
            ("pattern", Some(pattern)) => compiles(pattern),
            ("$ref", Some(target)) => resolves(target),
            ("$schema" | "$id", Some(_)) => false,
            ("patternProperties" | "additionalProperties", _) => !unreadable,
            _ => true,
        });
    }
    match schema {
        Value::Object(fields) => fields.values_mut().for_each(|field| tame(field, root)),
        Value::Array(items) => items.iter_mut().for_each(|item| tame(item, root)),
        _ => {}
    }
}

impl Validator {
    pub fn new(schema: &Schema) -> Self {
        Self(build(&schema.document).or_else(|| {
            let mut tamed = schema.document.clone();
            tame(&mut tamed, &schema.document);
            build(&tamed)
        }))
    }

    /// False for a schema that is not valid JSON Schema.
    pub(crate) fn works(&self) -> bool {
        self.0.is_some()
    }

    pub fn violations(&self, model: &Value) -> Vec<Violation> {
        let errors = self.0.iter().flat_map(|validator| validator.iter_errors(model));
        errors.map(|error| Violation::new(model, &error)).collect()
    }
}

/// Parses a JSON pointer. The model is needed to tell a list index from a key that consists of digits.
fn path_in(model: &Value, pointer: &str) -> Path {
    pointer.split('/').skip(1).fold(Path::default(), |path, part| match part.parse() {
        Ok(index) if crate::value::get(model, &path).is_some_and(Value::is_array) => path.index(index),
        _ => path.key(&part.replace("~1", "/").replace("~0", "~")),
    })
}
