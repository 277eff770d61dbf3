//! Finds a resource's properties in a template, in one resource of a template, or in the output of `get-resource`.

use deploywatch_core::text;
use serde_json::{Map, Value};

use crate::path::Path;
use crate::{Invalid, value};

const RESOURCE_KEYS: [&str; 11] = [
    "Type",
    "TypeName",
    "Identifier",
    "Properties",
    "DependsOn",
    "Condition",
    "Metadata",
    "DeletionPolicy",
    "UpdateReplacePolicy",
    "UpdatePolicy",
    "CreationPolicy",
];

/// The properties in a bare object, the output of `get-resource`, a template's resource, or a template with one of the
/// type.
pub fn properties(type_name: &str, document: Value) -> Result<Value, Invalid> {
    take(&document, &locate(type_name, &document, None)?)
}

fn type_of(resource: &Value) -> Option<&str> {
    resource.get("TypeName").or(resource.get("Type"))?.as_str().filter(|name| name.contains("::"))
}

/// The path of the properties in a document. It is empty if the document holds nothing else.
pub(crate) fn locate(type_name: &str, document: &Value, logical_id: Option<&str>) -> Result<Path, Invalid> {
    let fields = document.as_object().ok_or_else(|| Invalid("it must be an object of properties".into()))?;
    let resources = fields.get("Resources").and_then(Value::as_object).into_iter().flatten();
    let resources: Vec<(&str, &str)> =
        resources.filter_map(|(id, found)| Some((id.as_str(), type_of(found)?))).collect();
    if !resources.is_empty() {
        return Ok(Path::default().key("Resources").key(choose(type_name, &resources, logical_id)?).key("Properties"));
    } else if logical_id.is_some() {
        return Err(Invalid("it is not a template, so it has no logical ids".into()));
    } else if fields.contains_key("ResourceDescriptions") {
        return Err(Invalid("it is the output of list-resources, which omits properties: use get-resource".into()));
    }
    let described = fields.get("ResourceDescription").is_some_and(|found| found.get("Properties").is_some());
    // Some types have properties with the same names as these wrapper keys, so a document is unwrapped only if it has
    // no other keys.
    let only_wraps = fields.keys().all(|key| RESOURCE_KEYS.contains(&key.as_str()));
    let named = type_of(document);
    let wraps = only_wraps && fields.contains_key("Properties") && (named.is_some() || !fields.contains_key("Type"));
    if !(described || wraps || (only_wraps && named == Some(type_name))) {
        return Ok(Path::default());
    }
    match named.filter(|other| *other != type_name) {
        Some(other) => Err(Invalid(format!("it is of type {other}, not {type_name}"))),
        None if described => Ok(Path::default().key("ResourceDescription").key("Properties")),
        None => Ok(Path::default().key("Properties")),
    }
}

/// Picks a logical id from a template's pairs of logical id and type.
fn choose<'a>(type_name: &str, resources: &[(&'a str, &str)], wanted: Option<&str>) -> Result<&'a str, Invalid> {
    let of_type: Vec<&str> = resources.iter().filter(|(_, own)| *own == type_name).map(|(id, _)| *id).collect();
    let problem = match (wanted, of_type.as_slice()) {
        (Some(wanted), _) => match resources.iter().find(|(id, _)| *id == wanted) {
            Some((id, own)) if *own == type_name => return Ok(id),
            Some((id, own)) => format!("{id} is of type {own}, not {type_name}"),
            None => format!("the template has no resource {wanted}{}", text::suggest(wanted, of_type.iter().copied())),
        },
        (None, [only]) => return Ok(only),
        (None, []) => format!("the template has no resource of type {type_name}"),
        (None, all) => format!(
            "the template has {} resources of type {type_name} ({}), and one is needed: diff, plan and apply take --logical-id",
            all.len(),
            all.join(", ")
        ),
    };
    Err(Invalid(text::cut(&problem, 1000).into()))
}

/// The properties at a path that [`locate`] gave. Cloud Control returns them as JSON inside a string.
pub(crate) fn take(document: &Value, path: &Path) -> Result<Value, Invalid> {
    match value::get(document, path).map(|inner| value::embedded(inner).unwrap_or_else(|| inner.clone())) {
        None => Ok(Value::Object(Map::new())),
        Some(inner @ Value::Object(_)) => Ok(inner),
        Some(_) => Err(Invalid("its Properties are not an object".into())),
    }
}
