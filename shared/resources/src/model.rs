//! Finds a resource's properties in what a user has, and checks their names.

use deploywatch_core::text;
use serde_json::{Map, Value};

use crate::node::Node;
use crate::path::Path;
use crate::{Schema, value};

/// Invalid input, with a message for the user.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub(crate) String);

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

/// The properties in a bare object, the output of `get-resource`, a template's resource, or a template with one of the type.
pub fn properties(type_name: &str, document: Value) -> Result<Value, Invalid> {
    let Value::Object(mut fields) = document else { return Err(Invalid("it must be an object of properties".into())) };
    let named = |fields: &Map<String, Value>| {
        fields
            .get("TypeName")
            .or(fields.get("Type"))
            .and_then(Value::as_str)
            .filter(|t| t.contains("::"))
            .map(str::to_owned)
    };
    let resources = fields.get("Resources").and_then(Value::as_object).into_iter().flatten();
    let resources: Vec<_> =
        resources.filter_map(|(_, resource)| resource.as_object()).filter(|r| named(r).is_some()).collect();
    if !resources.is_empty() {
        return match resources
            .iter()
            .filter(|resource| named(resource).as_deref() == Some(type_name))
            .collect::<Vec<_>>()[..]
        {
            [only] => properties(type_name, Value::Object((*only).clone())),
            ref all => {
                Err(Invalid(format!("the template has {} resources of type {type_name}, and one is needed", all.len())))
            }
        };
    }
    let description =
        fields.get("ResourceDescription").is_some_and(|description| description.get("Properties").is_some());
    // Some types have properties with the same names as these wrapper keys, so a document is unwrapped only if it has
    // no other keys.
    let only_wraps = fields.keys().all(|key| RESOURCE_KEYS.contains(&key.as_str()));
    let wraps =
        only_wraps && fields.contains_key("Properties") && (named(&fields).is_some() || !fields.contains_key("Type"));
    let bare = only_wraps && named(&fields).as_deref() == Some(type_name);
    if !(description || wraps || bare) {
        return Ok(Value::Object(fields));
    }
    if let Some(other) = named(&fields).filter(|other| other != type_name) {
        return Err(Invalid(format!("it is of type {other}, not {type_name}")));
    }
    let inner = match fields.remove("ResourceDescription") {
        Some(mut description) => description.get_mut("Properties").map(Value::take),
        None => fields.remove("Properties"),
    };
    match inner.map(|inner| value::embedded(&inner).unwrap_or(inner)) {
        None | Some(Value::Null) => Ok(Value::Object(Map::new())),
        Some(inner @ Value::Object(_)) => Ok(inner),
        Some(_) => Err(Invalid("its Properties are not an object".into())),
    }
}

impl Schema {
    /// The properties that a document declares. A name that the type does not have is an error: it would never match.
    pub fn declared(&self, document: Value) -> Result<Value, Invalid> {
        let declared = properties(&self.type_name, document)?;
        let mut errors = Vec::new();
        value::walk(&declared, &Path::default(), &self.root(), &mut |found, path, node| {
            let unresolved = value::is_unresolved(found, node);
            let keys = found.as_object().filter(|_| !unresolved).into_iter().flat_map(Map::keys);
            errors.extend(keys.filter(|key| !node.declares(key)).filter_map(|key| self.misnamed(key, path, node)));
            !unresolved
        });
        errors.truncate(10);
        if errors.is_empty() { Ok(declared) } else { Err(Invalid(errors.join("; "))) }
    }

    fn misnamed(&self, key: &str, parent: &Path, node: &Node<'_>) -> Option<String> {
        let respelled = node.names().any(|name| text::folded(name) == text::folded(key))
            && node.values("patternProperties").next().is_none();
        let path = text::cut(&parent.key(key).to_string(), 200).into_owned();
        (parent.0.is_empty() || node.is_closed() || respelled)
            .then(|| format!("{path} is not a property of {}{}", self.type_name, text::suggest(key, node.names())))
    }
}
