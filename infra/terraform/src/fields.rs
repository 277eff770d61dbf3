//! A resource's attributes, as Terraform holds them, and how they are declared.

use std::collections::BTreeMap;

use serde_json::Value;
use tf_provider::schema::{Attribute, AttributeConstraint, AttributeType, Description};
use tf_provider::value::ValueAny;

pub type Declared = (&'static str, Attribute);

fn declare(name: &'static str, constraint: AttributeConstraint, attr_type: AttributeType, about: &str) -> Declared {
    (
        name,
        Attribute {
            attr_type,
            description: Description::plain(about),
            constraint,
            sensitive: false,
            deprecated: false,
        },
    )
}

pub fn required(name: &'static str, kind: AttributeType, about: &str) -> Declared {
    declare(name, AttributeConstraint::Required, kind, about)
}

pub fn optional(name: &'static str, kind: AttributeType, about: &str) -> Declared {
    declare(name, AttributeConstraint::Optional, kind, about)
}

pub fn computed(name: &'static str, kind: AttributeType, about: &str) -> Declared {
    declare(name, AttributeConstraint::Computed, kind, about)
}

pub fn sensitive((name, attribute): Declared) -> Declared {
    (name, Attribute { sensitive: true, ..attribute })
}

pub fn set_of_text() -> AttributeType {
    AttributeType::Set(AttributeType::String.into())
}

pub fn list_of_text() -> AttributeType {
    AttributeType::List(AttributeType::String.into())
}

pub fn map_of_text() -> AttributeType {
    AttributeType::Map(AttributeType::String.into())
}

#[derive(Clone, Default, PartialEq)]
pub struct Fields(pub BTreeMap<String, ValueAny>);

pub fn is_known(value: &ValueAny) -> bool {
    match value {
        ValueAny::Unknown => false,
        ValueAny::List(items) => items.iter().all(is_known),
        ValueAny::Map(fields) => fields.values().all(is_known),
        _ => true,
    }
}

impl Fields {
    pub fn is_known(&self, name: &str) -> bool {
        self.0.get(name).is_none_or(is_known)
    }

    /// An attribute's value. It is null if it is not known yet.
    pub fn get(&self, name: &str) -> Value {
        self.0
            .get(name)
            .filter(|value| is_known(value))
            .and_then(|value| serde_json::to_value(value).ok())
            .unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).as_str().map(Into::into)
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        serde_json::from_value(self.get(name)).unwrap_or_default()
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.into(), serde_json::from_value(value.into()).unwrap_or_default());
    }

    /// Marks these attributes as known only after the apply.
    pub fn defer(&mut self, names: &[&str]) {
        self.0.extend(names.iter().map(|name| ((*name).into(), ValueAny::Unknown)));
    }

    /// Those of `names` that differ from `other`'s.
    pub fn changed(&self, other: &Self, names: &[&'static str]) -> Vec<&'static str> {
        names.iter().copied().filter(|name| self.0.get(*name) != other.0.get(*name)).collect()
    }
}
