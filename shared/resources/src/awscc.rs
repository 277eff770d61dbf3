//! Foresees two mistakes of Terraform's `awscc` provider: a replacement that nothing needs, and an update that Cloud Control
//! will refuse.

use std::collections::BTreeSet;

use deploywatch_core::text;
use serde_json::Value;

use crate::node::Node;
use crate::path::Path;
use crate::validate::{Cause, Violation};
use crate::{Context, FindingKind, Schema, diff, value};

/// Whether Terraform's type, such as `awscc_logs_log_group`, is the CloudFormation type, such as `AWS::Logs::LogGroup`.
pub fn is_type(terraform: &str, cloudformation: &str) -> bool {
    let names = terraform.strip_prefix("awscc_").zip(cloudformation.strip_prefix("AWS::"));
    names.is_some_and(|(one, other)| text::folded(one) == text::folded(other))
}

/// A planned change of one resource, with Terraform's names.
pub struct Change<'a> {
    pub before: &'a Value,
    /// The values that the plan knows.
    pub after: &'a Value,
    /// It has `true` in the place of each other value.
    pub after_unknown: &'a Value,
    /// The attributes that the configuration computes from other values.
    pub computed: &'a BTreeSet<String>,
}

/// The property for an attribute. The provider renames two that Terraform reserves: `Id` and `Provider`.
fn property_name<'a>(schema: &Schema, node: &Node<'a>, attribute: &str, is_top: bool) -> Option<&'a str> {
    let resource = schema.type_name.rsplit("::").next().unwrap_or_default();
    let spelled = |name: &str| match name {
        "Id" if is_top => text::folded(&format!("{resource}Id")),
        "Provider" if is_top => "providername".into(),
        _ => text::folded(name),
    };
    node.names().find(|name| spelled(name) == text::folded(attribute))
}

/// Terraform's values as the provider sends them: with CloudFormation's names, and without nulls and empty lists.
fn properties(schema: &Schema, values: &Value, node: &Node<'_>, is_top: bool) -> Option<Value> {
    let translated = match values {
        Value::Null => return None,
        Value::Array(items) if items.is_empty() => return None,
        Value::Array(items) => items.iter().filter_map(|item| properties(schema, item, &node.items(), false)).collect(),
        Value::Object(fields) => {
            let is_map = node.names().next().is_none();
            let field = |(attribute, field): (&String, &Value)| {
                let name = if is_map { attribute } else { property_name(schema, node, attribute, is_top)? };
                Some((name.to_owned(), properties(schema, field, &node.property(name), false)?))
            };
            Value::Object(fields.iter().filter_map(field).collect())
        }
        // Terraform has a free-form document as text.
        Value::String(text) if node.types().contains(&"object") => serde_json::from_str(text).unwrap_or(values.clone()),
        _ => values.clone(),
    };
    Some(translated)
}

fn has_unknown(marks: &Value) -> bool {
    match marks {
        Value::Array(items) => items.iter().any(has_unknown),
        Value::Object(fields) => fields.values().any(has_unknown),
        mark => *mark == true,
    }
}

/// `after`, with its old value in the place of each unknown one. The provider leaves what the user did not set as it is.
fn with_old_values(before: &Value, after: &Value, unknown: &Value) -> Value {
    fn at(value: &Value, index: impl serde_json::value::Index) -> &Value {
        value.get(index).unwrap_or(&Value::Null)
    }
    let part = |key: &str| with_old_values(at(before, key), at(after, key), at(unknown, key));
    match (after, unknown) {
        (_, Value::Bool(true)) => before.clone(),
        (Value::Object(known), Value::Object(marked)) => {
            known.keys().chain(marked.keys()).map(|key| (key.clone(), part(key))).collect()
        }
        (Value::Array(items), Value::Array(_)) => items
            .iter()
            .enumerate()
            .map(|(index, item)| with_old_values(at(before, index), item, at(unknown, index)))
            .collect(),
        _ => after.clone(),
    }
}

/// Makes the differences between `old` and `new` in `model`, as a JSON patch between those two would.
fn patch(model: &mut Value, old: &Value, new: &Value) {
    match (model, old, new) {
        _ if old == new => {}
        (Value::Object(model), Value::Object(old), Value::Object(new)) => {
            model.retain(|key, _| new.contains_key(key) || !old.contains_key(key));
            for (key, field) in new {
                match model.get_mut(key) {
                    Some(own) => patch(own, old.get(key).unwrap_or(&Value::Null), field),
                    // What AWS does not read back is sent again.
                    None => _ = model.insert(key.clone(), field.clone()),
                }
            }
        }
        (Value::Array(model), Value::Array(old), Value::Array(new))
            if model.len() == old.len() && old.len() == new.len() =>
        {
            model.iter_mut().zip(old).zip(new).for_each(|((own, old), new)| patch(own, old, new));
        }
        (model, ..) => model.clone_from(new),
    }
}

impl Change<'_> {
    /// The properties before the change and after it.
    fn models(&self, schema: &Schema) -> [Value; 2] {
        let after = with_old_values(self.before, self.after, self.after_unknown);
        [self.before, &after].map(|values| properties(schema, values, &schema.root(), true).unwrap_or_default())
    }

    /// Whether the plan does not know a value that the configuration gives this attribute.
    fn is_unverifiable(&self, attribute: &str) -> bool {
        self.computed.contains(attribute) && self.after_unknown.get(attribute).is_some_and(has_unknown)
    }

    /// The property for one of the plan's `replace_paths`. A list counts whole.
    fn path_of(schema: &Schema, attributes: &[Value]) -> Option<Path> {
        let mut path = Path::default();
        for attribute in attributes.iter().map_while(Value::as_str) {
            match property_name(schema, &schema.root().at(&path), attribute, path.0.is_empty()) {
                Some(name) => path = path.key(name),
                None => break,
            }
        }
        Some(path).filter(|path| !path.0.is_empty())
    }

    /// Whether it is certain that none of the values that force the replacement really changes. `live` is the read-back.
    pub fn is_needless(&self, schema: &Schema, replace_paths: &[Vec<Value>], live: &Value, context: &Context) -> bool {
        let [before, after] = self.models(schema);
        let findings = diff(schema, &after, live, context).findings;
        // AWS does not show a secret. It is the same if Terraform had it already, or had only AWS's mask in its place.
        let is_same_secret = |path: &Path| {
            let old = value::get(&before, path);
            old == value::get(&after, path) || old.is_some_and(value::is_mask)
        };
        let stays = |attributes: &Vec<Value>| {
            let top = attributes.first().and_then(Value::as_str).unwrap_or_default();
            let Some(forced) = Self::path_of(schema, attributes).filter(|_| !self.is_unverifiable(top)) else {
                return false;
            };
            let is_concerned = |path: &Path| path.0.starts_with(&forced.0) || forced.0.starts_with(&path.0);
            let has_change = findings.iter().filter(|each| is_concerned(&each.at)).any(|each| match each.kind {
                FindingKind::Drift => true,
                FindingKind::Unverifiable => !is_same_secret(&each.at),
                FindingKind::Equivalent => false,
            });
            let is_removed = |old: &Value, path: &Path, _: &Node<'_>| {
                is_concerned(path) && !path.is_in_list() && !value::is_empty(old) && value::get(&after, path).is_none()
            };
            !has_change && value::find(&before, &Path::default(), &schema.root(), is_removed).is_empty()
        };
        !replace_paths.is_empty() && replace_paths.iter().all(stays)
    }

    /// Why Cloud Control will refuse the provider's patch, if it will. It validates the whole read-back with the patch
    /// applied. No reason quotes a value.
    pub fn refusals(&self, schema: &Schema, live: &Value) -> Vec<String> {
        let ([before, after], mut model) = (self.models(schema), live.clone());
        patch(&mut model, &before, &after);
        let root = schema.root();
        let unknown = self.computed.iter().filter(|attribute| self.is_unverifiable(attribute));
        let unknown: Vec<&str> =
            unknown.filter_map(|attribute| property_name(schema, &root, attribute, true)).collect();
        let is_certain = |violation: &&Violation| {
            let missing = if let Cause::Missing(key) = &violation.cause { Some(key.as_str()) } else { None };
            let top = violation.path.keys().next().or(missing);
            !violation.is_doubtful()
                && !schema.read_only.cover(&violation.path)
                && top.is_none_or(|top| !unknown.contains(&top))
        };
        schema.validator().violations(&model).iter().filter(is_certain).map(ToString::to_string).collect()
    }
}
