//! Declared values, as they must be sent.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::compare::tags;
use crate::node::Node;
use crate::path::Path;
use crate::{Schema, document, value};

/// Converts a value to the types that the schema wants, as CloudFormation would, and drops its read-only parts.
pub(crate) fn typed(schema: &Schema, declared: &Value, path: &Path) -> Value {
    convert(schema, declared, path, &schema.root().at(path))
}

fn convert(schema: &Schema, declared: &Value, path: &Path, node: &Node<'_>) -> Value {
    let types = node.types();
    let takes = |name: &str| types.is_empty() || types.contains(&name);
    match declared {
        // A function stays as it is, because as text it would be taken for a value and sent.
        Value::Object(_) if !takes("object") && takes("string") && !unsendable(schema, declared, path).is_empty() => {
            declared.clone()
        }
        _ if value::is_unresolved(declared, node) => declared.clone(),
        Value::Object(_) if !takes("object") && takes("string") => declared.to_string().into(),
        Value::Object(fields) if !takes("object") && takes("array") && schema.holds_tags(path) => {
            let list = fields.iter().map(|(key, tag)| serde_json::json!({"Key": key, "Value": tag})).collect();
            convert(schema, &list, path, node)
        }
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, field)| !field.is_null() && !schema.read_only.cover(&path.key(key)));
            Value::Object(
                kept.map(|(key, field)| (key.clone(), convert(schema, field, &path.key(key), &node.property(key))))
                    .collect::<Map<_, _>>(),
            )
        }
        Value::Array(items) => {
            let node = node.items();
            items.iter().enumerate().map(|(index, item)| convert(schema, item, &path.index(index), &node)).collect()
        }
        Value::String(text) if !takes("string") => {
            let fits = |parsed: &Value| match parsed {
                Value::Bool(_) => takes("boolean"),
                Value::Number(_) => takes("integer") || takes("number"),
                _ => false,
            };
            let boolean = document::yaml_boolean(text).map(Value::Bool);
            let scalar = boolean.or_else(|| serde_json::from_str(&text.to_lowercase()).ok()).filter(fits);
            scalar.or_else(|| value::embedded(declared)).unwrap_or_else(|| declared.clone())
        }
        Value::Bool(_) if !takes("boolean") && takes("string") => declared.to_string().into(),
        Value::Number(_) if !takes("integer") && !takes("number") && takes("string") => declared.to_string().into(),
        // A resource handler that expects an integer may refuse `12.0`.
        Value::Number(number) if types == ["integer"] => number
            .to_string()
            .strip_suffix(".0")
            .and_then(|whole| whole.parse().ok())
            .unwrap_or_else(|| declared.clone()),
        _ => declared.clone(),
    }
}

/// Why parts of a declared value cannot be sent.
pub(crate) fn unsendable(schema: &Schema, declared: &Value, path: &Path) -> Vec<String> {
    let node = schema.root().at(path);
    let unresolved = value::find(declared, path, &node, |found, _, node| {
        value::is_unresolved(found, node)
            || found.as_object().is_some_and(|all| all.keys().any(|key| value::is_macro(key)))
    });
    let unresolved =
        unresolved.into_iter().map(|path| format!("{path}: it is an unresolved reference; give its value"));
    let masks = value::find(declared, path, &node, |found, _, _| value::is_mask(found));
    unresolved.chain(masks.iter().map(mask_refusal)).collect()
}

/// Why the mask at `path` cannot be sent.
pub(crate) fn mask_refusal(path: &Path) -> String {
    format!("{path}: it is a placeholder for a secret; declare the real value")
}

/// What identifies a member of a list to which AWS or other people add members.
pub fn key(member: &Value) -> Option<String> {
    let names = ["Namespace", "ResourceName", "OptionName", "DeviceName", "Device", "ParameterName"];
    let parts = tags::key_of(member).into_iter().chain(names.iter().filter_map(|name| value::text(member.get(name)?)));
    parts.filter(|part| !part.is_empty()).reduce(|key, part| format!("{key} {part}"))
}

pub fn keys(list: Option<&Value>) -> HashSet<String> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(key).collect()
}
