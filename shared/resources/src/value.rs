//! Small questions about JSON values.

use serde_json::Value;

use crate::node::Node;
use crate::path::Path;

/// YAML's short forms, which arrive without their `Fn::`.
const SHORT_FUNCTIONS: [&str; 12] =
    ["Ref", "Sub", "GetAtt", "Join", "Select", "Split", "If", "ImportValue", "FindInMap", "Base64", "Cidr", "GetAZs"];
const MASKS: [&str; 6] =
    ["REDACTED", "<REDACTED>", "[REDACTED]", "HIDDEN_DUE_TO_SECURITY_REASONS", "<SENSITIVE>", "<HIDDEN>"];

/// Whether the value holds nothing but empty lists, objects and strings.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Whether the value is a mask, which a service returns in place of a secret.
pub fn is_mask(value: &Value) -> bool {
    value.as_str().is_some_and(|text| {
        text.starts_with("****") || text == "***" || MASKS.iter().any(|mask| mask.eq_ignore_ascii_case(text))
    })
}

/// Whether the value is a template function or a dynamic reference, which only CloudFormation can resolve.
pub fn is_unresolved(value: &Value, node: &Node<'_>) -> bool {
    match value {
        Value::String(text) => text.contains("{{resolve:"),
        Value::Object(fields) if fields.len() == 1 => fields
            .keys()
            .any(|key| (key.starts_with("Fn::") || SHORT_FUNCTIONS.contains(&key.as_str())) && !node.declares(key)),
        _ => false,
    }
}

/// A scalar, as text.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The object or list that a string contains as JSON. IAM also URL-encodes such strings.
pub fn embedded(value: &Value) -> Option<Value> {
    let text = value.as_str()?.trim_start();
    let decoded = if text.starts_with("%7B") {
        percent_encoding::percent_decode_str(text).decode_utf8().ok()?
    } else {
        text.into()
    };
    decoded.starts_with(['{', '[']).then(|| serde_json::from_str(&decoded).ok())?
}

/// Visits a value and everything in it. `enter` decides whether the children of each value are visited.
pub fn walk<'v>(
    value: &'v Value,
    path: &Path,
    node: &Node<'_>,
    enter: &mut impl FnMut(&'v Value, &Path, &Node<'_>) -> bool,
) {
    match value {
        _ if !enter(value, path, node) => {}
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| walk(field, &path.key(key), &node.property(key), enter))
        }
        Value::Array(items) => {
            let node = node.items();
            items.iter().enumerate().for_each(|(index, item)| walk(item, &path.index(index), &node, enter));
        }
        _ => {}
    }
}

/// The paths, at or below `path`, of the outermost values that `wanted` picks.
pub fn find(
    value: &Value,
    path: &Path,
    node: &Node<'_>,
    wanted: impl Fn(&Value, &Path, &Node<'_>) -> bool,
) -> Vec<Path> {
    let mut found = Vec::new();
    walk(value, path, node, &mut |value, path, node| {
        let is_wanted = wanted(value, path, node);
        found.extend(is_wanted.then(|| path.clone()));
        !is_wanted
    });
    found
}

pub fn get<'v>(value: &'v Value, path: &Path) -> Option<&'v Value> {
    value.pointer(&path.to_string()).filter(|found| !found.is_null())
}
