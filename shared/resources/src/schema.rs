//! A resource type's registry schema.

use serde_json::Value;

use crate::Invalid;
use crate::node::Node;
use crate::path::{Path, Pattern, Patterns};
use crate::quirks::{self, Quirks};
use crate::transform::Transform;

#[derive(Clone, Debug)]
pub struct Schema {
    pub type_name: String,
    pub(crate) document: Value,
    pub(crate) read_only: Patterns,
    pub(crate) write_only: Patterns,
    pub(crate) create_only: Patterns,
    pub(crate) conditionally_create_only: Patterns,
    pub(crate) identifier: Patterns,
    pub(crate) tags: Pattern,
    pub(crate) transforms: Vec<(Pattern, Transform)>,
    pub(crate) quirks: Quirks,
    pub(crate) readable: bool,
    pub(crate) updatable: bool,
}

impl Schema {
    /// Takes a schema, or the whole output of `aws cloudformation describe-type`.
    pub fn new(type_name: &str, document: Value) -> Result<Self, Invalid> {
        let document = match document.get("Schema").and_then(Value::as_str) {
            Some(text) => {
                serde_json::from_str(text).map_err(|error| Invalid(format!("its Schema is not JSON: {error}")))?
            }
            None => document,
        };
        if !document.get("properties").is_some_and(Value::is_object) {
            return Err(Invalid("it is not a resource schema, because it has no properties".into()));
        }
        if let Some(own) = document.get("typeName").and_then(Value::as_str).filter(|own| *own != type_name) {
            return Err(Invalid(format!("it is the schema of {own}, not of {type_name}")));
        }
        let patterns = |keyword: &str| {
            let texts = document.get(keyword).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
            Patterns(texts.map(Pattern::parse).collect())
        };
        let transforms = document.get("propertyTransform").and_then(Value::as_object).into_iter().flatten();
        let handles = |verb: &str| document.pointer(&format!("/handlers/{verb}")).is_some();
        Ok(Self {
            type_name: type_name.into(),
            read_only: patterns("readOnlyProperties"),
            write_only: patterns("writeOnlyProperties"),
            create_only: patterns("createOnlyProperties"),
            conditionally_create_only: patterns("conditionalCreateOnlyProperties"),
            identifier: patterns("primaryIdentifier"),
            tags: Pattern::parse(document.pointer("/tagging/tagProperty").and_then(Value::as_str).unwrap_or("Tags")),
            transforms: transforms
                .filter_map(|(path, source)| Some((Pattern::parse(path), Transform::new(source.as_str()?))))
                .collect(),
            quirks: quirks::of(type_name),
            readable: handles("read"),
            updatable: handles("update"),
            document,
        })
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node::root(&self.document)
    }

    pub(crate) fn holds_tags(&self, path: &Path) -> bool {
        self.tags.is(path)
            || (*path == path.parent().key(path.name()) && (path.name().ends_with("Tags") || path.name() == "TagList"))
    }

    /// Whether a patch may not touch this path, because it is read-only or create-only.
    pub(crate) fn is_fixed(&self, path: &Path) -> bool {
        let mut fixed = self.read_only.0.iter().chain(&self.create_only.0);
        // A list is replaced whole, so a read-only or create-only value inside it does not fix the list.
        fixed.any(|pattern| pattern.covers(path) || (pattern.is_below(path) && !pattern.has_star()))
    }
}
