//! Reads a declaration or a read-back from a file, and checks it against the type's schema.

use deploywatch_core::text;
use serde_json::{Map, Value};

use crate::document::Document;
use crate::node::Node;
use crate::path::Path;
use crate::template::{Inputs, Resolver};
use crate::{Schema, value, wrapping};

/// Invalid input, with a message for the user.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub(crate) String);

/// The keys under which AWS's APIs and tools report an error.
const ERROR_KEYS: [&str; 4] = ["Error", "__type", "Message", "message"];

/// What a file declares. It can hold secrets, so it does not implement `Debug`.
#[derive(Clone, Default)]
pub struct Declaration {
    /// The properties, with every template function resolved that can be.
    pub properties: Value,
    /// The identifier by which Cloud Control knows the resource, if the file gives all of it.
    pub identifier: Option<String>,
    /// The properties whose values came from a `NoEcho` parameter.
    pub(crate) secret_paths: Vec<Path>,
    /// The values of the template's `NoEcho` parameters.
    pub(crate) secret_values: Vec<String>,
    /// The resource's logical id, if the file is a template.
    pub logical_id: Option<String>,
}

impl Schema {
    /// Reads a declaration from bare properties, a template, a template's resource or the output of `get-resource`.
    pub fn declaration(&self, document: Document, inputs: &Inputs) -> Result<Declaration, Invalid> {
        let path = wrapping::locate(&self.type_name, &document.value, inputs.logical_id.as_deref())?;
        let whole = document.typed(self, &path);
        let beside = |key: &str| value::get(&whole, &path.parent().key(key)).filter(|_| !path.0.is_empty())?.as_str();
        // Bare properties can have the names of a template's sections, such as `Parameters`.
        let mut resolver = Resolver::new(if path.0.is_empty() { &Value::Null } else { &whole }, inputs)?;
        if let Some(condition) = beside("Condition")
            && resolver.condition(condition)? == Some(false)
        {
            let condition = text::cut(condition, 200);
            return Err(Invalid(format!(
                "it does not declare the resource, because its condition {condition} is false"
            )));
        }
        let properties = resolver.resolve(&wrapping::take(&whole, &path)?, &Path::default(), &self.root())?;
        if !properties.is_object() {
            return Err(Invalid("its Properties are not an object".into()));
        }
        self.check_names(&properties)?;
        let identifier = beside("Identifier").map(Into::into).or_else(|| self.identifier_in(&properties));
        let logical_id = path.keys().nth(1).filter(|_| path.keys().next() == Some("Resources")).map(Into::into);
        let (secret_values, secret_paths) = (resolver.no_echo_values(), resolver.secrets);
        Ok(Declaration { properties, identifier, secret_paths, secret_values, logical_id })
    }

    /// Reads a read-back from a file. Anything else, such as a saved error message, is refused: it would look like a
    /// resource whose every property has changed.
    pub fn read_back(&self, document: Document) -> Result<Value, Invalid> {
        // `--query ResourceDescription.Properties` prints the properties as one quoted string.
        let document = value::embedded(&document.value).map_or(document, Document::from);
        let path = wrapping::locate(&self.type_name, &document.value, None)?;
        let read = wrapping::take(&document.typed(self, &path), &path)?;
        let (root, mut keys) = (self.root(), read.as_object().into_iter().flat_map(Map::keys).peekable());
        let is_error = ERROR_KEYS.iter().any(|key| read.get(key).is_some() && !root.declares(key));
        if is_error || (keys.peek().is_some() && !keys.any(|key| root.declares(key))) {
            return Err(Invalid(format!(
                "it does not hold the properties of {}: save the output of `aws cloudcontrol get-resource`",
                self.type_name
            )));
        }
        Ok(read)
    }

    /// The values of the type's `primaryIdentifier`, joined as Cloud Control joins them.
    fn identifier_in(&self, properties: &Value) -> Option<String> {
        let parts = self.identifier.0.iter().map(|pattern| {
            let part = pattern.keys().try_fold(properties, |inner, key| inner.get(key))?;
            value::text(part).filter(|text| !text.is_empty() && !value::is_dynamic_reference(part))
        });
        Some(parts.collect::<Option<Vec<String>>>()?.join("|")).filter(|identifier| !identifier.is_empty())
    }

    /// Refuses a name that the type does not have, because such a property would never match.
    fn check_names(&self, declared: &Value) -> Result<(), Invalid> {
        let mut errors = Vec::new();
        value::walk(declared, &Path::default(), &self.root(), &mut |found, path, node| {
            let unresolved = value::is_unresolved(found, node);
            let keys = found.as_object().filter(|_| !unresolved).into_iter().flat_map(Map::keys);
            errors.extend(
                keys.filter(|key| !node.declares(key) && !value::is_macro(key))
                    .filter_map(|key| self.misnamed(key, path, node)),
            );
            !unresolved
        });
        errors.truncate(10);
        if errors.is_empty() { Ok(()) } else { Err(Invalid(errors.join("; "))) }
    }

    fn misnamed(&self, key: &str, parent: &Path, node: &Node<'_>) -> Option<String> {
        let respelled = node.names().any(|name| text::folded(name) == text::folded(key))
            && node.values("patternProperties").next().is_none();
        let path = text::cut(&parent.key(key).to_string(), 200).into_owned();
        (parent.0.is_empty() || node.is_closed() || respelled)
            .then(|| format!("{path} is not a property of {}{}", self.type_name, text::suggest(key, node.names())))
    }
}
