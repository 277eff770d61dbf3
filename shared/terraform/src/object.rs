//! What is kept of one resource's values, in a plan or in a state.

use deploywatch_core::kinds::ArnAccount;
use deploywatch_core::{Arn, Place};
use serde_json::Value;

use crate::effect::is_unset;
use crate::types::{MemberType, Part, is_awscc};

/// A shorter sensitive value, unless it is a name, is part of too many ordinary words to be hidden.
const MIN_SENSITIVE: usize = 8;
/// No message from AWS is longer.
const MAX_SENSITIVE: usize = 2048;

/// A value that the plan does not know yet is `None`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object {
    pub name: Option<String>,
    pub cluster: Option<String>,
    /// Terraform's `id`, which for `awscc` is Cloud Control's identifier.
    pub id: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
    pub is_delegated_admin: bool,
    /// Whether its own settings keep it from being a member.
    pub is_left_out: bool,
    /// The texts that Terraform marks sensitive, and that deploywatch could come to print.
    pub sensitive: Vec<String>,
}

/// Terraform's marks for what is inside a value. `true` marks all of it.
pub(crate) fn marks_at<'a>(marks: &'a Value, key: &str) -> &'a Value {
    let inner = match marks {
        Value::Array(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
        Value::Object(fields) => fields.get(key),
        all => Some(all),
    };
    inner.unwrap_or(&Value::Null)
}

/// The members of a list with their indexes, or the fields of an object.
pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (String, &Value)> {
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    items.chain(value.as_object().into_iter().flatten().map(|(key, field)| (key.clone(), field)))
}

fn sensitive_texts(value: &Value, marks: &Value, found: &mut Vec<String>) {
    match value {
        _ if marks.is_null() || *marks == false => {}
        Value::String(text) if *marks == true && (MIN_SENSITIVE..=MAX_SENSITIVE).contains(&text.len()) => {
            found.push(text.clone());
        }
        _ => entries(value).for_each(|(key, inner)| sensitive_texts(inner, marks_at(marks, &key), found)),
    }
}

impl Object {
    /// Returns `None` for a type that deploywatch neither watches nor checks, and for a resource that does not exist.
    pub fn of(resource_type: &str, values: &Value, marks: &Value) -> Option<Self> {
        let row = MemberType::of(resource_type);
        if !values.is_object() || (row.is_none() && !is_awscc(resource_type)) {
            return None;
        }
        let text = |attribute: &str| values.get(attribute)?.as_str().filter(|text| !text.is_empty());
        let naming: Vec<&str> =
            row.iter().flat_map(|row| row.cluster.iter().chain([&row.name])).map(String::as_str).collect();
        let place_in =
            |attribute: &&str| Arn::parse(text(attribute)?).and_then(|arn| Place::new(arn.account, arn.region).ok());
        let place = ["arn", "id"].iter().chain(&naming).find_map(place_in);
        let is_delegated_admin = text("call_as") == Some("DELEGATED_ADMIN");
        let names_owner =
            |row: &MemberType| !is_delegated_admin || row.kind.spec().naming.arn_account == ArnAccount::Owner;
        // An `awscc` resource's `region` is a property of its type, which may name any region.
        let has_own_region = row.is_some_and(|row| row.part != Some(Part::Instance)) && !is_awscc(resource_type);

        let mut sensitive = Vec::new();
        sensitive_texts(values, marks, &mut sensitive);
        for name in naming.iter().filter(|each| *marks_at(marks, each) == true).filter_map(|each| text(each)) {
            sensitive.extend([name, name.rsplit('/').next().unwrap_or(name)].map(String::from));
        }
        Some(Self {
            name: row.and_then(|row| text(&row.name)).map(Into::into),
            cluster: row.and_then(|row| text(row.cluster.as_ref()?)).map(Into::into),
            id: text("id").map(Into::into),
            account: place.as_ref().filter(|_| row.is_none_or(names_owner)).map(|place| place.account.clone()),
            region: place.map(|place| place.region).or(text("region").filter(|_| has_own_region).map(Into::into)),
            is_delegated_admin,
            is_left_out: row.is_some_and(|row| {
                let lacks = |block: &String| values.get(block).is_some_and(is_unset);
                let has = |(pointer, value): &(String, String)| values.pointer(pointer).is_some_and(|own| own == value);
                row.only_with.as_ref().is_some_and(lacks) || row.unless.as_ref().is_some_and(has)
            }),
            sensitive,
        })
    }
}
