//! Small questions about JSON values.

use serde_json::Value;

use crate::node::Node;
use crate::path::Path;

/// YAML's short forms, which `document::parse` gives without their `Fn::`.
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
pub(crate) fn is_mask(value: &Value) -> bool {
    value.as_str().is_some_and(|text| {
        text.starts_with("****") || text == "***" || MASKS.iter().any(|mask| mask.eq_ignore_ascii_case(text))
    })
}

pub(crate) fn is_function_name(key: &str) -> bool {
    key == "Ref" || key.starts_with("Fn::")
}

/// Whether the key is a function that stands beside an object's other keys and adds to them.
pub(crate) fn is_macro(key: &str) -> bool {
    key == "Fn::Transform" || key.starts_with("Fn::ForEach::")
}

/// The name and the argument of a template function.
pub fn function(value: &Value) -> Option<(&str, &Value)> {
    let (name, argument) = value.as_object().filter(|fields| fields.len() == 1)?.iter().next()?;
    is_function_name(name).then_some((name, argument))
}

/// Whether the text refers to a Systems Manager parameter or a secret, which CloudFormation reads when it deploys.
pub(crate) fn is_dynamic_reference(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains("{{resolve:"))
}

/// Whether the value is a template function or a dynamic reference, which only CloudFormation can resolve.
pub(crate) fn is_unresolved(value: &Value, node: &Node<'_>) -> bool {
    match value {
        Value::Object(fields) if fields.len() == 1 => fields
            .keys()
            .any(|key| (is_function_name(key) || SHORT_FUNCTIONS.contains(&key.as_str())) && !node.declares(key)),
        _ => is_dynamic_reference(value),
    }
}

/// The members of a list, or else the value itself.
pub fn members(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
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
pub(crate) fn embedded(value: &Value) -> Option<Value> {
    let text = value.as_str()?.trim_start();
    let decoded = if text.starts_with("%7B") {
        percent_encoding::percent_decode_str(text).decode_utf8().ok()?
    } else {
        text.into()
    };
    decoded.starts_with(['{', '[']).then(|| serde_json::from_str(&decoded).ok())?
}

/// How many values a declaration has. A function counts as one, and so does each scalar in a JSON text.
pub fn count(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        _ if function(value).is_some() => 1,
        Value::Array(items) => items.iter().map(count).sum::<usize>().max(1),
        Value::Object(fields) => fields.values().map(count).sum::<usize>().max(1),
        _ => embedded(value).as_ref().map_or(1, count),
    }
}

pub fn number(value: &Value) -> Option<f64> {
    text(value)?.parse().ok()
}

/// Visits a value and everything in it. `enter` decides whether the children of each value are visited.
pub(crate) fn walk<'v>(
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
